import threading

import pytest

from lorelog import ArchiveError, limits
from lorelog.base.times import now_us
from lorelog.memory.internals import replica_of
from lorelog_replication import Archive, BackgroundNode
from lorelog_replication.archive import scheduler
from lorelog_replication.storages import Traits
from tests.builders import texts
from tests.program import eventually


class Clock:
    def __init__(self):
        self.now_us = now_us()

    def __call__(self):
        return self.now_us

    def pass_(self, seconds):
        self.now_us += int(seconds * 10**6)


@pytest.fixture
def timed(homes, archives):
    memory = homes.open("a", clock=(clock := Clock()))
    archives.flush(memory)
    return memory, archives.of(memory), clock


def write(memory, archive, count):
    for number in range(count):
        memory.remember(f"fact {number}", scope="team")
        archive.tend()


def test_every_tenth_entry_flushes_one_blob_and_pending_ones_are_recalled(timed, archives):
    memory, archive, _ = timed

    write(memory, archive, 9)
    newest = memory.recall("fact 8")[0].entry
    assert (archive.status().pending, archive.cid_of(newest.id)) == (9, None)

    write(memory, archive, 1)
    assert (archive.status().pending, len(archives.blobs(memory))) == (0, 1)
    assert archives.blobs(memory)[0].endswith(archive.cid_of(newest.id))


def test_fewer_flush_once_it_has_been_quiet(timed):
    memory, archive, clock = timed
    for _ in range(3):
        write(memory, archive, 1)
        clock.pass_(20)
        archive.tend()
    assert archive.status().pending == 3

    clock.pass_(11)
    archive.tend()

    assert archive.status().pending == 0


def test_the_storage_sets_the_batch_a_setting_overrides_it_and_a_forget_never_waits(timed, storage):
    memory, archive, _ = timed
    storage.traits = Traits(batch_entries=1000)
    write(memory, archive, 12)
    assert archive.status().pending == 12

    memory.forget(memory.list()[0].id)
    archive.tend()
    assert archive.status().pending == 0

    replica_of(memory).settings.set("archive_batch", "2")
    write(memory, archive, 3)
    assert archive.status().pending == 1


def test_an_outage_is_not_tried_at_every_write_and_is_made_up_for(timed, storage):
    memory, archive, clock = timed
    storage.fail_after(0)
    with pytest.raises(ArchiveError):
        write(memory, archive, 10)
    storage.requests.clear()
    write(memory, archive, 5)
    assert not storage.requests

    storage.mend()
    clock.pass_(limits.JOB_RETRY_SECONDS)
    archive.tend()

    assert (archive.status().pending, archive.status().last_error) == (0, None)


def test_running_nodes_join_and_stay_in_step_through_a_storage(homes, storage, monkeypatch):
    monkeypatch.setattr(limits, "INVITE_POLL_SECONDS", 0.1)
    monkeypatch.setattr(limits, "THOROUGH_SECONDS", 0.2)
    a, b = homes.open("a"), homes.open("b")
    with (
        BackgroundNode.open(a, listen=False),
        BackgroundNode.open(b, listen=False) as joiner,
        Archive.open(a, storage.name) as archive,
    ):
        archive.add()
        joiner.join(archive.invite())
        b.remember("from b", scope="team")

        assert eventually(lambda: texts(a)) == ["from b"]


def test_an_invite_quickens_the_polls_only_for_a_while(timed):
    _, archive, clock = timed
    archive.invite()
    assert archive.tend() == limits.INVITE_POLL_SECONDS

    clock.pass_(limits.INVITE_EAGER_SECONDS)

    assert archive.tend() == archive.storage.traits.poll_seconds


def test_a_command_does_not_wait_for_a_storage_that_hangs(timed, monkeypatch):
    memory, archive, _ = timed
    archive.add()
    monkeypatch.setattr(limits, "ARCHIVE_BRIEF_SECONDS", 0.01)
    answered = threading.Event()

    with pytest.raises(ArchiveError, match="not answering"):
        scheduler.briefly(memory, lambda archive: answered.wait())

    answered.set()
    assert "not answering" in archive.status().last_error
