"""The MemWal engine: what it is sent, and how far that has come."""

from typing import TYPE_CHECKING

from lorelog.base.times import to_datetime
from lorelog_cli.display.text import counted, fields, local_time

if TYPE_CHECKING:
    from lorelog_replication.outside.consent import MirrorConsent
    from lorelog_replication.outside.engine import Engine
    from lorelog_replication.outside.memwal import MemWalRestored
    from lorelog_replication.outside.mirror import MirrorStatus

OFF = "The engine is local: nothing goes to MemWal."
TURNED_OFF = (
    "MemWal is off. What it was sent stays there; "
    "`lorelog engine off --clear-index` makes it unsearchable."
)


def turned_on(engine: Engine) -> str:
    more = (
        "" if engine.consent.personal else " Personal ones need `lorelog engine on --include-me`."
    )
    return f"{engine.disclosure}\nIt is sent {_chosen(engine.consent)}.{more}"


def status(engine: Engine, state: MirrorStatus, pin: str | None) -> str:
    return fields(
        [
            ("relayer", engine.account.url),
            ("account", engine.account.id),
            ("namespace", engine.account.namespace),
            ("sends", _chosen(engine.consent)),
            ("mirrored", counted(state.mirrored, "entry")),
            ("pending", state.pending and counted(state.pending, "entry")),
            ("lingering", state.lingering and f"old text of {counted(state.lingering, 'entry')}"),
            ("failure", state.failure),
            ("pin", pin and f"{pin}; see `lorelog archive status`"),
        ]
    )


def restored(done: MemWalRestored) -> str:
    text = f"Indexed {counted(done.restored, 'blob')} again; {done.skipped:,} needed nothing."
    text += f" {done.failed:,} failed." * bool(done.failed)
    return text + " There may be more; run it again." * done.truncated


def clearing(namespace: str) -> str:
    return (
        f"MemWal is off. Clearing its index hides all of the namespace {namespace} from every "
        "client of the account, including what other computers and programs stored."
    )


def cleared(count: int) -> str:
    return (
        f"MemWal no longer finds {counted(count, 'text')}. The encrypted blobs stay on Walrus, "
        "and any client of the account can index them again, as `lorelog engine restore` does."
    )


def remaining(count: int) -> str:
    return (
        f"MemWal cannot delete: the text of {counted(count, 'entry')} may remain there, for its "
        "relayer and the account's other clients to read. Lorelog will not show it again. "
        "`lorelog engine off --clear-index` makes the whole namespace unsearchable."
    )


def _chosen(consent: MirrorConsent) -> str:
    team = "everyone's team entries" if consent.teammates else "your team entries"
    since = f"created since {local_time(to_datetime(consent.since_us))}"
    personal = " and your personal ones" * consent.personal
    return f"{team}{personal}, {since if consent.since_us else 'of any age'}"
