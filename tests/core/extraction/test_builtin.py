from pathlib import Path

import pytest

from bench.extraction.scoring import read_cases, score
from lorelog.extraction.builtin import BuiltinExtractor
from lorelog.extraction.cues import CUES


def found(typed):
    return [(fact.kind, fact.text) for fact in BuiltinExtractor().extract(typed)]


def test_each_cue_finds_its_own_example():
    examples = [(kind, cue) for kind, cues in CUES.items() for cue in cues]

    assert [found(cue.example) for _, cue in examples] == [[(k, c.example)] for k, c in examples]
    assert [cue.example for _, cue in examples if not cue.pattern.match(cue.example.lower())] == []


def test_a_fact_is_cut_out_of_the_request_around_it():
    typed = "ok so i'm a data engineer and i prefer polars, not pandas, so redo the join"

    assert found(typed) == [
        ("role", "I'm a data engineer"),
        ("preference", "I prefer polars, not pandas"),
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "Don't change the tests in this PR",
        "Should I always use const?",
        "Suppose that it grows, and I prefer queues",
        "The lead said, never use an ORM",
        'Label it "Never ask again"',
        "Write a function that parses dates.\nAlways keep the offset.",
        "I prefer that one",
    ],
)
def test_what_only_looks_like_a_lasting_fact_is_passed_over(typed):
    assert found(typed) == []


def test_the_model_labelled_turns_that_it_was_tuned_on_still_come_out_right():
    result = score(read_cases(Path(__file__).with_name("turns.jsonl")), BuiltinExtractor())

    assert result.precision >= 0.95, result.wrong
    assert result.recall >= 0.8, result.missed
