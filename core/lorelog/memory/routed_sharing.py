"""Sharing on a computer that is in several teams.

A second team gets a copy in its own home, and the personal original is retired in favour of that.
"""

from collections.abc import Sequence

from lorelog.engine.roster.access import ME
from lorelog.entries.entry import Entry
from lorelog.entries.lifecycle import Retire
from lorelog.entries.retiring import SHARED_WITH_ANOTHER_TEAM
from lorelog.entries.row import Row
from lorelog.memory.one_home import OneHome
from lorelog.memory.routing import Routing


def share(routing: Routing, ids: Sequence[str]) -> list[Entry]:
    """Each personal entry goes to its team. All of them do, or none if one is refused."""
    held = [routing.holder(id) for id in ids]
    moves: dict[tuple[OneHome, OneHome], list[Row]] = {}
    for side, row in held:
        row = _as_written(side, row) if row.scope == ME else row
        team = routing.team_for(row.repo) if row.scope == ME else routing.name
        moves.setdefault((side, routing.side(team)), []).append(row)
    for (_, to), rows in moves.items():
        personal = (row for row in rows if row.scope == ME)
        to.repos.here()  # A change of its remote may bring entries under a mark.
        to.repos.require_sharing([(row.repo, row.session) for row in personal], new_text=False)
    shared: dict[bytes, Entry] = {}
    for (side, to), rows in moves.items():
        whole_ids = (row.id.hex() for row in rows)
        entries = to.share(*whole_ids) if to is side else _hand_over(rows, side, to)
        shared |= zip((row.id for row in rows), entries, strict=True)
    return [shared[row.id] for _, row in held]


def _as_written(own: OneHome, row: Row) -> Row:
    """With a name for its repository that no alias from the first team has put in another team."""
    with own._reading():
        written = own._reader.current(row).content.repo
    if not (row.repo and written):
        return row
    now = own.repos.own_name(row.repo)
    return row._replace(
        repo=now if own.repos.team_of(now) == own.repos.team_of(written) else written
    )


def _hand_over(rows: list[Row], own: OneHome, team: OneHome) -> list[Entry]:
    """The copies are stored before the originals are retired, so a crash loses nothing."""
    distinct = {row.content_key: row for row in rows}
    with own._reading():
        pooled = own._writer.to_share(distinct.values())
    pooled = [
        new._replace(repo=old.repo) for new, old in zip(pooled, distinct.values(), strict=True)
    ]
    with team.transaction():
        ids = [ref.id for ref in team._writer.write_copies(pooled)]
        copies = dict(zip(distinct, team._entries_now(ids), strict=True))
    with own.transaction():
        body = Retire(own._store.clock(), reason=SHARED_WITH_ANOTHER_TEAM)
        for row, id in zip(distinct.values(), ids, strict=True):
            own._retiring.retire_for(id, [row], body)
    return [copies[row.content_key] for row in rows]
