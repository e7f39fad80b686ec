import gc
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

import pytest

from lorelog import LorelogError, Memory, limits
from lorelog.entries.filters import Filter
from lorelog.errors import StoreError
from lorelog.memory.internals import parts_of, replica_of, store_of
from lorelog.search.embedders import Embedder
from lorelog.search.embedders.local import LocalEmbedder
from lorelog.search.index import Embedded
from lorelog.search.searcher import Searcher
from lorelog.search.terms import packed_codes
from tests.core.search.stores import FACTS, Opener, Watched, all_bytes, jobs, remember_all, texts

PARAPHRASE = "when is the release?"


def test_the_next_recall_sees_what_another_process_did(opened: Opener) -> None:
    server, command = opened(), opened(embedder="keyword")
    [old, *_] = remember_all(command, FACTS)
    assert texts(server, PARAPHRASE, scope="me")[0] == FACTS[0]
    command.forget(old)
    new = command.remember("We ship on Fridays")
    assert texts(server, PARAPHRASE, scope="me")[0] == new.text
    command.edit(new.id, "We ship on Mondays")
    assert texts(server, "ship")[0] == "We ship on Mondays"
    command.rebuild()
    assert texts(server, PARAPHRASE)[0] == "We ship on Mondays"
    assert not {FACTS[0], new.text} & set(texts(server, "deploy ship Tuesdays Fridays"))


def test_an_entry_is_embedded_once_for_all_processes(opened: Opener, minilm: Embedder) -> None:
    model = Watched(minilm)
    remember_all(opened(embedder=model), FACTS)
    assert model.seen == []
    for _ in range(2):
        assert texts(opened(embedder=model), PARAPHRASE)[0] == FACTS[0]
    assert sorted(model.seen) == sorted([*FACTS, PARAPHRASE, PARAPHRASE])


def test_the_model_is_not_asked_for_while_there_is_nothing_to_compare(opened: Opener) -> None:
    store = store_of(opened())
    searcher = Searcher(store.db, store.entries, store.home.views, pytest.fail)
    assert searcher.search("anything", Filter(), 10, 0).matches == []
    assert not searcher.step()


def test_a_large_backlog_is_reported_and_fills_in_newest_first(
    opened: Opener, minilm: Embedder
) -> None:
    model = Watched(minilm)
    memory = opened(embedder=model)
    memory.remember(FACTS[0])
    remember_all(memory, jobs(1200), created_at=datetime.now(UTC) - timedelta(days=1))
    hits = memory.recall("deploy")
    assert [hit.entry.text for hit in hits] == [FACTS[0]]
    assert "1,201" in (hits.notice or "")
    assert memory.update_views_a_little()
    assert model.seen[:2] == ["deploy", FACTS[0]]
    assert texts(memory, PARAPHRASE)[0] == FACTS[0]


def test_an_update_reports_progress_and_leaves_no_backlog(opened: Opener, minilm: Embedder) -> None:
    memory, reports = opened(), list[tuple[int, int]]()
    remember_all(memory, jobs(150))
    db, index = replica_of(memory).db, parts_of(memory).search_index
    with db.read():
        assert index.unembedded(minilm.name) == 150
    memory.update_views(lambda done, total: reports.append((done, total)))
    assert reports[0][0] < 150
    assert reports[-1] == (150, 150)
    with db.read():
        assert index.unembedded(minilm.name) == 0
        assert index.unembedded("another") == 150


def test_vectors_of_two_models_of_one_width_never_mix(opened: Opener, minilm: Embedder) -> None:
    class Mirrored(Watched):
        def embed(self, texts: Sequence[str]) -> list[list[float]]:
            return [vector[::-1] for vector in super().embed(texts)]

    first, second = opened(), opened(embedder=Mirrored(minilm))
    remember_all(first, FACTS)
    for memory in (first, second, first):
        assert texts(memory, PARAPHRASE)[0] == FACTS[0]


@pytest.mark.parametrize("consent", [False, True])
def test_personal_text_goes_to_a_remote_model_only_with_consent(
    opened: Opener, minilm: Embedder, consent: bool
) -> None:
    memory, model = opened(), Watched(minilm, remote=True)
    memory.remember("My salary review is in June")
    memory.remember(FACTS[0], scope="team")
    store = store_of(memory)
    searcher = Searcher(
        store.db,
        store.entries,
        store.home.views,
        lambda: model,
        send_personal=consent,
    )
    list(searcher.updating())
    results = searcher.search("salary", Filter(), 10, 0)
    searcher.related(results.matches[0].row, Filter(), 0)
    searcher.with_vectors(Filter(), 0)
    assert results.matches[0].row.scope == "me"
    assert results.unembedded == 0
    assert FACTS[0] in model.seen
    assert ("My salary review is in June" in model.seen) == consent


@pytest.mark.parametrize("answer", [[], [[]], [[float("nan")]], [["a"]], [1.0], None, [[1.0, 0.0]]])
def test_keywords_still_answer_when_the_embedder_goes_wrong(
    opened: Opener, minilm: Embedder, answer: Any
) -> None:
    class Broken(Watched):
        def embed(self, texts: Sequence[str]) -> Any:
            return answer

    memory = opened(embedder=Watched(minilm))
    remember_all(memory, FACTS)
    memory.update_views()
    memory.remember("Backups run nightly")
    store = store_of(memory)
    searcher = Searcher(store.db, store.entries, store.home.views, lambda: Broken(minilm))
    results = searcher.search("pnpm", Filter(), 10, 0)
    assert [match.row.text for match in results.matches] == [FACTS[1]]
    assert "watched" in (results.trouble or "")
    with pytest.raises(LorelogError, match="watched"):
        list(searcher.updating())


@pytest.mark.parametrize("pragma", ["query_only=ON", "max_page_count=1"], ids=["read-only", "full"])
def test_recall_by_meaning_needs_no_write(opened: Opener, minilm: Embedder, pragma: str) -> None:
    memory = opened()
    remember_all(memory, [*FACTS, *jobs(60)])
    replica_of(memory).db.rows(f"PRAGMA {pragma}")
    hits = memory.recall(PARAPHRASE)
    with replica_of(memory).db.read():
        assert parts_of(memory).search_index.unembedded(minilm.name) > 0
    assert hits[0].entry.text == FACTS[0]
    assert hits == memory.recall(PARAPHRASE) == opened().recall(PARAPHRASE)


def test_threads_may_write_forget_and_recall_at_once(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, FACTS)

    def work(job: str) -> None:
        entry = memory.remember(job, session="shared")
        assert job in texts(memory, job)
        memory.update_views_a_little()
        memory.forget(entry.id)
        assert job not in texts(memory, job)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, jobs(40)))


def test_forgetting_leaves_no_term_or_vector_in_any_file(opened: Opener, minilm: Embedder) -> None:
    memory = opened()
    facts = [f"Vault{n}x opens with zeph{n}yr and quo{n}kka" for n in range(300)]
    facts[0] += " padding" * 2000  # overflows its page
    ids = remember_all(memory, facts)
    memory.update_views()
    db, index = replica_of(memory).db, parts_of(memory).search_index
    with db.read():
        stored = sorted(index.vectors_after(0, minilm.name, len(facts)), key=lambda row: row[1])
        traces = [
            (packed_codes(f"zeph{n}yr and quo{n}kka"), vectors[:64], index.words([turn])[turn][:64])
            for n, (turn, _, _, vectors) in enumerate(stored)
        ]
    before = all_bytes(memory.home)
    assert all(trace in before for each in traces for trace in each)

    for start in range(0, 30, 3):
        memory.forget(*ids[start::30])

    after = all_bytes(memory.home)
    assert not any(trace in after for each in traces[::3] for trace in each)
    assert all(trace in after for each in traces[1::3] for trace in each)


def test_an_entry_forgotten_while_it_is_embedded_leaves_no_vector(
    opened: Opener, minilm: Embedder
) -> None:
    other = opened(embedder="keyword")
    entry = other.remember(FACTS[0])

    class Slow(Watched):
        def embed(self, texts: Sequence[str]) -> list[list[float]]:
            other.forget(entry.id)
            return super().embed(texts)

    opened(embedder=Slow(minilm)).update_views()
    with replica_of(other).db.read():
        assert parts_of(other).search_index.vectors_after(0, "watched", 1) == []


def terms_wait(memory: Memory) -> bool:
    with replica_of(memory).db.read():
        return parts_of(memory).search_index.behind


def test_the_terms_of_many_entries_wait_for_a_search(opened: Opener, minilm: Embedder) -> None:
    memory = opened(embedder="keyword")
    ids = remember_all(memory, [*jobs(1000), "A quokka lives here", "A numbat lives here"])
    memory.remember("A wombat came later")
    memory.forget(ids[-1])
    assert len(memory.list()) == 1002 and terms_wait(memory)
    with replica_of(memory).db.read():
        assert parts_of(memory).search_index.unembedded(minilm.name) == 1002

    assert set(texts(memory, "quokka numbat wombat")) == {
        "A quokka lives here",
        "A wombat came later",
    }
    assert not terms_wait(memory)
    assert packed_codes("A numbat lives here") not in all_bytes(memory.home)


def test_a_transaction_makes_the_terms_of_few_long_entries(opened: Opener, monkeypatch) -> None:
    monkeypatch.setattr(limits, "TERMS_BATCH_CHARS", 100)
    memory = opened(embedder="keyword")
    remember_all(memory, [f"{'long ' * 20}{name}" for name in ("wombat", "numbat", "quokka")])

    assert terms_wait(memory)
    assert parts_of(memory).search_index.store_waiting() and terms_wait(memory)
    assert len(texts(memory, "quokka")) == 1 and not terms_wait(memory)


def test_updating_the_views_stores_the_terms_that_wait(opened: Opener) -> None:
    memory = opened(embedder="keyword")
    remember_all(memory, jobs(1000))
    memory.update_views()
    assert not terms_wait(memory)


def test_upkeep_without_a_model_stores_them_too(opened: Opener) -> None:
    memory = opened(embedder="keyword")
    remember_all(memory, jobs(1000))
    while memory.update_views_a_little():
        pass
    assert not terms_wait(memory)


def test_an_idle_model_is_freed_and_comes_back_when_it_is_needed(opened: Opener) -> None:
    def models() -> int:
        return sum(type(each) is LocalEmbedder for each in gc.get_objects())

    memory = opened(embedder="local")
    remember_all(memory, FACTS)
    before, loaded = memory.recall(PARAPHRASE), models()

    memory.unload_model(idle_seconds=3600)
    assert models() == loaded
    memory.unload_model()
    memory.update_views()  # with nothing to embed
    assert models() == loaded - 1

    assert memory.recall(PARAPHRASE) == before


def test_a_store_read_in_parts_answers_as_one_read_whole(
    opened: Opener, monkeypatch: pytest.MonkeyPatch
) -> None:
    memory = opened(embedder="keyword")
    ids = remember_all(memory, [*jobs(30), *jobs(10)], session="s")
    memory.forget(ids[14], ids[-1])
    whole = memory.recall("job 1 drains the queue")
    monkeypatch.setattr("lorelog.search.columns._ROWS_PER_READ", 7)
    assert len(whole) == 10
    assert opened(embedder="keyword").recall("job 1 drains the queue") == whole


def test_terms_that_cannot_be_stored_are_found_all_the_same(opened: Opener) -> None:
    memory = opened(embedder="keyword")
    memory.remember("A quokka came first")
    remember_all(memory, [*jobs(1000), "A quokka lives here"])
    replica_of(memory).db.rows("PRAGMA query_only=ON")
    hits = memory.recall("quokka")
    assert len(hits) == 2 and terms_wait(memory)
    assert hits == opened(embedder="keyword").recall("quokka")


def test_vectors_can_be_stored_before_the_terms(opened: Opener) -> None:
    memory = opened(embedder="keyword")
    remember_all(memory, jobs(1000))
    with replica_of(memory).db.write():
        parts_of(memory).search_index.add_vectors("model", [Embedded(1000, 1, bytes(384), b"")])
        assert parts_of(memory).search_index.unembedded("model") == 999
    assert terms_wait(memory)


@pytest.mark.parametrize("damage", ["search_terms SET codes", "search_vectors SET vectors"])
def test_damaged_terms_or_vectors_are_explained_and_a_rebuild_mends_them(
    opened: Opener, damage: str
) -> None:
    memory = opened()
    memory.remember("We deploy on Tuesdays")
    memory.update_views()
    with replica_of(memory).db.write():
        replica_of(memory).db.execute(f"UPDATE {damage} = 'junk'")

    with pytest.raises(StoreError, match="run `lorelog repair`"):
        opened().recall("deploy")
    memory.rebuild()
    assert texts(opened(), "deploy") == ["We deploy on Tuesdays"]


def test_vectors_that_damage_put_out_of_order_are_not_read_for_ever(opened: Opener) -> None:
    with opened() as memory:
        remember_all(memory, ["We deploy on Tuesdays", "Lunch is at noon", "Logs are kept a week"])
        memory.update_views()
        db = replica_of(memory).db
        number = db.value("SELECT rootpage FROM sqlite_schema WHERE name = 'search_vectors'")
        page = (number - 1) * db.value("PRAGMA page_size")
    file = replica_of(memory).home.database
    content = bytearray(file.read_bytes())
    second_row = page + int.from_bytes(content[page + 10 : page + 12])
    content[second_row + 2] = 99  # its key, after two bytes of length
    file.write_bytes(content)

    assert texts(opened(), "when is the release?")[0] == "We deploy on Tuesdays"
