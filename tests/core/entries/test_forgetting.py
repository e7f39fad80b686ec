import re
from random import Random

import apsw

from lorelog import limits
from lorelog.memory.internals import replica_of, store_of
from lorelog.search.terms import packed_codes
from tests.builders import QUICK_MODEL, files_holding, sync, sync_all, texts

FACT = "The vault code word is zanzibarquux"


def test_no_file_keeps_the_text_its_terms_or_its_vector(homes):
    a, b = homes.team("a", "b", embedder=QUICK_MODEL)
    a.remember_many({"text": f"Unrelated fact {n}", "scope": "team"} for n in range(30))
    entry = a.remember(FACT, scope="team", tags=["xylotag"], metadata={"k": "quagmeta"})
    sync(a, b)
    traces = [FACT, "zanzibarquux", "xylotag", "quagmeta", packed_codes(f"{FACT} xylotag")]
    for memory in (a, b):
        assert memory.recall("what is the secret phrase for the safe?")[0].entry == entry
        with replica_of(memory).db.read():
            number = store_of(memory).entries.with_id(bytes.fromhex(entry.id)).number
            traces += replica_of(memory).db.column(
                "SELECT vectors FROM search_vectors WHERE number = ?", number
            )
    assert len(traces) == 7
    assert all(files_holding(homes.folder, trace) for trace in traces)

    b.forget(entry.id)
    sync(a, b)

    assert [files_holding(homes.folder, trace) for trace in traces] == [[]] * 7
    assert a.verify() == b.verify() == []


def test_rows_that_the_database_has_moved_about_leave_no_copies(memory):
    rng, live, forgotten = Random(1), {}, set()
    for _ in range(4):
        words = [f"w{rng.getrandbits(64):016x}" for _ in range(2500)]
        written = memory.remember_many({"text": w + " x" * rng.randrange(400)} for w in words)
        live |= {entry.id: word for entry, word in zip(written, words, strict=True)}
        doomed = rng.sample(list(live), len(live) * 2 // 3)
        memory.forget(*doomed)
        forgotten |= {live.pop(id).encode() for id in doomed}

    stored = b"".join(path.read_bytes() for path in memory.home.glob("state.db*"))
    found = set(re.findall(rb"w[0-9a-f]{16}", stored))
    assert found == {word.encode() for word in live.values()}


def test_an_erasure_that_a_reader_delays_is_finished_by_the_next_writer(homes, monkeypatch):
    monkeypatch.setattr(limits, "ERASURE_WAIT_SECONDS", 0.05)
    memory = homes.open("a")
    entry = memory.remember(FACT)
    reader = apsw.Connection(str(memory.home / "state.db"))
    reader.execute("BEGIN; SELECT count(*) FROM runs").fetchall()

    assert memory.forget(entry.id).erasure_pending
    assert memory.status().erasure_pending
    reader.close()
    homes.open("a").remember("something else")

    assert not memory.status().erasure_pending
    assert files_holding(memory.home, "zanzibarquux") == []


def test_duplicates_show_once_and_go_together_but_saying_it_again_revives_it(homes):
    a, b = homes.team("a", "b")
    first = a.remember("timeout is 30 s", scope="team")
    b.remember("timeout is 30 s", scope="team")
    a.remember("timeout is 60 s", scope="team")
    sync(a, b)
    assert texts(a) == ["timeout is 30 s", "timeout is 60 s"]
    assert len(a.recall("timeout")) == 2

    a.forget(first.id)
    assert texts(a) == ["timeout is 60 s"]
    b.remember("timeout is 30 s", scope="team")  # while the forget is still on its way
    sync(a, b)

    assert texts(a) == texts(b) == ["timeout is 30 s", "timeout is 60 s"]


def test_filters_see_the_tags_and_pin_that_duplicates_show(memory):
    memory.remember("fact", tags=["a"], pinned=True)
    memory.remember("fact", tags=["b"])
    memory.remember("other", tags=["b"], pinned=True, expires_at="2001-01-01")
    memory.remember("other", tags=["a"])

    assert [(e.tags, e.pinned) for e in memory.list()] == [(["a"], False), (["a", "b"], True)]
    assert [entry.text for entry in memory.list(tags=["a", "b"])] == ["fact"]
    memory.forget_matching(pinned=False)
    assert [entry.text for entry in memory.list()] == ["fact"]


def test_the_same_text_in_another_scope_or_repository_is_no_duplicate(memory):
    entry = memory.remember("Use pnpm")
    memory.remember("Use pnpm", scope="team")
    memory.remember("Use pnpm", repo="host.org/x/web")

    memory.forget(entry.id)

    assert len(memory.list()) == 2


def test_a_forget_that_arrives_first_keeps_the_text_off_the_disk(homes):
    a, b, c = homes.team("a", "b", "c")
    entry = a.remember(FACT, scope="team")
    sync(a, b)
    b.forget(entry.id)
    with replica_of(b).db.read():
        *_, own = replica_of(b).runs.tips_in(replica_of(b).access().scopes["team"])
        (forget,) = replica_of(b).runs.after(own.id)
    with replica_of(c).db.write():
        replica_of(c).receive(forget)

    sync(a, c)

    assert texts(c) == []
    assert files_holding(c.home, "zanzibarquux") == []


def test_a_stale_device_cannot_bring_an_entry_back_through_a_newcomer(homes):
    a, c, d = homes.team("a", "c", "d")
    entry = a.remember(FACT, scope="team")
    sync(a, c)
    a.forget(entry.id)

    sync(d, c)
    assert texts(d) == [FACT]
    sync_all(d, a, c)

    assert files_holding(homes.folder, "zanzibarquux") == []
