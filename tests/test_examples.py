import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from tests.builders import files_holding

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


def test_the_web_application_keeps_users_apart_and_erases_one(tmp_path, monkeypatch, shared_model):
    def recalled(user):
        return client.get("/memories", params={"q": "which city?"}, headers=user).json()

    monkeypatch.chdir(tmp_path)
    ann, bob = {"X-User": "ann"}, {"X-User": "bob"}
    with TestClient(runpy.run_path(EXAMPLES / "web_application.py")["app"]) as client:
        first = client.put("/memories/city", content="I live in Lisbon", headers=ann)
        second = client.put("/memories/city", content="I live in Porto", headers=ann)
        client.put("/memories/city", content="I live in Oslo", headers=bob)
        assert first.json()["id"] == second.json()["id"]
        assert (recalled(ann), recalled(bob)) == (["I live in Porto"], ["I live in Oslo"])
        assert client.get("/memories?q=city").status_code == 401
        assert client.put("/memories/blank", content=" ", headers=ann).status_code == 400

        assert client.delete("/memories", headers=ann).json() == {"erased": 1}
        assert (recalled(ann), recalled(bob)) == ([], ["I live in Oslo"])
        assert not files_holding(tmp_path, "Lisbon") + files_holding(tmp_path, "Porto")
