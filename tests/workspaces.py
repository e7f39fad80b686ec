"""A workspace for tests to tell their stories with. Calls are real, and go without a socket."""

from itertools import count

import msgspec

from lorelog.workspace import suggestions
from lorelog.workspace.hosted import Hosted
from lorelog.workspace.membership import Membership
from lorelog.workspace.requests import SetRole, Suggestion, Visit
from lorelog_replication.workspace import calls
from tests.builders import join, sync_all
from tests.hooks import Agent


class Office:
    """The first name founds the network, and brings in the workspace w. Nobody is signed in."""

    def __init__(self, homes, *names, **options):
        self.people = homes.team(*names)
        self.memory = homes.open("w", **options)
        join(self.memory, self.people[0], workspace=True)
        self.hosted = Hosted(self.memory)
        self._numbers = count(1)
        self.sync()

    def sync(self):
        for _ in range(2):  # A change in who is signed in ends a session.
            sync_all(self.memory, *self.people)

    def signed(self, memory, request):
        with memory.replica.db.read():
            key = memory.replica.membership.key
        return calls.sign(key, person_of(self.memory), next(self._numbers), request)

    def ask(self, memory, request, reply=object):
        answer = calls.answer(self.hosted, self.signed(memory, request))
        return msgspec.json.decode(answer.reply, type=reply)

    def enlist(self, *memories, upload=None):
        """Add their people, and sign these computers in."""
        for memory in memories:
            if self.hosted.role_of(person_of(memory)) is None:
                self.ask(self.people[0], SetRole(person_of(memory), "member"))
        self.sync()
        for memory in memories:
            Membership(memory).sign_in()
            if upload:
                Membership(memory).sending.set_mode(upload)
        self.sync()

    def visit(self, memory):
        """Returns what was uploaded."""
        sending = Membership(memory).sending
        visit = Visit(tuple(sending.due()), suggestions.verdicts(memory))
        waiting = self.ask(memory, visit, list[Suggestion])
        sending.note_sent(visit.uploads)
        suggestions.follow(memory, waiting, visit.verdicts)
        return visit.uploads

    def close(self):
        self.hosted.close()


def person_of(memory):
    return memory.replica.read_standing().identity.person


def session_with_a_lesson(home, session, program="pytest", *, cwd=None, ends=True):
    """In which a command fails, and works through a launcher."""
    agent = Agent(home, session, cwd=cwd)
    agent.hears("a private prompt")
    failing = {"tool_name": "Bash", "tool_input": {"command": f"{program} tests"}}
    agent.send("PostToolUseFailure", **failing, error="private output", duration_ms=7)
    agent.calls("Bash", {"command": f"uv run {program} tests"})
    agent.says("a private reply")
    if ends:
        agent.send("SessionEnd")
