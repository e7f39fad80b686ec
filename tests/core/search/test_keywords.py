import random
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from math import log

import pytest
from rank_bm25 import BM25Okapi

from lorelog import Memory
from lorelog.search.bm25 import K1, B
from lorelog.search.weights import fitted
from tests.core.search.stores import FACTS, Opener, remember_all, texts

NOON = datetime(2024, 3, 5, 12, tzinfo=UTC)
VOCABULARY = ["ant", "bee", "cat", "dog", "elk", "fox", "gnu", "hen", "jay", "owl", "pig", "yak"]


@pytest.fixture
def memory(opened: Opener) -> Memory:
    return opened(embedder="keyword")


def zoo(seed: int, count: int) -> list[str]:
    rng = random.Random(seed)
    odds = range(1, len(VOCABULARY) + 1)
    made = (rng.choices(VOCABULARY, odds, k=rng.randint(1, 9)) for _ in range(count))
    return list(dict.fromkeys(map(" ".join, made)))


@pytest.mark.parametrize(
    ("fact", "query"),
    [
        ("Call parseHTTPHeader first", "parse_http_header"),
        ("Call parse_http_header first", "ParseHttpHeader"),
        ("Set MAX_RETRY_COUNT with care", "max retry count"),
        ("Jobs run on task-runner", "taskrunner"),
        ("The limits are in src/app/quota_rules.py", "quota_rules.py"),
        ("Never commit with --no-verify", "--no-verify"),
        ("Python is pinned to 3.11.4", "v3.11"),
        (f"Reverted in {'d41e7a9c' * 5}", "d41e7a9"),
        ("Reverted in d41e7a9c", "d41e7a9c" * 5),
        ("Deployed api-3F9C2AB77E", "3f9c2ab"),
        ("Built v1.4.0-12-gab3f9c2", "ab3f9c2"),
        ("See 4e2a9c71b3d0_add_users.py", "4e2a9c71"),
        ("The key is in ~/.ssh/id_ed25519", "ed25519"),
        ("The cap is **10,000**/day", "10000"),
        ("The cap is 25000", "$25,000"),
        ("Open ports 80,443", "443"),
        ("Keys are Ed25519", "ed25519"),
        ("The engine is C++", "c++"),
        ("The launcher is C#", "C#"),
        ("Ask Zoë at the café", "zoe cafe"),
        ("Strasse and resume are spelt plainly", "Straße résumé"),
        ("Migrations ran twice", "migration"),
        ("Kubernetes hosts it", "kuberentes"),
        ("Grafana shows it", "graffana"),
        ("周五之前不要部署支付服务", "部署"),
        ("先重跑gen-api再提交", "api"),
        ("本番環境ではデバッグを無効にする", "環境"),
        ("本番環境ではデバッグを無効にする", "ﾃﾞﾊﾞｯｸﾞ"),
        ("배포는 화요일에 합니다", "배포"),
        ("Сборка запускается ночью", "сборка"),
        ("परीक्षण रात में चलते हैं", "परीक्षण"),
        ("New columns are NOT NULL", "NOT"),
        ("Prefer ?? to a ternary", "??"),
    ],
)
def test_text_is_found_as_developers_write_it(memory: Memory, fact: str, query: str) -> None:
    remember_all(memory, [fact, *FACTS, "The driver is C", "Python 3.12 is next", "11 of 3 agree"])
    assert texts(memory, query)[0] == fact


@pytest.mark.parametrize(
    "query",
    ['"', "'", "don't", "a AND", "NEAR(", "*", "text:", "^", "%", "\\", "\x00", "🙂", "x" * 60_000],
    ids=lambda query: ascii(query[:8]),
)
@pytest.mark.parametrize("by_meaning", [False, True])
def test_no_query_is_an_error(opened: Opener, query: str, by_meaning: bool) -> None:
    memory = opened() if by_meaning else opened(embedder="keyword")
    remember_all(memory, [*FACTS, "?", "it is"])
    assert set(texts(memory, query)) <= {*FACTS, "?", "it is"}
    assert texts(memory, "pnpm")[0] == FACTS[1]


def test_one_shared_word_is_enough_without_a_model(memory: Memory) -> None:
    remember_all(memory, FACTS)
    assert texts(memory, "should I use pnpm or yarn here?") == ["We use pnpm, never npm"]
    assert texts(memory, "recipe for banana bread") == []


def test_a_hash_does_not_match_by_its_pieces(memory: Memory) -> None:
    remember_all(memory, ["Plan C has 9 steps", "Reverted in 9c41d7e"])
    assert texts(memory, "d41e7a9c") == []


def test_tags_are_searched_like_words(memory: Memory) -> None:
    memory.remember("Rotate it monthly", tags=["signing-key"])
    assert texts(memory, "signing") == ["Rotate it monthly"]


def test_scores_are_those_of_rank_bm25(memory: Memory) -> None:
    facts, query = zoo(seed=1, count=200), ["ant", "fox", "yak"]
    remember_all(memory, facts)
    reference = BM25Okapi([fact.split() for fact in facts], k1=K1, b=B)
    holders = Counter(word for fact in facts for word in set(fact.split()))
    # Its own IDF turns negative for common words. This is Lucene's, which cannot.
    reference.idf = {
        w: log(1 + (len(facts) - holders[w] + 0.5) / (holders[w] + 0.5)) for w in query
    }
    weight = fitted()["keyword"].score["keywords, alone"]
    scores = reference.get_scores(query) * weight / sum(reference.idf.values())

    hits = memory.recall(" ".join(query), limit=len(facts))

    expected = {fact: score for fact, score in zip(facts, scores, strict=True) if score}
    assert {h.entry.text: h.parts["keywords"] for h in hits} == pytest.approx(expected, rel=1e-5)


def test_results_do_not_depend_on_how_the_entries_arrived(opened: Opener) -> None:
    rng = random.Random(2)
    entries = [
        {"text": text, "session": f"s{n % 7}", "created_at": NOON + timedelta(seconds=n)}
        for n, text in enumerate(zoo(seed=2, count=300))
    ]
    kept, dropped = entries[::2], entries[1::2]
    at_once, piecemeal = opened("a", "keyword"), opened("b", "keyword")
    at_once.remember_many(kept)
    for entry in rng.sample(entries, len(entries)):
        stored = piecemeal.remember_many([entry])[0]
        piecemeal.recall("yak")
        if entry in dropped:
            piecemeal.forget(stored.id)

    def results(memory: Memory) -> list[list[tuple[str, float]]]:
        queries = [*VOCABULARY, "ant yak", "dog fox owl"]
        return [[(hit.entry.text, hit.score) for hit in memory.recall(q)] for q in queries]

    assert results(piecemeal) == results(at_once)
    piecemeal.rebuild()
    assert results(piecemeal) == results(at_once)


def test_a_filtered_search_is_that_of_a_store_with_nothing_else(opened: Opener) -> None:
    alone, shared = opened("a", "keyword"), opened("b", "keyword")
    remember_all(shared, zoo(seed=3, count=100), namespace="theirs")
    for memory in (alone, shared):
        remember_all(memory, zoo(seed=4, count=50), namespace="ours")
    first, second = (memory.recall("cat owl", namespace="ours") for memory in (alone, shared))
    assert [(h.entry.text, h.score) for h in first] == [(h.entry.text, h.score) for h in second]


def test_words_together_in_a_long_entry_beat_words_far_apart(memory: Memory) -> None:
    filler = "Nothing happened at the weekly meeting. " * 100
    together, apart = f"{filler} quartz lantern {filler}", f"quartz {filler} {filler} lantern"
    remember_all(memory, [together, apart, *FACTS])
    assert texts(memory, "quartz lantern") == [together, apart]


def test_writing_imports_no_numeric_library() -> None:
    check = (
        "import sys, lorelog.search.index, lorelog.search.embedders;"
        "assert not {'numpy', 'onnxruntime', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
