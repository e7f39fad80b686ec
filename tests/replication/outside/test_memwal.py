import pytest

from lorelog import InvalidInputError, NotAllowedError, SecretError
from lorelog.memory.internals import replica_of
from lorelog_replication.outside import OutsideError
from lorelog_replication.outside.accounts import sent_among, turn_off
from lorelog_replication.outside.engine import Engine
from tests.builders import files_holding, sync
from tests.replication.outside.services import settle
from tests.replication.storages.loopback import Answer, lost
from tests.tokens import github_token

pytestmark = pytest.mark.usefixtures("relayer")


@pytest.fixture
def engine(memory, relayer):
    with Engine(memory) as engine:
        engine.turn_on()
        yield engine


def recalled(engine, query, **options):
    return [hit.entry.text for hit in engine.recall(query, **options)]


def test_only_my_new_team_entries_go_until_more_is_asked_for(homes, relayer, clock):
    a, b = homes.team("a", "b", clock=clock)
    a.remember("Old", scope="team")
    a.remember("Barred", scope="team", repo="host/owner/closed")
    replica_of(a).settings.set("never_share", ["host/owner/closed"])
    with Engine(a) as engine:
        engine.turn_on()
        a.remember("New", scope="team")
        a.remember("Personal")
        b.remember("A teammate's", scope="team")
        sync(a, b)
        settle(engine.mirror, clock)
        assert relayer.texts() == ["New"]

        engine.turn_on(personal=True, teammates=True, history=True)
        settle(engine.mirror, clock)

    assert relayer.texts() == ["A teammate's", "New", "Old", "Personal"]


def test_what_was_written_while_it_was_off_stays_here(memory, engine, relayer, clock):
    turn_off(memory)
    memory.remember("Meanwhile", scope="team")
    engine.turn_on()
    settle(engine.mirror, clock)

    assert relayer.texts() == []


@pytest.mark.parametrize("is_turned_off", [True, False])
def test_a_backlog_stops_when_its_consent_is_taken_back(
    memory, engine, relayer, clock, is_turned_off
):
    memory.remember_many({"text": f"Fact {n}", "scope": "team"} for n in range(25))
    engine.turn_on(history=True)
    engine.mirror.sync()

    if is_turned_off:
        turn_off(memory)
    engine.turn_on()
    settle(engine.mirror, clock)

    assert len(relayer.blobs) == engine.mirror.status().mirrored == 20


def test_a_sync_under_way_stops_when_the_engine_is_turned_off(memory, engine, relayer):
    def turning_off(answer):
        turn_off(memory)
        return answer

    memory.remember_many({"text": f"Fact {n}", "scope": "team"} for n in range(25))
    relayer.fail("/api/remember", turning_off)

    assert engine.mirror.sync(paced=False) is None
    assert relayer.count("POST /api/remember") == 1


def test_consent_does_not_pass_to_another_account(memory, engine, relayer, clock, monkeypatch):
    engine.turn_on(personal=True)
    relayer.account = "0x2"
    monkeypatch.setenv("MEMWAL_ACCOUNT_ID", "0x2")

    with Engine(memory) as other:
        memory.remember("Personal")
        memory.remember("Shared", scope="team")
        settle(other.mirror, clock)

    assert (relayer.texts(), other.is_disclosed) == (["Shared"], False)


def test_recall_adds_memwals_hits_with_local_tags(memory, engine, relayer, clock):
    entry = memory.remember("We deploy on Tuesdays", scope="team", tags=["ops"])
    memory.remember("Lunch is at noon", scope="team")
    memory.remember("My release checklist is in the wiki")
    settle(engine.mirror, clock)
    relayer.synonyms["release"] = "deploy"

    hits = engine.recall("release", max_distance=0.5)

    assert {hit.entry.text for hit in hits} == {entry.text, "My release checklist is in the wiki"}
    assert [hit.entry.tags for hit in hits if hit.entry.id == entry.id] == [["ops"]]
    assert hits.distances == {entry.id: 0}
    assert [relayer.blobs[id][1] for id in engine.blob_ids(entry)] == [entry.text]


def test_forgotten_and_replaced_text_never_comes_back_on_any_device(homes, relayer, clock):
    a1, a2 = homes.team("a1", "a2", clock=clock)
    with Engine(a1) as first, Engine(a2) as second:
        first.turn_on()
        gone, changed = (a1.remember(f"Port {n}", scope="team") for n in (1111, 2222))
        settle(first.mirror, clock)
        a1.forget(gone.id)
        a1.edit(changed.id, "Port 3333")
        settle(first.mirror, clock)
        sync(a1, a2)
        second.turn_on()
        relayer.store("Port 4444, says another client")
        relayer.index.clear()
        assert second.memwal.restore(10).restored == 4
        relayer.synonyms["socket"] = "port"

        assert recalled(first, "socket") == recalled(second, "socket") == ["Port 3333"]
    assert sent_among(a1, [gone.id]) == {gone.id}
    assert files_holding(a1.home, "Port 1111") == []


def test_an_entry_forgotten_during_an_outage_is_never_sent(memory, engine, relayer, clock):
    memory.remember("Kept", scope="team")
    relayer.fail("/api/remember", Answer(503), times=2)
    first_wait = engine.mirror.sync()
    engine.mirror.sync()
    assert (relayer.count("/api/remember"), engine.mirror.status().pending) == (1, 1)
    clock.skip(first_wait)
    assert engine.mirror.sync() > first_wait

    gone = memory.forget(memory.remember("Regretted", scope="team").id)
    settle(engine.mirror, clock)

    assert (relayer.texts(), engine.mirror.status().failure) == (["Kept"], None)
    assert sent_among(memory, gone.ids) == set()


def test_a_lost_answer_and_a_failed_job_each_end_in_one_copy(memory, engine, relayer, clock):
    relayer.fail("/api/remember", lost)
    memory.remember("First", scope="team")
    settle(engine.mirror, clock)
    relayer.failing_jobs = 2
    memory.remember("Second", scope="team")
    settle(engine.mirror, clock)

    assert (relayer.texts(), engine.mirror.status().mirrored) == (["First", "Second"], 2)


def test_a_backlog_goes_in_twenties_and_waits_as_it_is_told(memory, engine, relayer, clock):
    memory.remember_many({"text": f"Fact {n}", "scope": "team"} for n in range(45))
    engine.mirror.sync()
    assert len(relayer.blobs) == 20

    relayer.points_left = 0
    assert engine.mirror.sync(paced=False) == pytest.approx(40, abs=5)
    asked = relayer.count()
    engine.mirror.hurry()
    engine.mirror.sync(paced=False)
    assert relayer.count() == asked

    relayer.points_left = None
    settle(engine.mirror, clock)
    assert len(relayer.blobs) == engine.mirror.status().mirrored == 45


def test_a_text_over_the_limit_goes_in_pieces(memory, engine, relayer, clock):
    entry = memory.remember("größe " * 20_000, scope="team")
    settle(engine.mirror, clock)

    assert "".join(relayer.blobs[id][1] for id in engine.blob_ids(entry)) == entry.text
    assert len(relayer.blobs) == 3


@pytest.mark.parametrize(
    ("fault", "notice"),
    [
        (Answer(500, b"Tuesdays"), "answered 500"),
        (Answer(200, b"<html>"), "did not answer as a MemWal relayer"),
        (Answer(trickles=True), "too slow"),
    ],
)
def test_recall_falls_back_and_then_leaves_memwal_alone(memory, engine, relayer, fault, notice):
    memory.remember("We deploy on Tuesdays", scope="team")
    engine.recall("warm")
    engine.memwal.call_seconds = 1 if fault.trickles else 60
    relayer.fail("/api/recall", fault)

    hits, again = engine.recall("deploy"), engine.recall("deploy")

    assert len(hits) == len(again) == 1
    assert notice in hits.notice
    assert "Tuesdays" not in hits.notice
    assert relayer.count("/api/recall") <= 2


def test_private_queries_are_answered_here(memory, engine, relayer):
    replica_of(memory).settings.set("never_share", ["host/owner/closed"])
    with Engine(memory) as engine:
        notices = [
            engine.recall("my salary", scope="me").notice,
            engine.recall("the merger", repos=["host/owner/closed", None]).notice,
            engine.recall(f"whose is {github_token()}").notice,
        ]

    assert all(notice.startswith("MemWal was left out") for notice in notices)
    assert relayer.requests == []


def test_analyzed_facts_are_not_sent_a_second_time(memory, engine, relayer, clock):
    kept, dismissed = engine.analyze("Staging is on port 6543. Lunch is late.", scope="team")
    entry = memory.drafts.approve(kept.id, team=True).entry
    memory.drafts.dismiss(dismissed.id)
    engine.analyze("We deploy on Tuesdays.", scope="team", save=True)
    settle(engine.mirror, clock)

    assert relayer.texts() == ["Lunch is late", "Staging is on port 6543", "We deploy on Tuesdays"]
    assert len(engine.blob_ids(entry)) == 1
    assert "Lunch is late" not in recalled(engine, "lunch")


def test_a_fact_that_is_reworded_on_approval_is_sent_as_it_now_reads(
    memory, engine, relayer, clock
):
    (draft,) = engine.analyze("Staging is on 6543.", scope="team")
    entry = memory.drafts.approve(draft.id, team=True, text="Staging listens on port 6543").entry
    settle(engine.mirror, clock)

    assert [relayer.blobs[id][1] for id in engine.blob_ids(entry)] == [entry.text]


def test_analyze_refuses_before_it_sends(engine, relayer):
    with pytest.raises(SecretError):
        engine.analyze(f"The token is {github_token()}", scope="team")
    with pytest.raises(NotAllowedError, match="--include-me"):
        engine.analyze("I like tabs")
    with pytest.raises(NotAllowedError, match="workspace"):
        engine.analyze("Port 5433", scope="workspace")
    with pytest.raises(InvalidInputError, match="64 KiB"):
        engine.analyze("word " * 20_000, scope="team")

    assert relayer.requests == []


def test_verify_finds_what_the_relayer_has_lost(memory, engine, relayer, clock):
    entry, _ = (memory.remember(text, scope="team") for text in ("Port 5433", "Lunch at noon"))
    settle(engine.mirror, clock)
    del relayer.blobs[engine.blob_ids(entry)[0]]

    checks = list(engine.verify(10, resend=True))
    assert sent_among(memory, [entry.id]) == {entry.id}
    settle(engine.mirror, clock)

    assert [check.entry.id for check in checks if not check.is_retrievable] == [entry.id]
    assert [check.is_retrievable for check in engine.verify(10)] == [True, True]


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("MEMWAL_PRIVATE_KEY", "ab" * 32, "does not accept the credentials"),
        ("MEMWAL_PRIVATE_KEY", "not-a-key", "is not a delegate key"),
        ("MEMWAL_ACCOUNT_ID", " ", "needs an account"),
        ("LORELOG_MEMWAL_URL", "127.0.0.1", "must be https"),
    ],
)
def test_a_wrong_setting_is_named(memory, monkeypatch, name, value, advice):
    monkeypatch.setenv(name, value)

    with pytest.raises(OutsideError, match=advice), Engine(memory) as engine:
        engine.memwal.search("port", 1)
