from datetime import UTC, datetime, timedelta

import pytest

from lorelog.memory.internals import store_of
from lorelog.search.passages import MAX_WHOLE_CHARS, passages
from tests.core.search.stores import FACTS, Opener, jobs, remember_all, texts

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)


@pytest.fixture
def usual_model(default_model):
    return default_model


@pytest.mark.parametrize("size", [1, 3, len(FACTS)])
def test_a_paraphrase_is_found_and_an_unrelated_question_is_not(opened: Opener, size: int) -> None:
    memory = opened()
    remember_all(memory, FACTS[:size])
    assert texts(memory, "when is the release?")[0] == "We deploy on Tuesdays"
    assert texts(memory, "recipe for banana bread") == []
    assert texts(memory, "how many moons does Neptune have") == []


def test_meaning_outweighs_a_stray_shared_word(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, [*FACTS, "The office manager waters the plants"])
    assert texts(memory, "which package manager installs our node dependencies?")[0] == FACTS[1]


def test_an_exact_identifier_beats_its_lookalikes(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, [f"Error E{code} means the upload failed" for code in range(4100, 4160)])
    assert texts(memory, "what is E4137?")[0] == "Error E4137 means the upload failed"


def test_the_parts_of_a_score_add_up(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, FACTS, session="s", created_at=NOON, pinned=True)
    hits = memory.recall("staging database port in March 2024")
    assert {"meaning", "words", "keywords", "date", "pinned"} <= set(hits[0].parts)
    assert [hit.score for hit in hits] == pytest.approx([sum(hit.parts.values()) for hit in hits])
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_an_answer_gains_from_the_question_before_it(opened: Opener) -> None:
    memory = opened()
    asked, answer, other = "Which editor theme do you like?", "Dark ones, mostly", "Dark, mostly"
    remember_all(memory, [asked, answer], session="talk")
    remember_all(memory, [other, *FACTS], session="another")
    found = texts(memory, "do I like a dark editor theme")
    assert found[:2] == [asked, answer]


def test_a_date_in_the_query_favours_entries_of_that_time(opened: Opener) -> None:
    memory = opened()
    for month, part in enumerate(["cache", "queue", "proxy"], 3):
        memory.remember(f"The {part} had an outage", created_at=NOON.replace(month=month, day=15))
    assert texts(memory, "what outage was there in April 2024?")[0] == "The queue had an outage"


def test_a_date_alone_finds_the_entries_of_that_day(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, FACTS, created_at=NOON)
    memory.remember("Renamed the billing module", created_at=datetime.now(UTC) - timedelta(days=1))
    assert texts(memory, "what happened yesterday?")[0] == "Renamed the billing module"


def test_a_date_does_not_lift_an_unrelated_entry_over_the_answer(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, FACTS[1:], created_at=NOON)
    memory.remember(FACTS[0], created_at=NOON - timedelta(days=400))
    assert texts(memory, "can we deploy on 5 March 2024?")[0] == FACTS[0]


def test_a_pin_settles_a_near_tie(opened: Opener) -> None:
    memory = opened()
    memory.remember("The timeout is 30 s", pinned=True)
    memory.remember("The timeout is 60 s")
    assert texts(memory, "timeout")[0] == "The timeout is 30 s"


def test_duplicates_show_once_as_the_newest_that_matches(opened: Opener) -> None:
    memory = opened()
    tagged = memory.remember("The timeout is 30 s", tags=["old"])
    newest = remember_all(memory, ["The timeout is 30 s"] * 100)[-1]
    other = memory.remember("The timeout is 60 s")
    assert {hit.entry.id for hit in memory.recall("timeout 30 s")} == {newest, other.id}
    assert [hit.entry.id for hit in memory.recall("timeout", tags=["old"])] == [tagged.id]


def test_an_entry_is_hidden_from_the_moment_it_expires(opened: Opener) -> None:
    memory = opened()
    memory.remember(FACTS[0], expires_at=datetime.now(UTC) + timedelta(hours=1))
    assert texts(memory, "deploy") == [FACTS[0]]
    later_us = store_of(memory).clock() + 2 * 3600 * 10**6
    store_of(memory).clock = lambda: later_us
    assert texts(memory, "deploy") == []


def test_a_large_limit_gives_every_match(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, jobs(120))
    assert len(memory.recall("job", limit=2**31)) == 120


def test_a_long_entry_is_found_by_the_meaning_of_any_part(opened: Opener) -> None:
    memory = opened()
    minutes = [f"Item {n}: the committee discussed parking and adjourned." for n in range(120)]
    minutes[80] = "If the primary database fails, promote the replica in Frankfurt."
    long = " ".join([*minutes, "Sourdough needs twelve hours to rise."])
    remember_all(memory, [long, *FACTS])
    assert texts(memory, "failover to a standby in Germany")[0] == long
    assert texts(memory, "baking bread")[0] == long


@pytest.mark.parametrize(
    "text", ["word " * 500, "x" * 2000, "句子。" * 700, "a" + " " * 2000 + "b"]
)
def test_passages_are_short_and_leave_nothing_out(text: str) -> None:
    parts = passages(text)
    assert max(map(len, parts)) <= MAX_WHOLE_CHARS
    assert text.startswith(parts[0])
    assert text.endswith(parts[-1])
    assert len("".join("".join(parts).split())) >= len("".join(text.split()))


def test_a_near_duplicate_is_named_but_not_an_exact_one_or_a_stranger(opened: Opener) -> None:
    memory = opened()
    remember_all(memory, FACTS)
    assert memory.similar(memory.remember(FACTS[0])) is None
    assert memory.similar(memory.remember("Invoices go out on the first")) is None
    similar = memory.similar(memory.remember("The staging database listens on port 6543"))
    assert similar is not None
    assert similar.text == FACTS[2]


def test_a_question_about_a_time_alone_gets_all_from_then_and_nothing_else(opened: Opener) -> None:
    memory, now = opened(), datetime.now(UTC)
    for days, text in ((0, "zero"), (1, "one"), (8, "What we did was a release"), (200, "old")):
        entry = memory.remember(text, created_at=now - timedelta(days=days))
    assert texts(memory, "what did we do yesterday") == ["one"]
    memory.edit(entry.id, "edited")
    assert texts(memory, "last 3 days") == ["edited", "zero", "one"]


@pytest.mark.parametrize("dated", [{}, {"created_at": "2999-01-01"}])
@pytest.mark.parametrize("embedder", [{}, {"embedder": "keyword"}])
def test_a_newer_fact_goes_above_the_one_that_it_seems_to_outdate(
    opened: Opener, dated: dict[str, str], embedder: dict[str, str]
) -> None:
    memory = opened(**embedder)
    old = memory.remember("The on-call team is Payments", **dated)
    new = memory.remember("The on-call team is now Platform")

    hits = memory.recall("which team is on call")

    assert [(h.entry, h.possibly_outdated_by) for h in hits] == [(new, None), (old, new.id)]
    assert hits[0].score == pytest.approx(sum(hits[0].parts.values()))


def test_a_lookalike_or_a_fact_confirmed_since_is_not_taken_for_outdated(opened: Opener) -> None:
    memory = opened()
    staging = memory.remember("Backups of staging are kept for 3 days")
    remember_all(memory, ["Backups of production are kept for 35 days"])
    kept = memory.remember("The pool has 20 connections")
    memory.remember("The pool has 5 connections")
    memory.confirm(kept.id)

    assert memory.recall("how long are staging backups kept")[0].entry == staging
    hits = [*memory.recall("staging backups"), *memory.recall("size of the pool")]
    assert [hit.possibly_outdated_by for hit in hits] == [None] * len(hits)


def test_a_path_finds_the_fact_about_that_very_file(opened: Opener) -> None:
    memory = opened()
    facts = ["models/google.py: tool calls are retried", "slim/pkg/_ssrf.py blocks private hosts"]
    remember_all(memory, facts)
    assert texts(memory, "slim/pkg/models/google.py")[0] == facts[0]


def test_a_path_finds_the_fact_about_its_folder_or_pattern(opened: Opener) -> None:
    memory = opened()
    facts = ["Never edit api/generated/", "New fields in *.avsc need a default"]
    remember_all(memory, [*facts, "api/client.py signs each request", "The price changed in May"])
    assert texts(memory, "api/generated/client/price.py")[0] == facts[0]
    assert texts(memory, "schemas/price_changed.avsc")[0] == facts[1]


def test_a_word_too_common_for_the_index_is_still_found(opened: Opener) -> None:
    memory = opened(embedder="keyword")
    remember_all(memory, ["The job doesn't retry", "The theme is dark"])
    assert texts(memory, "Doesn't") == ["The job doesn't retry"]


def test_the_results_for_a_limit_are_the_start_of_those_for_a_larger_one(opened: Opener) -> None:
    memory = opened()
    for session in range(8):
        remember_all(memory, jobs(160)[session::8], session=str(session))
    for query, least in (("job", 100), (jobs(160)[7], 20), ("which job drains the cache", 20)):
        most = memory.recall(query, limit=150)
        assert len({hit.entry.id for hit in most}) == len(most) > least
        assert [hit.score for hit in most] == sorted((hit.score for hit in most), reverse=True)
        for limit in (1, 10, 21, 100):
            assert memory.recall(query, limit=limit) == most[:limit]
        least = min(hit.confidence for hit in most[:12])
        sure = memory.recall(query, limit=150, min_confidence=least)
        assert len(sure) > 10
        assert sure == [hit for hit in most if hit.confidence >= least][: len(sure)]
        assert memory.recall(query, limit=5, offset=5, min_confidence=least) == sure[5:10]
