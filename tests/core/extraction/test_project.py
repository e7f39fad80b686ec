"""`room_turns.jsonl` and `room_pairs.jsonl` are model-written and model-labelled."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from bench.extraction.rooms import Room, read_pairs
from bench.extraction.scoring import read_cases
from lorelog.extraction.project import facts_in
from lorelog.extraction.project.cues import CUES

HERE = Path(__file__).parent
MONDAY = datetime(2027, 1, 4, tzinfo=UTC)


def texts_of(turn, said_at=None):
    return [fact.text for fact in facts_in(turn, "a", said_at=said_at)]


@pytest.mark.parametrize(
    ("kind", "example"), [(kind, cue.example) for kind, cues in CUES.items() for cue in cues]
)
def test_each_cue_finds_its_example_but_not_as_a_question_a_guess_or_a_quotation(kind, example):
    (fact,) = facts_in(example, "a", said_at=MONDAY)

    assert (fact.kind, fact.quote) == (kind, example)
    for turn in (f"{example}?", f"{example}, I think", f"> {example}", f"{example} 😂"):
        assert texts_of(turn, MONDAY) == []


def test_the_turns_that_it_was_tuned_on_give_no_wrong_fact():
    score = Room().score(read_cases(HERE / "room_turns.jsonl"))

    assert score.wrong == []
    assert score.recall > 0.95


def test_a_fact_shares_its_subject_only_with_those_that_it_corrects():
    assert Room().misjudged(read_pairs(HERE / "room_pairs.jsonl")) == []


@pytest.mark.parametrize(
    ("turn", "text"),
    [
        ("I own billing", "a owns billing"),
        ("I prefer small PRs", "a prefers small PRs"),
        ("I'm taking over search", "a is taking over search"),
        ("I raised the timeout to 60 s", "a raised the timeout to 60 s"),
        ("billing is owned by me", 'a says: "billing is owned by me"'),
        ("Never push to main", 'a says: "Never push to main"'),
    ],
)
def test_a_fact_about_the_speaker_names_them(turn, text):
    assert texts_of(turn) == [text]


def test_a_relative_date_says_when_it_was_said_or_is_left_out():
    turn = "The launch is next Friday. The audit deadline is Friday, March 5."
    fixed = "The audit deadline is Friday, March 5"

    assert texts_of(turn, MONDAY) == [
        "The launch is next Friday (said on Monday 2027-01-04)",
        fixed,
    ]
    assert texts_of(turn) == [fixed]


def test_the_trimmings_of_a_chat_are_no_part_of_a_fact():
    turn = "Hi all 👋\n@here quick update:\n- staging moved to **port 6543** 🎉\n- @b owns billing"

    port, owner = facts_in(turn, "a")

    assert (port.text, owner.text) == ("Staging moved to port 6543", "@b owns billing")
    assert port.quote in turn


def test_things_that_differ_only_in_a_number_have_their_own_subjects():
    forms = ("The timeout of service-{} is 30 seconds", "The service-{} queue limit is 250")
    found = [facts_in(form.format(number), "a") for form in forms for number in range(100)]

    assert len({fact.subject for (fact,) in found}) == 200
