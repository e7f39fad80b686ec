"""A home of the first version that is damaged or read-only when this version first opens it."""

import os
import shutil

import pytest

from lorelog_replication import repair
from tests.damage import flip
from tests.first_release.test_first_release import EXPECTED, HERE
from tests.first_release.write import unpack
from tests.program import Computer

FACT = "We deploy on Tuesdays"


@pytest.fixture
def home(tmp_path):
    unpack(HERE, tmp_path)
    return tmp_path / "a1"


@pytest.mark.parametrize("occurrence", [0, -1])
def test_one_that_was_damaged_before_is_repaired_with_all_its_ids_and_texts(
    homes, home, occurrence
):
    flip(home / "state.db", FACT, occurrence=occurrence)

    report = repair(home, confirm=lambda action: True)

    memory = homes.open("a1", clock=lambda: EXPECTED["written_us"])
    expected = [(entry["id"], entry["text"]) for entry in EXPECTED["homes"]["a1"]["entries"]]
    assert [(entry.id, entry.text) for entry in memory.list(all_namespaces=True)] == expected
    assert report.lost == []


def test_one_that_is_read_only_still_answers_and_stays_as_it_was(home, tmp_path):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root writes anywhere, and setpriv is not installed")
    prefix = ("setpriv", "--bounding-set", "-dac_override") if os.geteuid() == 0 else ()
    a, before = Computer(tmp_path, "a1", prefix=prefix), (home / "state.db").read_bytes()
    for database in home.glob("*.db"):  # A home in use has these, and the stored one does not.
        database.with_suffix(".db-shm").touch()
    paths = [home, *home.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)

    try:
        assert a.run("recall", "deploy", "--all-repos")[0]["text"] == FACT
        assert "read-only" in a.refusal("remember", "x")
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)
    assert (home / "state.db").read_bytes() == before
