"""What a user is told on a system where all or part of Lorelog cannot run."""

import subprocess
import sys

from lorelog import Memory


def test_on_windows_one_line_says_to_use_wsl():
    as_windows = "import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None"
    script = f"{as_windows}; from lorelog_cli.program import main; main()"

    done = subprocess.run([sys.executable, "-c", script, "status"], capture_output=True, text=True)

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "WSL" in line


def test_without_onnxruntime_recall_goes_by_keyword_and_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    with Memory.open(tmp_path / "home", embedder="local") as memory:
        memory.remember("We deploy on Tuesdays")
        hits = memory.recall("deploy")

    assert [hit.entry.text for hit in hits] == ["We deploy on Tuesdays"]
    assert "keyword only" in hits.notice and "LORELOG_EMBEDDER" in hits.notice
