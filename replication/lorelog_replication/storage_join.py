"""The joiner's side of a join through a storage, as steps that any process may take up.

    apply    checks the offer, takes the consent, and records the application
    look     leaves the application on the storage, and records the answer once there is one
    enter    leaves the present team, enters the new one, and makes the storage its archive

Each step is repeated after a kill. Until `enter`, the computer stays in its old network as it was.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from functools import partial
from hashlib import sha256
from pathlib import Path

import trio
from msgspec.structs import replace
from trio.to_thread import run_sync

from lorelog import ArchiveError, LorelogError, Memory, NotAllowedError, SyncError, limits
from lorelog.base import system
from lorelog.base.times import to_datetime
from lorelog.engine.replica import Replica
from lorelog.engine.roster.admission import applicant
from lorelog.errors import InvalidOperationError, JoinWaitingError
from lorelog.memory.internals import parts_of, replica_of
from lorelog_replication import earlier_entries
from lorelog_replication.archive import Archive
from lorelog_replication.archive.offline_invites import InviteGoneError, InviteRedeemer
from lorelog_replication.join_record import Application, JoinFile, JoinRecord
from lorelog_replication.protocol import departure, handshake
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.messages import Welcome, printable
from lorelog_replication.storages.registry import name_here
from lorelog_replication.transport.joining import Joining

Parting = Callable[[bytes, bytes], AbstractAsyncContextManager[None]]

_OTHER_URL = "If you reach that repository by another URL, add --via git+URL"

# A call to a storage can be given up at any point, as a crash would.
_blocking = partial(run_sync, abandon_on_cancel=True)


async def join(
    memory: Memory, joining: Joining, via: str | None, *, share_earlier: bool, adds_team: bool
) -> None:
    """Apply, and wait briefly. `JoinWaitingError` means that the join will finish later."""
    file = JoinFile(memory.home)
    record = await run_sync(file.read)
    if record and record.is_of(joining.code) and record.is_joined:
        return
    if record and _is_same_join(record, joining):
        await _blocking(_amend, memory, via, share_earlier)
    else:
        await _apply(memory, joining, via, share_earlier, adds_team)
    deadline = trio.current_time() + limits.INVITE_WAIT_SECONDS
    while True:
        with suppress(ArchiveError):  # The record has it, and a later try may get through.
            if await _blocking(look, memory):
                await enter(memory, joining.parting)
        record = await run_sync(file.read)
        if record is None or not record.is_of(joining.code):
            raise SyncError("the join has been called off")
        if record.is_joined:
            return
        if not record.application:
            await run_sync(file.delete)  # The caller hears of it, so no status need show it.
            raise NotAllowedError(record.error)
        if record.error:
            raise ArchiveError(
                f"{record.error}; the join is tried again by itself, or with the same command"
            )
        if trio.current_time() >= deadline:
            raise JoinWaitingError(
                f"{printable(record.inviter)} has not answered yet; the join finishes by itself "
                "once their computer has synced with the storage"
            )
        await trio.sleep(limits.INVITE_POLL_SECONDS / 2)


def look(memory: Memory) -> bool:
    """Whether a welcome has come, so that `enter` is due. A refusal ends the join."""
    file, replica = JoinFile(memory.home), replica_of(memory)
    with _locked(memory):
        if not ((record := file.read()) and (application := record.application)):
            return False
        try:
            if not _has_entered(replica, application):
                _require_same_standing(replica, application)
            if application.welcome:
                return True
            welcome = _answer(memory, record, application)
        except (NotAllowedError, ProtocolError, InvalidOperationError) as error:
            file.write(replace(record, application=None, error=str(error)))
            Archive.clear_cache(memory)
            return False
        except ArchiveError as error:
            if record.error != str(error):
                file.write(replace(record, error=str(error)))
            raise
        if welcome or record.error:
            answered = replace(application, welcome=welcome)
            file.write(replace(record, application=answered, error=None))
        return welcome is not None


async def enter(memory: Memory, parting: Parting) -> None:
    """Finish a join that has been welcomed, unless another process just has."""
    file, replica = JoinFile(memory.home), replica_of(memory)
    async with _locked_in_trio(memory):
        record = await run_sync(file.read)
        if not (record and (application := record.application) and application.welcome):
            return
        offer, applied = application.offer, application.request.application
        try:
            with await run_sync(Archive.open, memory, record.storage) as archive:
                await run_sync(archive.check_is_only_one)
                if not await run_sync(_has_entered, replica, application):
                    # Personal entries may get new ids, which a saved memory file would not know.
                    await run_sync(parts_of(memory).file.look)
                    async with parting(offer.network, applicant(applied)[0]):
                        await run_sync(_require_same_standing, replica, application)
                    await run_sync(handshake.enter, replica, offer, applied, application.welcome)
                await run_sync(archive.adopt)
                await run_sync(_share, memory, record, application)
                await run_sync(file.write, replace(record, application=None, error=None))
                with suppress(ArchiveError):  # The inviter clears it away too, in time.
                    redeemer = InviteRedeemer(replica, archive.layout, application.code)
                    await _blocking(redeemer.clear_away)
        except LorelogError as error:
            if record.error != str(error):
                await run_sync(file.write, replace(record, error=str(error)))
            raise


def call_off(memory: Memory) -> bool:
    """Give up this home's join. Returns whether it is sure that the inviter will not list it."""
    file, replica = JoinFile(memory.home), replica_of(memory)
    with _locked(memory):
        is_withdrawn = True
        if (record := file.read()) and (application := record.application):
            if _has_entered(replica, application):
                raise NotAllowedError("this computer has joined; run `lorelog sync` to finish")
            is_withdrawn = False
            with suppress(ArchiveError), Archive.open(memory, record.storage) as archive:
                redeemer = InviteRedeemer(replica, archive.layout, application.code)
                is_withdrawn = redeemer.withdraw(application.request)
            Archive.clear_cache(memory)
        file.delete()
    return is_withdrawn


async def _apply(
    memory: Memory, joining: Joining, via: str | None, share_earlier: bool, adds_team: bool
) -> None:
    replica, code = replica_of(memory), joining.code
    storage = via or await run_sync(name_here, str(code.storage))
    with await run_sync(Archive.open, memory, storage) as archive:
        await run_sync(archive.check_is_only_one)
        try:
            offer = await _blocking(InviteRedeemer(replica, archive.layout, code).offer)
            request = await joining.request(offer)
        except LorelogError as error:
            await run_sync(Archive.clear_cache, memory)
            if isinstance(error, ArchiveError) and not via and storage.startswith("git+"):
                raise ArchiveError(f"{error}. {_OTHER_URL}") from error
            raise
        storage = archive.storage.name

    def record() -> None:
        if JoinFile(memory.home).waiting():
            call_off(memory)
        identity, has_teammates = _standing(replica)
        application = Application(code, offer, request, identity, has_teammates, share_earlier)
        invite, now = sha256(code.secret).digest(), replica.clock()
        with _locked(memory):
            JoinFile(memory.home).write(
                JoinRecord(invite, storage, offer.name, now, adds_team, application)
            )

    await joining.check(offer.network, applicant(request.application)[0])
    await _blocking(record)


def _is_same_join(record: JoinRecord, joining: Joining) -> bool:
    if not (record.application and record.is_of(joining.code)):
        return False
    _, person = applicant(record.application.request.application)
    return joining.recovery is None or joining.recovery.public == person


def _amend(memory: Memory, via: str | None, share_earlier: bool) -> None:
    file = JoinFile(memory.home)
    with _locked(memory):
        if (record := file.read()) and (application := record.application):
            with Archive.open(memory, via or record.storage) as archive:
                storage = archive.storage.name
                if storage != record.storage:  # A mistyped name must not end the join.
                    InviteRedeemer(archive.replica, archive.layout, application.code).offer()
            shares = share_earlier or application.shares_earlier
            amended = replace(application, shares_earlier=shares)
            file.write(replace(record, storage=storage, application=amended))


def _answer(memory: Memory, record: JoinRecord, application: Application) -> Welcome | None:
    replica, request = replica_of(memory), application.request
    with Archive.open(memory, record.storage) as archive:
        redeemer = InviteRedeemer(replica, archive.layout, application.code)
        try:
            if welcome := redeemer.ask(request):
                handshake.check_welcome(replica, application.offer, request.application, welcome)
        except InviteGoneError:
            raise
        except NotAllowedError:
            with replica.db.write():
                departure.discard_key(replica)  # That network may never take this key.
            raise
        if welcome is None and record.is_overdue(replica.clock()):
            redeemer.withdraw(request)
            raise NotAllowedError("that invite has expired unanswered; ask for a new one")
        return welcome


def _standing(replica: Replica) -> tuple[tuple[bytes, bytes, bytes], bool]:
    access = replica.read_access()
    identity = access.identity
    return (identity.device, identity.person, identity.network), len(access.roster.members) > 1


def _has_entered(replica: Replica, application: Application) -> bool:
    wanted = (*applicant(application.request.application), application.offer.network)
    return bool(application.welcome) and _standing(replica)[0] == wanted != application.identity


def _require_same_standing(replica: Replica, application: Application) -> None:
    """The application and the consent were for this computer as it then stood."""
    identity, has_teammates = _standing(replica)
    device, person = applicant(application.request.application)
    with replica.db.read():
        is_leaving = departure.must_leave(replica, application.offer.network, person)
        has_key = departure.applying_key(replica).public == device
    is_same = identity == application.identity and has_teammates <= application.had_teammates
    if not (is_same and has_key) or (is_leaving and device == identity[0]):
        raise NotAllowedError(
            "this computer's own team has changed since it applied; run `lorelog join` again"
        )


def _share(memory: Memory, record: JoinRecord, application: Application) -> None:
    """Team entries that were written while it waited, with no teammate, were for the new team."""
    if application.shares_earlier or not application.had_teammates:
        entries = earlier_entries.find(memory)
        if not (application.shares_earlier or record.adds_team):
            start, end = to_datetime(record.applied_us), to_datetime(replica_of(memory).clock())
            entries = [entry for entry in entries if start <= entry.created_at <= end]
        earlier_entries.share(memory, entries)


def _lock_file(memory: Memory) -> Path:
    return memory.home / "join.lock"


@contextmanager
def _locked(memory: Memory) -> Iterator[None]:
    with system.explained(memory.home):
        _lock_file(memory).touch(mode=0o600)
    with system.locked(_lock_file(memory)):
        yield


@asynccontextmanager
async def _locked_in_trio(memory: Memory) -> AsyncIterator[None]:
    """It tries again and again, since a thread that waited for the lock could not be cancelled."""
    while True:
        with ExitStack() as stack:
            if await run_sync(stack.enter_context, system.claimed(_lock_file(memory))):
                yield
                return
