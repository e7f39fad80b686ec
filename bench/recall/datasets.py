"""Reads labelled data into cases: the entries of one store, and the questions put to it.

Beside LoCoMo's own format, a file can be a team's. Those in `data` were invented and labelled by a
model.

    {"facts": [{"key": "a", "text": "...", "created_at": "2026-01-05", "replaced_by": "b"}, ...],
     "questions": [{"query": "...", "answers": ["b"], "kind": "changed"}, ...],
     "prompts": [{"prompt": "...", "needs": ["b"]}, ...]}
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

TURNS = "LoCoMo turns"
FACTS = "LoCoMo facts"
CODING = "coding"
TEAM = "team"
PROMPT = "prompt"

_UNRELATED_ITEMS = 2_000
_TURN_ID = r"D\d+:\d+"
_ANSWERABLE_CATEGORIES = (1, 2, 3, 4)


@dataclass(frozen=True, slots=True)
class Item:
    text: str
    stands_for: frozenset[str]
    tags: tuple[str, ...] = ()
    session: str | None = None
    created_at: datetime | None = None
    replaced_by: str | None = None  # a label, which no ranker is told


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: frozenset[str]  # empty if nothing answers it
    kind: str | None = None  # in a team's file, as `changed` or `lookalike`
    harmless: frozenset[str] = frozenset()  # what a prompt does not need, but may be given


@dataclass(frozen=True, slots=True)
class Case:
    kind: str
    items: list[Item]
    questions: list[Question]
    prompts: Sequence[Question] = ()  # to an agent; their evidence is the facts that they need

    @property
    def is_conversation(self) -> bool:
        return self.kind in (TURNS, FACTS)


def read_cases(path: Path) -> Iterator[Case]:
    """From a file, or from the JSON files in a folder and in its `locomo` and `teams` folders."""
    patterns = ("*.json", "locomo/*.json", "teams/*.json")
    files = [path] if path.is_file() else [file for one in patterns for file in path.glob(one)]
    for file in sorted(files):
        data = json.loads(file.read_bytes())
        if "qa" in data:
            yield _conversation(TURNS, list(_turns(data)), data["qa"])
            yield _conversation(FACTS, list(_observations(data)), data["qa"])
        elif "prompts" in data:
            yield _team(data)
        elif "facts" in data and "questions" in data:
            yield Case(
                CODING,
                [Item(f["text"], frozenset([f["key"]]), tuple(f["tags"])) for f in data["facts"]],
                [Question(q["query"], frozenset(q["answers"])) for q in data["questions"]],
            )


def unrelated_items(path: Path) -> list[Item]:
    """The first 2,000 texts of the data at a path, as entries that answer nothing."""
    texts = dict.fromkeys(item.text for case in read_cases(path) for item in case.items)
    return [Item(text, frozenset()) for text in islice(texts, _UNRELATED_ITEMS)]


def _team(data: dict[str, Any]) -> Case:
    return Case(
        TEAM,
        [
            Item(
                f["text"],
                frozenset([f["key"]]),
                created_at=datetime.fromisoformat(f["created_at"]),
                replaced_by=f.get("replaced_by"),
            )
            for f in data["facts"]
        ],
        [Question(q["query"], frozenset(q["answers"]), q["kind"]) for q in data["questions"]],
        [
            Question(p["prompt"], frozenset(p["needs"]), PROMPT, frozenset(p.get("may", ())))
            for p in data["prompts"]
        ],
    )


def _conversation(kind: str, items: list[Item], labels: list[dict[str, Any]]) -> Case:
    known = frozenset[str]().union(*(item.stands_for for item in items))
    questions = [
        Question(label["question"], evidence)
        for label in labels
        if label["category"] in _ANSWERABLE_CATEGORIES
        and (evidence := _turn_ids(label["evidence"]) & known)
    ]
    return Case(kind, items, questions)


def _turns(data: dict[str, Any]) -> Iterator[Item]:
    for session in filter(re.compile(r"session_\d+").fullmatch, data):
        for place, turn in enumerate(data[session]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            text = f"{turn['speaker']}: {turn['text']}{photo}"
            yield Item(text, _turn_ids(turn["dia_id"]), (), session, _time(data, session, place))


def _observations(data: dict[str, Any]) -> Iterator[Item]:
    for key in filter(re.compile(r"session_\d+_observation").fullmatch, data):
        session = key.removesuffix("_observation")
        facts = [fact for of_speaker in data[key].values() for fact in of_speaker]
        for place, (text, *cited) in enumerate(facts):
            yield Item(text, _turn_ids(cited), (), session, _time(data, session, place))


def _turn_ids(cited: object) -> frozenset[str]:
    return frozenset(re.findall(_TURN_ID, str(cited)))


def _time(data: dict[str, Any], session: str, place: int) -> datetime:
    start = datetime.strptime(f"{data[f'{session}_date_time']} Z", "%I:%M %p on %d %B, %Y %z")
    return start + timedelta(seconds=place)
