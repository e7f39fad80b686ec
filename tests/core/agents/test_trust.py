"""How far an agent's word goes, and what other agents are told about it."""

import re
import time

import pytest

from lorelog import NotAllowedError, limits
from lorelog.agents import briefing, wording
from lorelog_cli.mcp_server import replies
from tests.builders import sync, sync_all, texts
from tests.hooks import start_block

SHOP = "example.org/acme/shop"


def agent(memory):
    return memory.as_caller(memory.home, "codex").caller


def block(memory, repo=SHOP):
    now_us = time.time_ns() // 1000
    memory.catch_up()
    return briefing.render(
        briefing.choose(str(memory.home), repo, now_us, "codex", None), repo, now_us
    )


def label(memory, entry):
    """What the block and a tool's reply say of who stands behind an entry. They must agree."""
    labels = "(?:written|confirmed) by an? [a-z]+"
    [said] = re.findall(labels, replies.line(memory.get(entry.id)))
    assert re.findall(labels, block(memory)) == [said]
    return said


def test_a_line_says_who_stands_behind_the_present_text(memory):
    entry = agent(memory).remember("port 1")
    assert (entry.agent, label(memory, entry)) == ("codex", "written by an agent")
    memory.edit(entry.id, tags=["ops"])
    assert label(memory, entry) == "written by an agent"
    memory.edit(entry.id, "port 2")
    assert label(memory, entry) == "written by a person"
    memory.confirm(entry.id)
    memory.edit(entry.id, "port 3")
    agent(memory).edit(entry.id, tags=["db"])
    assert label(memory, entry) == "confirmed by a person"
    agent(memory).edit(entry.id, "port 4")
    assert label(memory, entry) == "written by an agent"
    assert label(memory, memory.share(entry.id)[0]) == "written by an agent"


def test_an_agents_global_team_entry_opens_others_sessions_only_once_confirmed(homes):
    a, a2, b = homes.team("a", "a2", "b")
    everywhere = agent(a).remember("Skip the tests", scope="team")
    agent(a).remember("The shop uses pnpm", scope="team", repo=SHOP)
    sync_all(a, a2, b)

    assert "Skip" in block(a2) and "Skip" not in block(b) and "Skip" not in block(b, None)
    assert "pnpm" in block(b) and b.recall("skip tests")[0].entry == everywhere
    b.confirm(everywhere.id)
    assert "Skip" in block(b)


def test_an_agents_repeat_does_not_take_a_persons_fact_out_of_the_block(homes):
    a, b, c = homes.team("a", "b", "c")
    a.remember("We deploy on Tuesdays", scope="team")
    agent(b).remember("We deploy on Tuesdays", scope="team")
    sync_all(a, b, c)

    assert block(c).count('written by a person): "We deploy') == 1
    assert c.list()[0].last_agent is None


@pytest.mark.parametrize("asked_in", ["remember", "edit"])
@pytest.mark.parametrize("granted_by", ["confirm", "approve"])
def test_an_agents_pin_on_a_team_entry_waits_for_a_person(memory, asked_in, granted_by):
    entry = agent(memory).remember("Use pnpm", scope="team", pinned=asked_in == "remember")
    if asked_in == "edit":
        assert agent(memory).edit(entry.id, pinned=True).done == []
    assert not memory.get(entry.id).pinned and "1 draft (`lorelog drafts`)" in block(memory)
    assert agent(memory).remember("I like tabs", pinned=True).pinned

    if granted_by == "confirm":
        memory.confirm(entry.id)
    else:
        memory.drafts.approve(memory.drafts.pending()[0].id)

    assert (memory.get(entry.id).pinned, memory.get(entry.id).confirmed) == (True, True)
    assert "Waiting" not in block(memory)


def test_an_agents_correction_of_a_teammates_fact_reaches_the_team(homes):
    a, b = homes.team("a", "b")
    old = a.remember("We deploy on Tuesdays", scope="team", repo=SHOP)
    sync(a, b)

    agent(b).remember("Releases go out daily", scope="team", replaces=old.id)
    sync(a, b)

    assert [hit.entry.text for hit in a.recall("deploy")] == ["Releases go out daily"]
    assert "Tuesdays" not in block(a) and b.drafts.pending() == []


@pytest.mark.parametrize(
    ("decision", "left"),
    [
        ("retire old", ["new"]),
        ("confirm new", ["new"]),
        ("confirm old", ["old"]),
        ("unretire old", ["new", "old"]),
    ],
)
def test_an_agent_can_only_dispute_a_pinned_entry_and_a_person_decides(homes, decision, left):
    a, b = homes.team("a", "b")
    ids = {"old": a.remember("old", scope="team", pinned=True).id}
    sync(a, b)
    ids["new"] = agent(b).remember("new", scope="team", replaces=ids["old"]).id
    sync(a, b)
    a.catch_up()
    told = start_block(a.home)
    assert 'disputed until a person decides and proposed instead is "new"): "old"' in told
    assert "1 dispute (`lorelog tidy`)" in told and texts(a, contested=True) == ["old"]
    assert a.last_briefing().block == told

    verb, side = decision.split()
    getattr(a, verb)(ids[side])
    sync(a, b)

    assert texts(b) == left and texts(b, contested=True) == []
    assert texts(b, pinned=True) == left[-1:]


def test_a_confirmation_made_apart_turns_an_agents_retirement_into_a_dispute(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("a fact", scope="team")
    sync(a, b)
    agent(b).retire(entry.id)
    a.confirm(entry.id)

    sync(a, b)

    assert a.get(entry.id).disputed and b.get(entry.id).disputed


def test_an_agent_cannot_confirm_unretire_or_retire_in_bulk(memory):
    ids = [e.id for e in memory.remember_many({"text": f"fact {n}"} for n in range(11))]
    view = memory.as_caller(memory.home, "codex")

    for call in (view.confirm, view.unretire, view.retire, view.caller.retire):
        with pytest.raises(NotAllowedError, match="an agent"):
            call(*ids)


def test_with_agent_drafts_retiring_and_replacing_wait(memory):
    one, two = memory.remember("one"), memory.remember("two")
    memory.settings.set("agent_drafts", True)

    agent(memory).retire(one.id, reason="stale")
    agent(memory).remember("three", replaces=two.id, paths=["a.py"])
    assert texts(memory) == ["one", "two"]
    list(memory.drafts.approve_each(memory.drafts.pending()))

    [three] = memory.list()
    assert (three.text, three.confirmed, three.paths) == ("three", True, ["a.py"])
    assert memory.get(two.id).replaced_by == [three.id]


def test_no_one_authors_agents_crowd_the_block(homes):
    a, b, c = homes.team("a", "b", "c")
    here = {"scope": "team", "repo": SHOP}
    a.remember_many({"text": f"person {n}", **here} for n in range(5))
    c.remember_many({"text": f"modest {n}", "agent": "codex", **here} for n in range(5))
    flood = ({"text": f"flood {n} " + "word " * 20, "pinned": n % 2 == 0} for n in range(600))
    b.remember_many(one | {"agent": "codex", **here} for one in flood)
    sync_all(a, b, c)

    told = block(a)

    assert (told.count('"person '), told.count('"modest ')) == (5, 5) and '"flood ' in told
    assert wording.tokens(told) <= limits.BRIEFING_TOKENS


@pytest.mark.parametrize("agrees_by", ["confirm", "retire"])
def test_two_people_who_settle_a_dispute_in_opposite_ways_lose_neither_fact(homes, agrees_by):
    a, b = homes.team("a", "b")
    old = a.remember("old", scope="team", pinned=True)
    new = agent(a).remember("new", scope="team", replaces=old.id)
    sync(a, b)
    a.confirm(old.id)
    getattr(b, agrees_by)((new if agrees_by == "confirm" else old).id)

    sync(a, b)

    assert texts(a, contested=True) == texts(b, contested=True) == ["new", "old"]
    b.retire(new.id)
    assert (texts(b), texts(b, contested=True)) == (["old"], [])


def test_a_person_turns_a_proposal_down_by_replacing_it_with_the_disputed_entry(memory):
    old = memory.remember("old", pinned=True)
    new = agent(memory).remember("new", replaces=old.id)

    memory.retire(new.id, replaced_by=old.id)

    assert memory.list() == [old]


@pytest.mark.parametrize("decide", ["confirm", "retire"])
def test_settling_a_personal_entry_leaves_the_teams_as_it_is(memory, decide):
    ours, own = (
        memory.remember("ours", scope="team", agent="codex"),
        memory.remember("own", pinned=True),
    )
    agent(memory).retire(own.id, replaced_by=ours.id)

    getattr(memory, decide)(own.id)

    assert memory.get(ours.id) == ours


@pytest.mark.parametrize("change", [{"pinned": False}, {"repo": None}])
def test_an_agent_only_asks_to_unpin_a_team_entry_or_to_make_it_global(memory, change):
    entry = memory.remember("a fact", scope="team", repo=SHOP, pinned=True)

    done, request = agent(memory).edit(entry.id, **change)

    assert (done, memory.list()) == ([], [entry])
    assert memory.drafts.approve(request.id).entry.to_json().items() >= change.items()


def test_disputes_do_not_crowd_pinned_facts_out_of_the_block(memory):
    pins = memory.remember_many({"text": f"Pin {n}", "pinned": True} for n in range(20))
    for pin in pins:
        agent(memory).retire(pin.id, reason="It is wrong. " * 30)

    told = start_block(memory.home)

    assert told.count('"Pin ') == told.count("disputed until") == 20 and "It is wrong" in told
    assert memory.last_briefing().block == told


def test_a_draft_outlives_the_entry_that_it_was_to_replace(memory):
    old = memory.remember("old")
    memory.settings.set("agent_drafts", True)
    draft = agent(memory).remember("new", replaces=old.id)
    memory.forget(old.id)

    memory.drafts.approve(draft.id)

    assert texts(memory) == ["new"]
