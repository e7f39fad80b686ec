from contextlib import closing
from queue import SimpleQueue

from lorelog import StoreError
from lorelog_replication.job_runner import JobRunner
from lorelog_replication.jobs import Job

PATIENCE_SECONDS = 30


def test_a_job_runs_at_the_start_and_after_a_write(memory):
    seen = SimpleQueue()
    job = Job("counting", lambda: seen.put(len(memory.list())), 0)
    with closing(JobRunner(memory).start(job)):
        assert seen.get(timeout=PATIENCE_SECONDS) == 0
        memory.remember("We deploy on Tuesdays")
        while not (count := seen.get(timeout=PATIENCE_SECONDS)):
            pass
    assert count == 1


def test_a_failing_job_is_reported_and_tried_again_without_a_write(memory, caplog):
    failures = SimpleQueue()

    def fail():
        raise StoreError("the disk is full")

    with closing(JobRunner(memory, failures.put).start(Job("saving", fail, 0))):
        assert [failures.get(timeout=PATIENCE_SECONDS) for _ in range(2)] == ["saving"] * 2
    assert caplog.text.count("saving failed: the disk is full") == 1


def test_a_job_does_not_give_way_for_ever_to_work_that_has_stalled(memory):
    ran = SimpleQueue()
    job = Job("indexing", lambda: ran.put(True), 0, gives_way=lambda: True)
    with closing(JobRunner(memory).start(job)):
        assert ran.get(timeout=PATIENCE_SECONDS)


def test_a_job_that_is_started_twice_runs_and_is_closed_once(memory):
    closed = []
    job = Job("idling", lambda: None, 0, close=lambda: closed.append(True))
    JobRunner(memory).start(job).start(job).close()
    assert closed == [True]
