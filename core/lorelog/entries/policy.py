"""Which secret rules apply to a body.

Rules that came after the first release apply only to what is being written. An arriving body was
stored by its author, perhaps before they existed, so refusing it would lose it at a restore.
"""

from lorelog.engine.log.ledger import too_large
from lorelog.engine.log.operation import Kind
from lorelog.engine.log.run import Run
from lorelog.entries.content import Content, Edit, EntryKind, parse_metadata, read_body
from lorelog.entries.lifecycle import Retire
from lorelog.secrets import RULES_VERSION, find_secret, find_secret_in

_BODIES_PER_LOOK = 32  # Starting the screen costs more than running it over one body.


class SecretPolicy:
    """Keeps no arriving body that is too large, or that every release would have refused."""

    version = RULES_VERSION

    def refusals(self, run: Run) -> dict[int, str]:
        large = too_large(run)
        return large | secrets_in(run.without_bodies(large) if large else run, stored=True)


def secrets_in(run: Run, *, stored: bool) -> dict[int, str]:
    """The name of a rule for each body that breaks one, by its index."""
    from lorelog.secrets.screen import may_hold_secret  # not needed for local writes

    if not may_hold_secret(run.packed, stored=stored):
        return {}
    kinds, _, bodies, _ = run.columns
    found = {}
    for start in range(0, len(bodies), _BODIES_PER_LOOK):
        some = bodies[start : start + _BODIES_PER_LOOK]
        if may_hold_secret(b"".join(some), stored=stored):
            for index, body in enumerate(some, start):
                is_suspect = may_hold_secret(body, stored=stored)
                if is_suspect and (rule := _secret_in(kinds[index], run.payload(index), stored)):
                    found[index] = rule
    return found


def secret_added(before: Content, after: Content) -> str | None:
    """Today's rules judge only what an edit changes, so that any stored entry can be tagged."""
    old = parse_metadata(before.metadata)
    added = (
        after.text if after.text != before.text else None,
        [tag for tag in after.tags if tag not in before.tags],
        {key: v for key, v in parse_metadata(after.metadata).items() if old.get(key) != v},
        after.repo if after.repo != before.repo else None,
    )
    return find_secret_in(added)


def _secret_in(kind: int, payload: bytes, stored: bool) -> str | None:
    if kind == Kind.GOVERN:
        return None
    if kind == EntryKind.RETIRE and (one := read_body(payload, Retire)):
        return find_secret_in((one.reason, one.agent, one.session), stored=stored)
    known = read_body(payload, Edit) if kind == EntryKind.EDIT else read_body(payload, Content)
    if known:
        return known.secret(stored=stored)
    return find_secret(payload.decode(errors="replace"), stored=stored)
