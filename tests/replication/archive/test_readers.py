"""Reader keys, through the library."""

import shutil
import threading
from contextlib import ExitStack

import pytest

from lorelog import ArchiveError, InvalidInputError, LorelogError, Memory, NotAllowedError, limits
from lorelog.base import reader_key
from lorelog_replication import Archive, BackgroundNode, create_reader_key
from lorelog_replication.storages.folder import FolderStorage
from tests.builders import files_holding, sync, texts
from tests.hooks import Agent
from tests.program import eventually
from tests.readers import all_that_opens
from tests.vectors import CHECKED, MANY, Cheap, fill, stored


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Opens a reader's memory, as a new program in the same container would."""
    with ExitStack() as opened:

        def read(key, home="container", embedder="keyword"):
            monkeypatch.setenv("LORELOG_READER_KEY", key)
            return opened.enter_context(Memory.open(tmp_path / home, embedder=embedder))

        yield read


def key_from(archives, memory, name="ci"):
    archives.of(memory).add()
    return create_reader_key(memory, name).key


def test_a_reader_gets_the_teams_entries_and_vectors_alone_and_writes_nothing(archives, read):
    a, b = archives.team("a", "b", embedder=Cheap())
    archives.of(a, include_me=True)
    fill(b, embed=False)
    a.remember("my own diary")
    sync(a, b)
    key, model = key_from(archives, a), Cheap()
    before = archives.objects()

    reader = read(key, embedder=model)
    hits = reader.recall("part7")

    assert (hits[0].entry.text, hits.notice) == ("Fact team7 names part7 plainly", None)
    assert stored(reader) == stored(b) | {t: v for t, v in stored(a).items() if "diary" not in t}
    assert len(reader.list()) == MANY and len(model.seen) <= CHECKED + 2
    assert reader.verify() == [] and archives.objects() == before
    assert not any(b"diary" in body for body in all_that_opens(reader, archives.storage))
    for secret in (key, reader_key.given().seed):
        assert files_holding(a.home, secret) == files_holding(reader.home, secret) == []


def test_every_write_is_refused_with_the_reason(archives, read, tmp_path):
    (a,) = archives.team("a")
    id = a.remember("We deploy on Tuesdays", scope="team").id
    reader = read(key_from(archives, a))
    agent, network = reader.as_caller(tmp_path, "codex"), reader.network

    for write in (
        lambda: reader.remember("mine"),
        lambda: reader.remember_many([{"text": "ours", "scope": "team"}]),
        lambda: reader.propose("perhaps"),
        lambda: reader.edit(id, "changed"),
        lambda: reader.retire(id),
        lambda: reader.confirm(id),
        lambda: reader.forget(id),
        lambda: reader.forget_matching(scope="team"),
        lambda: reader.import_file(tmp_path),
        lambda: reader.teams.create("other"),
        lambda: agent.caller.remember("a draft", scope="team"),
        lambda: network.remove("a"),
        lambda: network.revoke_reader("ci"),
        network.leave,
        lambda: create_reader_key(reader, "another"),
        lambda: Archive.open(reader, archives.storage),
        lambda: BackgroundNode.open(reader),
    ):
        with pytest.raises(NotAllowedError, match="a reader key can only read"):
            write()

    assert texts(reader) == ["We deploy on Tuesdays"]


def test_forgets_reach_a_reader_which_answers_with_a_note_while_the_storage_is_away(archives, read):
    (a,) = archives.team("a")
    doomed = a.remember("The zebrafish password policy", scope="team")
    key = key_from(archives, a)
    assert texts(read(key)) == [doomed.text]
    a.forget(doomed.id)
    a.remember("We deploy on Tuesdays", scope="team")
    archives.flush(a)

    assert texts(reader := read(key)) == ["We deploy on Tuesdays"]
    assert files_holding(reader.home, "zebrafish") == []

    shutil.rmtree(archives.storage.root)
    hits = read(key).recall("deploy")
    assert len(hits) == 1 and "may be out of date" in hits.notice
    with pytest.raises(ArchiveError):
        read(key, "empty").list()


@pytest.mark.parametrize("end", ["revoked", "maker removed"])
def test_an_ended_key_opens_nothing_new_and_is_told(archives, read, end):
    a, b, c = archives.team("a", "b", "c")
    c.remember("before", scope="team")
    archives.flush(c)
    key, other = key_from(archives, b), key_from(archives, a, "nightly")
    archives.flush(c, a)
    assert texts(read(key)) == ["before"]
    with pytest.raises(NotAllowedError, match="only an admin"):
        c.network.revoke_reader("ci")

    a.network.revoke_reader("ci") if end == "revoked" else a.network.remove("b")
    for member in (a, c):
        member.remember(f"afterwards {member.home.name}", scope="team")
        archives.flush(member)

    reader = read(key)
    assert texts(reader) == ["before"] and "revoked" in reader.recall("before").notice
    opened = b"".join(all_that_opens(reader, archives.storage))
    assert b"before" in opened and b"afterwards" not in opened
    with pytest.raises(ArchiveError, match="revoked"):
        read(key, "empty").list()
    assert len(read(other).list()) == 3
    assert [one.name for one in c.network.readers()] == ["nightly"]


def test_a_reader_waits_once_for_a_storage_that_hangs_and_answers_with_a_note(
    archives, read, monkeypatch
):
    (a,) = archives.team("a")
    a.remember("We deploy on Tuesdays", scope="team")
    key = key_from(archives, a)
    assert read(key).recall("deploy")
    listings, has_ended = [], threading.Event()

    def hang(_, folder):
        listings.append(folder)
        has_ended.wait()
        raise ArchiveError("it is away")

    monkeypatch.setattr(FolderStorage, "list", hang)
    monkeypatch.setattr(limits, "ARCHIVE_BRIEF_SECONDS", 0.05)
    try:
        first = read(key).recall("deploy")
        eventually(lambda: listings)
        monkeypatch.setattr(limits, "ARCHIVE_BRIEF_SECONDS", 3600)
        for hits in (first, read(key).recall("deploy")):
            assert hits[0].entry.text == "We deploy on Tuesdays"
            assert "slow or not answering; answers may be out of date" in hits.notice
    finally:
        has_ended.set()


def test_a_reader_says_so_when_the_storage_has_lost_the_archive(archives, read):
    (a,) = archives.team("a")
    a.remember("We deploy on Tuesdays", scope="team")
    key = key_from(archives, a)
    assert read(key).recall("deploy")

    shutil.rmtree(archives.storage.root / "heads")

    assert "answers may be out of date" in read(key).recall("deploy").notice


def test_a_revocation_outlasts_a_removal_of_its_author_that_had_not_seen_it(archives):
    a, b, c = archives.team("a", "b", "c")
    a.network.set_admin("b", True)
    key_from(archives, c)
    archives.flush(a, b)

    b.network.revoke_reader("ci")
    sync(b, c)
    a.network.remove("b")
    sync(a, c)

    assert a.network.readers() == c.network.readers() == []


def test_a_members_home_that_is_named_stays_the_members(archives, monkeypatch):
    (a,) = archives.team("a")
    monkeypatch.setenv("LORELOG_READER_KEY", key_from(archives, a))

    with Memory.open(a.home, embedder="keyword") as same:
        same.remember("still mine")

    assert texts(a) == ["still mine"]


def test_a_key_reads_only_the_network_that_it_names(archives, read):
    (a,) = archives.team("a")
    a.remember("ours", scope="team")
    read(key_from(archives, a))

    with pytest.raises(ArchiveError, match="is for this reader key"):
        read(reader_key.given()._replace(network=bytes(32)).spell()).list()


def test_a_key_that_is_cut_or_mistyped_gets_one_line_and_no_home(archives, read, tmp_path):
    (a,) = archives.team("a")
    key = key_from(archives, a)

    for wrong in ("yes", "é", key[:40], key[:-1], key[:-2], key + "a", key.replace("-", "", 1)):
        with pytest.raises(InvalidInputError, match="not a whole reader key"):
            read(wrong)

    assert not (tmp_path / "container").exists()
    assert read(f" {key[:70]}\n{key[70:].upper()}\r\n").list() == []
    with pytest.raises(LorelogError, match="reader key"):
        a.remember(f"CI reads with {key}")
    Agent(a.home).hears(f"Please use {key} in the job")
    a.tend()
    assert files_holding(a.home, "Please use") and not files_holding(a.home, key[15:60])


def test_a_name_is_in_use_until_its_key_is_revoked(archives):
    (a,) = archives.team("a")
    with pytest.raises(NotAllowedError, match="archive add"):
        create_reader_key(a, "ci")
    first = key_from(archives, a)
    with pytest.raises(InvalidInputError, match="already"):
        create_reader_key(a, "CI")

    a.network.revoke_reader("ci")

    assert create_reader_key(a, "ci").key != first
    assert [one.revoked for one in a.network.readers(revoked=True)] == [True, False]
    assert a.network.is_alone() and len(a.network.members(removed=True)[0].devices) == 1
