import pytest


@pytest.fixture
def ssh_folder(tmp_path, monkeypatch):
    """An empty `~/.ssh`."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (folder := tmp_path / "user/.ssh").mkdir(parents=True)
    return folder
