"""What `local.db` holds, and how to tell after damage which of it can still be read."""

from lorelog.base.checksum import is_unchanged
from lorelog.base.home import Home
from lorelog.drafts.table import DraftTable
from lorelog.engine.store.database import Database
from lorelog.engine.store.salvage import Values
from lorelog.engine.store.side_database import SideDatabase, TableGroup, note_repairs
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable
from lorelog.errors import DamagedError
from lorelog.memory import local_schema
from lorelog.search import audit
from lorelog.search.index import SearchIndex
from lorelog.sessions.table import SessionTable
from lorelog.sessions.turns import runs_of_turns
from lorelog.sessions.waiting import WaitingTable


def sessions_database(home: Home) -> SideDatabase:
    return SideDatabase(
        home.local_database,
        local_schema.open_database,
        [
            TableGroup("drafts", ["drafts"], _read_drafts),
            TableGroup("decisions on earlier drafts", ["dismissals", "verdicts", "grounds"]),
            TableGroup(
                "captured sessions", ["sessions", "session_repos", "events"], _read_sessions
            ),
            TableGroup("captured prompts and replies", ["entries"], _read_turns, _is_sound_turn),
            TableGroup("counts of the entries given to agents", ["given"]),
            TableGroup("lists of what each session was given", ["deliveries"]),
            TableGroup("ages of captured sessions", ["elapsed"]),
            TableGroup("prompts that waited for extraction", ["waiting"], _read_waiting),
        ],
    )


def mend_local(home: Home) -> bool:
    """For a forget that has met damage. Returns whether there was any."""
    if outcome := sessions_database(home).mend():
        note_repairs(home, [*outcome[0], *outcome[1]])
    return bool(outcome)


def _read_drafts(db: Database) -> None:
    for draft in DraftTable(db).all():
        list(draft.texts())


def _read_sessions(db: Database) -> None:
    table = SessionTable(db)
    for session in table.sessions():
        table.events(session.id)
    table.runs.check()


def _read_turns(db: Database) -> None:
    if EntryTable(db, SearchIndex(db)).has_damaged_rows() or any(audit.audit(db)):
        raise DamagedError(f"{db.path} holds a damaged text")
    runs_of_turns(db).check()


def _is_sound_turn(row: Values) -> bool:
    """One that the first version wrote has no checksum."""
    return len(row) <= len(Row._fields) or is_unchanged(row)


def _read_waiting(db: Database) -> None:
    table = WaitingTable(db)
    for turn in (*table.requests(), *table.for_extractor()):
        list(turn.asked)
