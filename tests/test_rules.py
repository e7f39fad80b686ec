"""One table of rules, run through the library, the command line, MCP and the page's calls.

Whichever of them is used, the answer, the stored entries and the memory block of the next agent
session must be the same. All but the library are real processes on one home.
"""

import json
import os
import re
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import pairwise

import pytest

from lorelog import LorelogError
from lorelog.repos.repos import MARK_SETTINGS
from tests.builders import Homes, join, sync, sync_all
from tests.cli.web.serving import running_ui
from tests.conftest import AGENT_MARKERS
from tests.hooks import start_block
from tests.program import Computer
from tests.repositories import needs_git, repository
from tests.tokens import github_token

pytestmark = needs_git

PERSON, AGENT = None, "codex"
OLD, NEW = "Staging is on port 5433", "Staging is on port 6543"
ORIGIN, MIRROR = "https://example.org/acme/shop", "https://example.org/acme/mirror"
SECRET = f"The deploy token is {github_token()}"


class RefusedError(Exception):
    pass


class Team:
    """a and b. Every front end runs on a's home, in a's clone of a repository."""

    def __init__(self, homes):
        self.homes = homes
        self.a, self.b = homes.team("a", "b")
        self.folder = repository(homes.folder / "shop", origin=ORIGIN, mirror=MIRROR)
        self.computer = Computer(homes.folder, "a1")
        self.computer.cwd = self.folder
        self.newcomers = iter("pqrstuvwxyz")
        self.id = None  # of the entry that the rule is about

    def reset(self):
        for setting in (*MARK_SETTINGS, "team", "agent_drafts"):
            self.a.settings.set(setting, None)
        drafts = self.a.as_caller(self.folder).drafts
        for draft in drafts.pending():
            drafts.approve(draft.id)  # A dismissed one would never be suggested again.
        for other in self.a.teams.list()[1:]:
            there = self.a.as_caller(self.folder, team=other.name)
            there.forget_matching(scope="team")
            self.a.teams.discard(other.name)
        self.a.forget(*(entry.id for entry in self.a.list(all_namespaces=True)))
        sync(self.a, self.b)


# What a rule can start from.


def never_share(team):
    team.a.as_caller(team.folder).repos.mark("never_share")


def team_off(team):
    team.a.settings.set("team", "off")


def agent_drafts(team):
    team.a.settings.set("agent_drafts", "on")


def second_team(team):
    team.a.teams.use(team.a.teams.create("acme").name, ORIGIN)


def second_teams_entry(team):
    team.id = team.a.as_caller(team.folder).remember(OLD, scope="team").id


def personal_entry(team):
    team.id = team.a.remember(OLD, repo=ORIGIN).id


def entry_under_another_remote(team):
    team.id = team.a.remember(OLD, repo=MIRROR).id


def team_entry(team):
    team.id = team.a.remember(OLD, scope="team").id


def teammates_entry(team):
    team.id = team.b.remember(OLD, scope="team").id
    sync(team.a, team.b)


def namespaced_entry(team):
    team.a.remember(NEW, scope="team", namespace="app", pinned=True)


def teammates_edit(team):
    sync(team.a, team.b)
    team.b.edit(team.id, NEW)
    sync(team.a, team.b)


def rejected_edit(team):
    """b tags the entry on top of a removed device's edit, which a then rejects."""
    a, b, removed = team.a, team.b, team.homes.open(name := next(team.newcomers))
    join(removed, a)
    sync_all(a, b, removed)
    a.network.remove(name)
    removed.edit(team.id, NEW)
    sync(removed, b)
    b.edit(team.id, tags="ops")
    sync(a, b)
    assert a.network.reviews.decide([one.id for one in a.network.reviews.pending()], accept=False)


@dataclass(frozen=True)
class Rule:
    given: list[Callable]
    action: tuple = ()  # a front end's method and its arguments
    callers: tuple = (PERSON, AGENT)
    refusal: str = ""
    left: dict = field(default_factory=dict)  # each text that shows afterwards, with its scope
    drafts: int = 0
    editors: tuple = ()
    in_first: tuple | None = None  # the texts that the first team has afterwards, if it matters


TO_TEAM, TO_ME = ("remember", NEW, "team"), ("remember", NEW, "me")
EDIT, SHARE, FORGET = ("edit", NEW), ("share",), ("forget",)
MARKED, OFF = "is marked never-share", "team writes are off"

RULES = {
    "a team entry is stored": Rule([], TO_TEAM, left={NEW: "team"}),
    "a person shares": Rule([personal_entry], SHARE, (PERSON,), left={OLD: "team"}),
    "never-share bars a team entry": Rule([never_share], TO_TEAM, refusal=MARKED),
    "never-share allows a personal entry": Rule([never_share], TO_ME, left={NEW: "me"}),
    "never-share bars sharing": Rule(
        [personal_entry, never_share], SHARE, (PERSON,), MARKED, {OLD: "me"}
    ),
    "never-share holds by another remote": Rule(
        [never_share, entry_under_another_remote], SHARE, (PERSON,), MARKED, {OLD: "me"}
    ),
    "never-share bars a team edit": Rule(
        [team_entry, never_share], EDIT, refusal=MARKED, left={OLD: "team"}
    ),
    "never-share bars a draft": Rule([never_share, agent_drafts], TO_TEAM, (AGENT,), MARKED),
    "team off bars a team entry": Rule([team_off], TO_TEAM, refusal=OFF),
    "team off bars sharing": Rule([personal_entry, team_off], SHARE, (PERSON,), OFF, {OLD: "me"}),
    "team off bars a team edit": Rule(
        [team_entry, team_off], EDIT, refusal=OFF, left={OLD: "team"}
    ),
    "team off allows a forget": Rule([team_entry, team_off], FORGET),
    "anyone edits their own entry": Rule([team_entry], EDIT, left={NEW: "team"}),
    "a person edits a teammate's entry": Rule(
        [teammates_entry], EDIT, (PERSON,), left={NEW: "team"}, editors=("a",)
    ),
    "a person forgets a teammate's entry": Rule([teammates_entry], FORGET, (PERSON,)),
    "an agent asks to edit a teammate's entry": Rule(
        [teammates_entry], EDIT, (AGENT,), left={OLD: "team"}, drafts=1
    ),
    "an agent asks to forget a teammate's entry": Rule(
        [teammates_entry], FORGET, (AGENT,), left={OLD: "team"}, drafts=1
    ),
    "an agent cannot share": Rule(
        [personal_entry], SHARE, (AGENT,), "an agent (codex) cannot", {OLD: "me"}
    ),
    "agent_drafts holds an agent's entry back": Rule([agent_drafts], TO_ME, (AGENT,), drafts=1),
    "agent_drafts leaves a person alone": Rule([agent_drafts], TO_ME, (PERSON,), left={NEW: "me"}),
    "a secret is not stored": Rule([], ("remember", SECRET, "me"), refusal="looks like a secret"),
    "a secret is not edited in": Rule(
        [teammates_entry], ("edit", SECRET), refusal="looks like a secret", left={OLD: "team"}
    ),
    "a second team gets its repository's entry": Rule(
        [team_entry, second_team], TO_TEAM, left={NEW: "team"}, in_first=(OLD,)
    ),
    "a second team's repository has personal entries": Rule([second_team], TO_ME, left={NEW: "me"}),
    "a person shares with a second team": Rule(
        [personal_entry, second_team], SHARE, (PERSON,), left={OLD: "team"}, in_first=()
    ),
    "a second team's entry is edited": Rule(
        [second_team, second_teams_entry], EDIT, left={NEW: "team"}, in_first=()
    ),
    "a second team's entry is forgotten": Rule([second_team, second_teams_entry], FORGET),
    "another team's id is refused": Rule(
        [team_entry, second_team], EDIT, refusal="--in first", in_first=(OLD,)
    ),
    "never-share holds in a second team": Rule([never_share, second_team], TO_TEAM, refusal=MARKED),
    "a namespace does not show": Rule([team_entry, namespaced_entry], left={OLD: "team"}),
    "an editor is named": Rule([team_entry, teammates_edit], left={NEW: "team"}, editors=("b",)),
    "a rejected editor is not named": Rule([team_entry, rejected_edit], left={OLD: "team"}),
}


# The front ends. `shown` gives the text, scope and editors of each entry that one lists.


class Library:
    def __init__(self, team, agent):
        self._team, self._agent = team, agent

    def remember(self, text, scope):
        self._ask(lambda memory: memory.caller.remember(text, scope=scope))

    def edit(self, text):
        self._ask(lambda memory: memory.caller.edit(self._team.id, text))

    def share(self):
        self._ask(lambda memory: memory.share(self._team.id))

    def forget(self):
        self._ask(lambda memory: memory.caller.forget(self._team.id))

    def shown(self):
        return [(e.text, e.scope, e.editors) for e in self._ask(lambda memory: memory.list())]

    def _ask(self, call):
        try:
            return call(self._team.a.as_caller(self._team.folder, self._agent))
        except LorelogError as error:
            raise RefusedError(error) from None


class CommandLine:
    def __init__(self, team, agent):
        self._team = team
        self._computer = Computer(team.homes.folder, "a1")
        self._computer.variables |= {"CODEX_THREAD_ID": "s1"} if agent else {}

    def remember(self, text, scope):
        self._ask("remember", text, "--global", *["--team"] * (scope == "team"))

    def edit(self, text):
        self._ask("edit", self._team.id, text)

    def share(self):
        self._ask("share", self._team.id)

    def forget(self):
        self._ask("forget", self._team.id, "--yes")

    def shown(self):
        history = json.loads(self._ask("show", self._team.id, "--history", "--json"))["history"]
        return in_json(json.loads(self._ask("list", "--json")), history)

    def _ask(self, *arguments):
        done = self._computer.attempt(*arguments, cwd=self._team.folder)
        if done.returncode:
            raise RefusedError(done.stderr)
        return done.stdout


class Mcp:
    def __init__(self, team, process):
        self._team, self._process = team, process
        agent = {"name": AGENT, "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=agent)
        self._send(method="notifications/initialized")

    def remember(self, text, scope):
        self._ask("remember", text=text, scope=scope, repo="global")

    def edit(self, text):
        self._ask("edit", id=self._team.id, text=text)

    def forget(self):
        self._ask("forget", id=self._team.id)

    def shown(self):
        return in_lines(self._ask("list"))

    def _ask(self, tool, **arguments):
        result = self._request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RefusedError(result["content"][0]["text"])
        return result["content"][0]["text"]

    def _request(self, method, **params):
        self._send(id=os.urandom(8).hex(), method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)


class Page:
    def __init__(self, team, client):
        self._team, self._client = team, client

    def remember(self, text, scope):
        self._ask("remember", text=text, scope=scope)

    def edit(self, text):
        self._change("edit", text=text)

    def share(self):
        self._change("share")

    def forget(self):
        self._change("forget")

    def shown(self):
        history = self._ask("history", id=self._team.id)["items"]
        return in_json(self._ask("entries")["items"], history[::-1])

    def _change(self, call, **fields):
        seen = self._ask("entry", id=self._team.id)["seen"]
        self._ask(call, id=self._team.id, seen=seen, **fields)

    def _ask(self, call, **fields):
        response = self._client.post(f"/{call}", json=fields)
        if response.is_error:
            raise RefusedError(response.text)
        return response.json()


def in_json(entries, history):
    """The command line and the page name editors only in the history, given here oldest first."""
    editors = tuple(new["author"] for old, new in pairwise(history) if new["text"] != old["text"])
    return [(entry["text"], entry["scope"], editors) for entry in entries]


def in_lines(text):
    """From what a model is given: an MCP reply, or the memory block."""
    lines = re.findall(r'^- \w+ \((\w+), (.*)\): "(.*)"$', text, re.MULTILINE)
    return [(t, scope, tuple(re.findall(r'edited by "(\w+)"', notes))) for scope, notes, t in lines]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """The team, and the two servers, which are slow to start and so serve every rule."""
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in list(os.environ):
            if name.startswith(("LORELOG_", "GIT_", *AGENT_MARKERS)):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        team = Team(stack.enter_context(closing(Homes(tmp_path_factory.mktemp("rules")))))
        mcp = stack.enter_context(team.computer.start("mcp", stdin=subprocess.PIPE, stderr=None))
        stack.callback(mcp.kill)
        client = stack.enter_context(stack.enter_context(running_ui(team.computer)).client())
        yield team, {Mcp: Mcp(team, mcp), Page: Page(team, client)}


def cases():
    """MCP serves only agents and has no tool to share. The page serves only a person."""
    for name, rule in RULES.items():
        for agent in rule.callers:
            for kind in (Library, CommandLine, Mcp if agent else Page):
                if not rule.action or hasattr(kind, rule.action[0]):
                    id = f"{name}-{kind.__name__}-{'agent' if agent else 'person'}"
                    yield pytest.param(rule, kind, agent, id=id)


@pytest.mark.parametrize(("rule", "kind", "agent"), list(cases()))
def test_a_rule_holds_whichever_front_end_is_used(running, rule, kind, agent):
    team, servers = running
    front_end = servers.get(kind) or kind(team, agent)
    team.reset()
    for step in rule.given:
        step(team)
    expected = [(text, scope, rule.editors) for text, scope in rule.left.items()]

    if rule.refusal:
        with pytest.raises(RefusedError, match=re.escape(rule.refusal)) as refused:
            getattr(front_end, rule.action[0])(*rule.action[1:])
        assert github_token() not in str(refused.value)
    elif rule.action:
        getattr(front_end, rule.action[0])(*rule.action[1:])
    else:
        assert front_end.shown() == expected

    assert Library(team, PERSON).shown() == expected
    assert len(team.a.drafts.pending()) == rule.drafts
    if rule.in_first is not None:
        assert tuple(entry.text for entry in team.a.list(scope="team")) == rule.in_first
    if kind is Library:  # The others have left the same entries, so once is enough.
        here = [] if entry_under_another_remote in rule.given else expected
        assert in_lines(start_block(team.a.home, team.folder)) == here


@pytest.mark.parametrize(
    "write",
    [
        lambda memory, id: memory.remember(NEW),
        lambda memory, id: memory.edit(id, NEW),
        lambda memory, id: memory.forget(id),
        lambda memory, id: memory.forget_matching(scope="me"),
        lambda memory, id: memory.caller.forget(id, id),
    ],
)
def test_an_agents_view_of_the_memory_refuses_a_persons_writes(memory, tmp_path, write):
    entry = memory.remember(OLD)

    with pytest.raises(LorelogError, match=r"an agent \(codex\) cannot"):
        write(memory.as_caller(tmp_path, AGENT), entry.id)

    assert memory.list() == [entry]
