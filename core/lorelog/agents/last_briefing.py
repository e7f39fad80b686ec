"""The block that the last session got, made again from its ids. Its text is never stored."""

from dataclasses import dataclass
from datetime import datetime

from lorelog.agents import instruction_block
from lorelog.agents.briefing import Briefing, render, with_files
from lorelog.base.times import to_datetime
from lorelog.entries import versions
from lorelog.entries.briefing_query import Fact
from lorelog.entries.reader import Reader, other_people
from lorelog.entries.store import EntryStore
from lorelog.sessions.records import Delivery
from lorelog.sessions.sessions import Sessions


@dataclass(frozen=True)
class LastBriefing:
    agent: str
    session: str
    repo: str | None
    at: datetime
    block: str
    later: list[Delivery]  # what the session has been given since


def last_briefing(
    stores: list[EntryStore], namespace: str | None, sessions: Sessions
) -> LastBriefing | None:
    """`stores` are those of all teams, the first home's first."""
    start = sessions.last_start()
    if start is None:
        return None

    def fact(id: str, changed_us: int) -> Fact:
        for store in stores:
            with store.reading():
                if found := _as_it_was(store, namespace, id, changed_us, start.at_us):
                    return found
        return Fact._make([id] + [None] * (len(Fact._fields) - 1))

    facts = [
        instruction_block.as_it_was(str(stores[0].home.folder), start.cwd, *listed) or fact(*listed)
        for listed in start.briefing or ()
    ]
    facts = [with_files(one, start.cwd) if isinstance(one, Fact) else one for one in facts]
    block = render(Briefing(facts, start.left_out, *start.waiting), start.repo, start.at_us)
    at = to_datetime(start.at_us)
    later = [one for one in sessions.deliveries(start.session) if one.at > at]
    return LastBriefing(start.agent, start.session, start.repo, at, block, later)


def _as_it_was(
    store: EntryStore, namespace: str | None, id: str, changed_us: int, given_us: int
) -> Fact | None:
    row, reader = store.entries.with_id(bytes.fromhex(id)), Reader(store, namespace)
    if row is None or namespace not in (None, row.namespace):
        return None
    access, editors, agent = store.access(), row.editor_list(), row.last_agent
    author, _ = access.display_names(row.device)
    revisions = reader.revisions(row) if row.changed_us != changed_us else []
    if then := versions.current([r for r in revisions if r.edit.edited_us <= changed_us]):
        editors, agent = list(then.editors), then.last_agent
    names = "\n".join(other_people(editors, author, access))
    objections, given_at = reader.entries_apart([row])[0].retirements, to_datetime(given_us)
    fact = Fact(
        id,
        row.content_key,
        row.scope,
        author,
        changed_us,
        row.pinned,
        row.contested,
        row.text,
        names,
        by_agent=agent is not None,
        confirmed=row.confirmed_us is not None and row.confirmed_us <= given_us,
        is_local=row.repo is not None,
        metadata=row.metadata,
        files=None,
        disputes=[(one.reason, one.proposed_text) for one in objections if one.at <= given_at],
    )
    for revision in revisions:
        if revision.edit.edited_us == changed_us:
            was = revision.content
            return fact._replace(text=was.text, pinned=was.pinned, contested=False)
    return fact
