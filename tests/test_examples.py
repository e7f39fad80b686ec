import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
TESTED_BELOW = ("key_value.py", "web_application.py")


def run(*arguments, cwd):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("name", sorted({p.name for p in EXAMPLES.glob("*.py")} - {*TESTED_BELOW}))
def test_the_example_runs(name, tmp_path):
    run(EXAMPLES / name, cwd=tmp_path)


def test_the_map_converges_and_loads_only_the_engine(tmp_path):
    program = (
        "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__'); print(*sys.modules)"
    )

    items, modules = run("-c", program, EXAMPLES / "key_value.py", cwd=tmp_path).stdout.splitlines()

    assert items in ("{'colour': 'red'}", "{'colour': 'blue'}")
    ours = {name.split(".")[1] for name in modules.split() if name.startswith("lorelog.")}
    assert ours == {"base", "engine", "errors", "limits", "settings"}
    assert not {"automerge", "hnswlib", "numpy", "onnxruntime", "tokenizers"} & {*modules.split()}
