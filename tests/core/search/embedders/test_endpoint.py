"""The habits of real OpenAI-compatible servers, met by the embedder and the extractor."""

import json
import os
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from lorelog.base import endpoint as endpoint_module
from lorelog.errors import EmbedderError
from lorelog.extraction.remote import RemoteExtractor
from lorelog.search.embedders import load_embedder

TEXTS = ["x" * n for n in range(1, 71)]
VECTORS = [[n] for n in range(1, 71)]


@pytest.fixture
def model(stand_in):
    stand_in.answer = embed
    return load_embedder(f"remote:small@{stand_in.url}", download=False)


@pytest.fixture
def clock(monkeypatch):
    """The endpoint's clock, which moves only when it sleeps."""
    clock = SimpleNamespace(slept=[])
    clock.sleep, clock.monotonic = clock.slept.append, lambda: sum(clock.slept)
    monkeypatch.setattr(endpoint_module, "time", clock)
    return clock


def embed(_, body, arrange=lambda items: items):
    texts = json.loads(body)["input"]
    items = [{"index": at, "embedding": [len(text)]} for at, text in enumerate(texts)]
    return 200, {}, json.dumps({"data": arrange(items)}).encode()


def failing_first(*failures, then=embed):
    left = list(failures)
    return lambda path, body: left.pop(0) if left else then(path, body)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda items: [*items[:0:-1], {"embedding": items[0]["embedding"]}],
        lambda items: [{"embedding": item["embedding"]} for item in items],
        lambda items: [item | {"index": None} for item in items],
    ],
    ids=["no index 0, as from Gemini", "no index at all", "null indexes"],
)
def test_vectors_find_their_texts_without_an_index(stand_in, model, arrange):
    stand_in.answer = lambda path, body: embed(path, body, arrange)

    assert model.embed(TEXTS) == VECTORS


def test_an_answer_that_skips_a_text_is_refused(stand_in, model):
    stand_in.answer = lambda path, body: embed(path, body, lambda items: items[1:])

    with pytest.raises(EmbedderError, match="gave no embeddings"):
        model.embed(TEXTS)


@pytest.mark.parametrize(("most", "status"), [(32, 413), (10, 400), (4, 413), (1, 422)])
def test_a_servers_batch_limit_is_found_once(stand_in, model, most, status):
    refused = []

    def answer(path, body):
        if len(json.loads(body)["input"]) <= most:
            return embed(path, body)
        refused.append(body)
        return status, {}, b""

    stand_in.answer = answer

    assert model.embed(TEXTS) == VECTORS
    assert bool(refused) == (most < 32)
    refused.clear()
    assert (model.embed(TEXTS), refused) == (VECTORS, [])


def test_a_refusal_that_no_smaller_batch_cures_is_reported_and_shrinks_nothing(stand_in, model):
    stand_in.answer = lambda *_: (400, {}, b"")
    with pytest.raises(EmbedderError, match="answered 400"):
        model.embed(TEXTS)
    assert len(stand_in.requests) == 6

    stand_in.answer = embed
    model.embed(TEXTS[:32])
    assert len(stand_in.requests) == 7


def test_a_busy_server_is_tried_again_after_the_time_that_it_names(stand_in, model, clock):
    stand_in.answer = failing_first((429, {"Retry-After": "3"}, b""), (503, {}, b""))

    assert model.embed(["x"]) == [[1]]
    assert (clock.slept[0], len(clock.slept)) == (3, 2)


@pytest.mark.parametrize("retry_after", ["", "soon", "-5"])
def test_retries_end(stand_in, model, clock, retry_after):
    stand_in.answer = lambda *_: (502, {"Retry-After": retry_after}, b"")

    with pytest.raises(EmbedderError, match="answered 502; try again later"):
        model.embed(TEXTS)
    assert len(stand_in.requests) == 4


@pytest.mark.parametrize("form", ["seconds", "date", "absurd"])
def test_a_long_pause_is_obeyed_without_keeping_a_recall_waiting(stand_in, model, clock, form):
    date = formatdate(time.time() + 1800, usegmt=True)
    retry_after = {"seconds": "1800", "date": date, "absurd": "9" * 400}[form]
    stand_in.answer = failing_first((429, {"Retry-After": retry_after}, b""))

    for complaint in ("answered 429", "asked for a pause"):
        with pytest.raises(EmbedderError, match=complaint):
            model.embed(["x"])
    assert (clock.slept, len(stand_in.requests)) == ([], 1)

    clock.sleep(3600)
    assert model.embed(["x"]) == [[1]]


def test_the_extractor_retries_too_and_both_say_who_they_are(stand_in, model):
    model.embed(["x"])
    said = json.dumps({"choices": [{"message": {"content": '{"facts": []}'}}]}).encode()
    stand_in.answer = failing_first((429, {}, b""), then=lambda *_: (200, {}, said))

    assert RemoteExtractor(f"remote:small@{stand_in.url}").extract("I use vim") == []
    assert [headers["user-agent"] for _, headers in stand_in.requests] == ["lorelog"] * 3


@pytest.mark.parametrize(
    ("variables", "is_proxied"),
    [
        ({"http_proxy": "http://{address}"}, True),
        ({"HTTP_PROXY": "{address}"}, True),
        ({"http_proxy": "http://{address}", "no_proxy": "localhost,127.0.0.1"}, False),
        ({"http_proxy": "http://{address}", "no_proxy": "{address}"}, False),
        ({"https_proxy": "http://{address}"}, False),
        ({"ALL_PROXY": "socks5://{address}"}, False),
    ],
)
def test_only_the_proxy_for_the_urls_scheme_is_used(stand_in, monkeypatch, variables, is_proxied):
    """The server stands in for the proxy too. A request to a proxy names the whole URL."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(address=stand_in.url.removeprefix("http://")))
    stand_in.answer = embed

    assert load_embedder(f"remote:small@{stand_in.url}", download=False).embed(["x"]) == [[1]]
    assert [path for path, _ in stand_in.requests] == [stand_in.url * is_proxied + "/embeddings"]


def test_a_key_that_cannot_be_sent_is_not_repeated(stand_in, model, monkeypatch):
    monkeypatch.setenv("LORELOG_EMBEDDER_KEY", "wombat\nwombat")

    with pytest.raises(EmbedderError) as refusal:
        model.embed(["x"])
    assert "wombat" not in "".join(traceback.format_exception(refusal.value, limit=0))
    assert stand_in.requests == []
