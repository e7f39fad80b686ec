"""The endpoint is a stand-in on loopback, with the form of OpenAI's chat completions."""

import json

import pytest

from lorelog import ExtractorError
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, texts
from tests.core.search.embedders.conftest import stand_in as stand_in
from tests.hooks import Keyboard

PROMPT = "Zeppelins suit me best"
FACT = {"kind": "preference", "text": "I prefer zeppelins", "quote": PROMPT}


def completion(*facts):
    said = f"```json\n{json.dumps({'facts': facts})}\n```"
    return 200, {}, json.dumps({"choices": [{"message": {"content": said}}]}).encode()


@pytest.fixture
def keyboard(memory, tmp_path, stand_in):
    name = f"remote:small@{stand_in.url}/v1"
    for setting, value in {"extract": "auto", "extractor": name, "extract_remotely": name}.items():
        replica_of(memory).settings.set(setting, value)
    return Keyboard(memory.home, tmp_path)


def test_only_typed_text_is_sent_and_only_facts_that_quote_it_are_kept(
    memory, keyboard, stand_in, monkeypatch
):
    monkeypatch.setenv("LORELOG_EXTRACTOR_KEY", "key")
    invented, sent = FACT | {"text": "I own a boat", "quote": "my own boat"}, []
    answer = completion(FACT, invented, {"text": "no quotation"})
    stand_in.answer = lambda path, body: sent.append(json.loads(body)) or answer
    keyboard.types(f"{PROMPT}\n```\nmy own boat\n```")
    keyboard.submits("A timer has gone off", isMeta=True)

    memory.recall("zeppelins")
    assert sent == []
    memory.tend(remote=True)

    ((path, headers),) = stand_in.requests
    assert (path, headers["authorization"]) == ("/v1/chat/completions", "Bearer key")
    assert (sent[0]["model"], sent[0]["messages"][-1]["content"]) == ("small", PROMPT)
    assert (texts(memory), memory.drafts.pending()) == (["I prefer zeppelins"], [])


@pytest.mark.parametrize("failure", [(500, {}, b""), (200, {}, b"<html>"), (200, {}, b"{}")])
def test_a_failure_saves_nothing_loses_no_turn_and_holds_up_no_request(
    memory, keyboard, stand_in, failure
):
    keyboard.types(f"{PROMPT}. Remember this: one runner")
    stand_in.answer = lambda path, body: failure
    with pytest.raises(ExtractorError, match="check"):
        memory.tend(remote=True)
    assert (texts(memory), [d.text for d in memory.drafts.pending()]) == ([], ["one runner"])

    stand_in.answer = lambda path, body: completion(FACT)
    memory.tend(remote=True)
    assert texts(memory) == ["I prefer zeppelins"]


def test_a_turn_that_the_endpoint_refuses_does_not_block_the_next(memory, keyboard, stand_in):
    keyboard.types("Something indigestible")
    keyboard.types(PROMPT)
    stand_in.answer = lambda path, body: (400, {}, b"") if b"indig" in body else completion(FACT)

    for _ in range(2):
        with pytest.raises(ExtractorError):
            memory.tend(remote=True)

    assert texts(memory) == ["I prefer zeppelins"]


def test_consent_does_not_carry_over_to_another_endpoint(memory, keyboard, stand_in):
    replica_of(memory).settings.set("extractor", f"remote:small@{stand_in.url}/other")
    keyboard.types(PROMPT)

    with pytest.raises(ExtractorError, match="lorelog extract auto"):
        memory.tend(remote=True)
    assert stand_in.requests == []


def test_a_session_forgotten_while_the_endpoint_answers_stays_forgotten(
    homes, memory, keyboard, stand_in
):
    keyboard.types(PROMPT)
    other = homes.open("a")
    stand_in.answer = lambda path, body: other.sessions.forget("s1") and completion(FACT)

    memory.tend(remote=True)

    assert len(stand_in.requests) == 1
    assert files_holding(memory.home, "eppelins") == []


def test_turning_extraction_off_erases_what_waits(memory, keyboard, stand_in):
    replica_of(memory).settings.set("turns", "off")
    keyboard.types(PROMPT)
    memory.tend()
    assert files_holding(memory.home, PROMPT)

    replica_of(memory).settings.set("extract", "off")
    memory.tend(remote=True)

    assert (files_holding(memory.home, PROMPT), stand_in.requests) == ([], [])
