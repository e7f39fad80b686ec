"""What is erased by age goes in ordinary use, and never because the clock is wrong."""

import time
from contextlib import closing

import apsw
import pytest

from lorelog.drafts import table as draft_table
from lorelog.engine.store.schema import Schema
from lorelog.memory.internals import replica_of
from lorelog.sessions import table, turns, waiting
from lorelog.sessions.elapsed import DAY_US
from tests.builders import files_holding
from tests.core.memory_file.editors import shown
from tests.hooks import Agent


class Calendar:
    """The system's clock, as hooks and commands read it."""

    def __init__(self, memory, monkeypatch):
        self._memory, self.day, true_ns = memory, 0, time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: true_ns() + int(self.day * DAY_US) * 1000)
        monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)

    def use_on(self, *days, recalling=True):
        for day in days:
            self.day = day
            self._memory.recall("anything") if recalling else self._memory.tend()


@pytest.fixture
def calendar(memory, monkeypatch):
    return Calendar(memory, monkeypatch)


def prompts(memory):
    return [e.text for _, events in memory.sessions.each() for e in events if e.text]


@pytest.mark.parametrize(("step", "gone_by"), [(0.25, 91), (1, 92), (7, 98), (30, 150), (60, 300)])
def test_turns_go_after_ninety_days_of_use_and_tool_calls_stay(memory, calendar, step, gone_by):
    Agent(memory.home).hears("about the wombat")
    Agent(memory.home).calls("Bash", {"command": "make"})
    days = [step * count for count in range(int(gone_by / step) + 1)]

    calendar.use_on(*(day for day in days if day < 90))
    assert prompts(memory) == ["about the wombat"]

    calendar.use_on(*(day for day in days if day >= 90))
    assert [(e.text, e.summary) for e in memory.sessions.get("s1")[1]] == [
        (None, None),
        (None, "make"),
    ]
    assert files_holding(memory.home, "wombat") == []


@pytest.mark.parametrize(
    "days",
    [
        [365],
        [92],
        [365 + hour / 24 for hour in range(100)],
        range(365, 375),
        [365, 60] * 20,
        [-3650, *range(60, 89)],
    ],
    ids=["once", "a little", "many commands", "ten days", "to and fro", "behind, then right"],
)
def test_a_jump_of_the_clock_erases_nothing(memory, calendar, days):
    Agent(memory.home).hears("about the wombat")
    calendar.use_on(*range(60), *days)
    Agent(memory.home).hears("about the quokka")

    calendar.use_on(days[-1], 89)

    assert sorted(prompts(memory)) == ["about the quokka", "about the wombat"]


@pytest.mark.parametrize("wrong_day", [-365, 365])
def test_a_turn_captured_under_a_wrong_clock_has_its_ninety_days(memory, calendar, wrong_day):
    calendar.day = wrong_day
    Agent(memory.home).hears("about the wombat")

    calendar.use_on(*range(55))
    assert prompts(memory) == ["about the wombat"]

    calendar.use_on(*range(55, 95))
    assert prompts(memory) == []


def test_days_on_which_only_hooks_ran_count_too(memory, calendar):
    for day in range(0, 120, 7):
        calendar.day = day
        Agent(memory.home).hears(f"day {day}")

    assert prompts(memory)[0] == "day 28"


def test_a_prompt_that_waits_for_an_extractor_is_kept_as_long(memory, calendar):
    replica_of(memory).settings.set("extract", "review")
    replica_of(memory).settings.set("extractor", "openai:model@http://127.0.0.1:9/v1")
    replica_of(memory).settings.set("turns", "off")
    Agent(memory.home).hears("I prefer wombats")

    calendar.use_on(0, 365, 366, 0)
    assert files_holding(memory.home, "wombats")

    calendar.use_on(*range(93))
    assert files_holding(memory.home, "wombats") == []


def test_turns_from_the_first_version_of_the_database_keep_their_age(memory, calendar):
    schema = table.SCHEMA + turns.SCHEMA + draft_table.SCHEMA + waiting.SCHEMA
    with closing(apsw.Connection(str(replica_of(memory).home.local_database))) as db:
        Schema(schema, [""]).migrate(db, 1)
        for id, day in (("old", -80), ("new", 0)):
            db.execute(
                "INSERT INTO sessions(id, agent, started_us, last_us, ended) "
                "VALUES(:id, 'codex', :at, :at, 0); "
                "INSERT INTO events(spooled, session, kind, at_us, turn) "
                "VALUES(:id, :id, 'prompt', :at, :turn); "
                "INSERT INTO entries VALUES(NULL, :turn, 0, 0, x'', 'me', 0, :at, NULL, 0, 0, "
                "NULL, 'codex', NULL, :id, '', '{}', :id, :at)",
                {"id": id, "at": replica_of(memory).clock() + day * DAY_US, "turn": id.encode()},
            )

    calendar.use_on(365, *range(9), recalling=False)
    assert prompts(memory) == ["new", "old"]

    calendar.use_on(*range(9, 13), recalling=False)
    assert prompts(memory) == ["new"]


def test_a_line_that_only_seemed_to_expire_comes_back_to_the_memory_file(memory, calendar):
    memory.remember("The office is shut", expires_at="30d")
    memory.file.update()

    calendar.use_on(365)
    assert shown(memory) == []

    calendar.use_on(0)
    assert (shown(memory), memory.drafts.pending()) == (["The office is shut"], [])


def test_a_save_that_is_under_way_survives_a_jump(memory, calendar):
    memory.file.update()
    with memory.file.path.open("a") as editor:
        memory.remember("Meanwhile")
        calendar.day = 365
        memory.file.update()
        editor.write("Typed slowly\n")

    assert "Typed slowly" in [entry.text for entry in memory.list()]
