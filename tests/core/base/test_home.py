import os
import signal
import subprocess
import sys

import apsw
import pytest

from lorelog import InvalidInputError, Memory, StoreError
from lorelog.base.paths import FORMAT_VERSION
from lorelog.memory.internals import replica_of

WRITER = """
import sys
from lorelog import Memory
with Memory.open(sys.argv[1], embedder="keyword") as memory:
    for n in range(int(sys.argv[3])):
        print(memory.remember(f"fact {n} from {sys.argv[2]}").id, flush=True)
"""


def writer(home, name, count):
    command = [sys.executable, "-c", WRITER, home, name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_only_its_user_can_read_a_home(tmp_path):
    (tmp_path / "home").mkdir(mode=0o755)
    before = os.umask(0)
    try:
        with Memory.open(tmp_path / "home", embedder="keyword") as memory:
            memory.remember("fact")
            replica_of(memory).settings.set("team", "on")
            paths = [memory.home, *memory.home.rglob("*")]
            assert [path.name for path in paths if path.stat().st_mode & 0o077] == []
    finally:
        os.umask(before)


def test_eight_processes_in_one_new_home_make_one_device_and_lose_nothing(tmp_path):
    writers = [writer(tmp_path / "home", str(n), 50) for n in range(8)]
    outputs = [process.communicate() for process in writers]

    assert [stderr for _, stderr in outputs] == [""] * 8
    with Memory.open(tmp_path / "home", embedder="keyword") as memory:
        assert {e.id for e in memory.list()} == {id for out, _ in outputs for id in out.split()}
        assert (len(memory.list()), memory.status().forks, memory.verify()) == (400, [], [])
    assert len(list((tmp_path / "home" / "keys").glob("device-*"))) == 1


def test_a_write_that_was_acknowledged_survives_a_kill(tmp_path):
    with writer(tmp_path / "home", "victim", 10**6) as process:
        acknowledged = [process.stdout.readline().strip() for _ in range(40)]
        process.send_signal(signal.SIGKILL)

    with Memory.open(tmp_path / "home", embedder="keyword") as memory:
        assert set(acknowledged) <= {entry.id for entry in memory.list()}
        assert memory.verify() == []


def test_a_store_from_a_newer_version_is_refused_untouched(memory):
    memory.remember("fact")
    memory.close()
    path = memory.home / "state.db"
    connection = apsw.Connection(str(path))
    connection.execute(f"PRAGMA user_version={FORMAT_VERSION + 1}")
    connection.close()
    before = path.read_bytes()

    with pytest.raises(StoreError, match="newer Lorelog"):
        Memory.open(memory.home)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "state.db").write_bytes(b"junk" * 2000)

    with pytest.raises(StoreError, match="damaged"):
        Memory.open(tmp_path)
    assert (tmp_path / "state.db").read_bytes() == b"junk" * 2000


def test_without_its_key_a_home_can_still_be_read(homes):
    homes.open("a").remember("fact")
    for path in (homes.folder / "a1" / "keys").iterdir():
        path.unlink()
    memory = homes.open("a")

    with pytest.raises(StoreError, match="key is missing"):
        memory.remember("another")
    assert len(memory.list()) == 1


def test_a_variable_overrides_the_file_and_setting_keeps_comments(memory, monkeypatch):
    path, settings = memory.home / "config.toml", replica_of(memory).settings
    path.write_bytes('\ufeff# mine\r\nembedder = "keyword"\r\n'.encode())

    settings.set("team", "OFF")
    monkeypatch.setenv("LORELOG_EMBEDDER", "local")

    assert (settings.read().team, settings.read().embedder) == (False, "local")
    assert "# mine" in path.read_text()


@pytest.mark.parametrize("text", ["team = 3", "taem = false", "team = ", 'listen = "a b"'])
def test_a_bad_setting_is_named_rather_than_ignored(memory, text):
    (memory.home / "config.toml").write_text(text)

    with pytest.raises(InvalidInputError):
        memory.remember("fact", scope="team")
