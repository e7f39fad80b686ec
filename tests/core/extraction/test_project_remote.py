"""The endpoint is a stand-in on loopback, with the form of OpenAI's chat completions."""

import json

import pytest

from lorelog import ExtractorError
from lorelog.extraction.extractor import load_extractor
from lorelog.extraction.facts import Fact
from lorelog.extraction.project import facts_in
from tests.core.extraction.test_remote_extractor import completion
from tests.core.search.embedders.conftest import stand_in as stand_in


@pytest.fixture
def remote(stand_in):
    return f"remote:small@{stand_in.url}/v1"


def setting(text, quote, **more):
    return {"kind": "setting", "text": text, "quote": quote, **more}


def test_a_model_gets_the_speakers_own_words_and_must_quote_them(stand_in, remote):
    said, sent = "billing lands on my desk", []
    answer = completion(
        {"kind": "owner", "text": "I own billing", "quote": said},
        setting("The timeout is 5 s", "timeout is 5 s"),
    )
    stand_in.answer = lambda path, body: sent.append(json.loads(body)) or answer

    facts = facts_in(f"Hi all,\n{said}\n> the timeout is 5 s", "a", remote)

    assert sent[0]["messages"][-1]["content"] == said
    assert facts == [Fact("owner", "a owns billing", said, subject="owner:billing")]


@pytest.mark.parametrize("said", ["the staging database port is 5432", "we now listen on 5432"])
def test_a_model_cannot_replace_a_fact_that_the_speaker_did_not_name(stand_in, remote, said):
    claim = setting("The staging port is 5432", said, subject="setting:staging port")
    stand_in.answer = lambda path, body: completion(claim)

    assert [fact.subject for fact in facts_in(said, "a", remote)] == [None]


def test_a_failing_endpoint_is_an_error_and_no_empty_answer(stand_in, remote):
    stand_in.answer = lambda path, body: (500, {}, b"")

    with pytest.raises(ExtractorError):
        facts_in("The timeout is 5 s", "a", remote)


def test_a_laptop_takes_no_project_fact_from_a_model(stand_in, remote):
    said = "The timeout is 5 s"
    stand_in.answer = lambda path, body: completion(setting(said, said))

    assert load_extractor(remote).extract(said) == []
