"""What the second format stored opens whole. Later versions must keep this passing as it is."""

import json
from pathlib import Path

import pytest

from lorelog import Memory
from lorelog.memory.internals import replica_of
from lorelog_replication import Archive, restore
from tests.builders import texts
from tests.first_release.test_first_release import covers
from tests.first_release.write import opener, storage_in
from tests.second_release.write import SECOND_TEAM, contents

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text("utf-8"))


@pytest.fixture
def stored(homes):
    return opener(HERE, homes, EXPECTED)


def entries_of(scopes, kind="entries"):
    return [entry for entry in EXPECTED["homes"]["a1"][kind] if entry["scope"] in scopes]


def test_it_has_every_kind_of_operation_of_its_format(stored):
    replica = replica_of(stored("a1"))

    with replica.db.read():
        runs = [run for log in replica.runs.log_ids() for run in replica.runs.after(log)]

    assert {run.header(i).kind for run in runs for i in range(len(run))} == set(range(1, 13))
    bodies = b"".join(run.payload(i) for run in runs for i in range(len(run)))
    assert all(event in bodies for event in (b"\xa6reader", b"\xa6revoke", b"\xa4wipe"))


@pytest.mark.parametrize("name", EXPECTED["homes"])
def test_a_home_opens_whole_and_again_from_its_log(stored, homes, name):
    with Memory.open(homes.folder / name) if name == SECOND_TEAM else stored(name) as memory:
        assert covers(contents(memory), EXPECTED["homes"][name])
        assert memory.verify() == []

        memory.rebuild()

        assert covers(contents(memory), EXPECTED["homes"][name])


def test_its_vectors_keys_aliases_and_teams_still_work(stored):
    a = stored("a1", embedder="local")

    assert a.status().unembedded == 0
    assert a.recall("does Jenkins run our CI?")[0].entry.text == "CI runs on Buildkite"
    assert a.get_by_key("home", namespace="users.42").text == "Lives in Lisbon"
    assert texts(a, repo="host.example/o/renamed", path="src/rates.py") == ["Rates are generated"]
    assert a.teams.named("acme").repos == ("host.example/acme/site",)


def test_the_archive_verifies_and_restores_with_its_vectors(stored, homes):
    a, new = stored("a1"), stored("x1", embedder="local")
    with Archive.open(a, storage_in(homes.folder), include_me=True) as archive:
        assert archive.verify().problems == []

    done = restore(new, a.network.recovery_key(), storage_in(homes.folder))

    assert (done.problems, done.snapshot, new.status().unembedded) == ([], EXPECTED["snapshot"], 0)
    for kind in ("entries", "retired"):
        assert covers(contents(new)[kind], entries_of(("team", "me"), kind))


def test_the_reader_key_opens_the_teams_entries(stored, homes, monkeypatch):
    monkeypatch.setenv("LORELOG_READER_KEY", (homes.folder / "reader.key").read_text())
    monkeypatch.setenv("LORELOG_READER_STORAGE", str(homes.folder / "archive"))

    with Memory.open(homes.folder / "container", embedder="keyword") as reader:
        assert covers([entry.to_json() for entry in reader.list()], entries_of(("team",)))
