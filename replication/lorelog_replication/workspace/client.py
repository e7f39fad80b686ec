"""A member's calls to the workspace. In the workspace's own home they need no connection."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

import msgspec
import trio
from trio.to_thread import run_sync

from lorelog import LorelogError, Memory, NotAllowedError, SyncError, limits
from lorelog.base.encoding import prepared
from lorelog.engine.roster.access import WORKSPACE
from lorelog.memory.internals import replica_of
from lorelog.workspace import suggestions
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.membership import WorkspaceMembership, workspace_in
from lorelog.workspace.request_handler import RequestHandler
from lorelog.workspace.requests import Request, Suggestion, Visit
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.messages import Message, Stale, WorkspaceAnswer
from lorelog_replication.transport.dialler import PeerRefusedError, ask_first
from lorelog_replication.transport.sync_round import PeerResult, SyncReport
from lorelog_replication.workspace import calls

logger = logging.getLogger("lorelog.sync")

_NONSENSE = "the workspace's answer makes no sense; upgrade Lorelog here and there"


class WorkspaceClient:
    def __init__(self, memory: Memory, sync: Callable[[], Awaitable[SyncReport]]) -> None:
        self._memory = memory
        self._replica = replica_of(memory)
        self._sync = sync
        self.membership = WorkspaceMembership(memory)

    async def sync(self) -> bool:
        """Returns whether the workspace was reached. In its own home there is no need."""
        access = await run_sync(self._replica.read_access)
        if access.is_workspace(access.identity.device):
            return True
        for _ in range(2):  # The first may only bring news of where it is.
            if await self._own_results(await self._sync()):
                return True
        return False

    async def login(self) -> bool:
        """Sign this computer in and bring down the entries. False if that must wait for a sync."""
        is_reached = await self.sync()
        try:
            await run_sync(self.membership.sign_in)
        except NotAllowedError:
            if is_reached:
                raise
            raise SyncError(
                "the workspace cannot be reached, and you were not a member when last heard; "
                "find it with `lorelog sync HOST:PORT`, and try again"
            ) from None
        return await self.sync()

    async def logout(self) -> None:
        await run_sync(self.membership.sign_out)
        await self.sync()

    async def after(self, report: SyncReport) -> SyncReport:
        """A workspace that has just synced with us is visited too. A failure goes in the report."""
        reached = await self._own_results(report)
        try:
            if reached:
                await self.visit()
        except SyncError as error:
            peers = (replace(p, error=str(error)) if p in reached else p for p in report.peers)
            return SyncReport(list(peers))
        return report

    async def call[T](self, request: Request, reply: type[T]) -> T:
        access = await run_sync(self._replica.read_access)
        is_here = access.is_workspace(access.identity.device)
        data = await (run_sync(self._answer_here, request) if is_here else self._send(request))
        try:
            return msgspec.json.decode(data, type=prepared(reply))
        except msgspec.DecodeError:
            raise ProtocolError(_NONSENSE) from None

    async def visit(self, *, unless_empty_handed: bool = False) -> None:
        """Hand over uploads and verdicts, and fetch drafts, if this computer is signed in."""
        uploads, access = self.membership.uploads, await run_sync(self._replica.read_access)
        is_removed = await run_sync(self._memory.network.is_removed)
        if is_removed or access.is_workspace(access.identity.device):
            return
        if WORKSPACE not in access.scopes:
            await run_sync(suggestions.follow, self._memory, (), ())
            return
        while True:
            due = tuple(await run_sync(uploads.due))
            visit = Visit(due, await run_sync(suggestions.verdicts, self._memory))
            if unless_empty_handed and not (visit.uploads or visit.verdicts):
                return
            waiting = await self.call(visit, list[Suggestion])
            if due:
                await run_sync(uploads.note_sent, due)
            await run_sync(suggestions.follow, self._memory, waiting, visit.verdicts)
            unless_empty_handed = True

    async def keep_visiting(self) -> None:
        visited_at = float("-inf")
        while True:
            await trio.sleep(limits.VISIT_SECONDS)
            is_recent = trio.current_time() - visited_at < limits.EMPTY_VISIT_SECONDS
            visited_at = visited_at if is_recent else trio.current_time()
            try:
                await self.visit(unless_empty_handed=is_recent)
            except LorelogError as error:
                logger.warning("cannot visit the workspace: %s", error)

    async def _own_results(self, report: SyncReport) -> list[PeerResult]:
        access = await run_sync(self._replica.read_access)
        roster = access.roster
        names = {roster.handles[key] for key in roster.devices if access.is_workspace(key)}
        return [peer for peer in report.reached if peer.device in names]

    def _answer_here(self, request: Request) -> bytes:
        with WorkspaceHost(self._memory) as workspace_host:
            handler = RequestHandler(workspace_host, self._replica.read_access().identity.device)
            return msgspec.json.encode(handler.answer(request))

    async def _send(self, request: Request) -> bytes:
        number = self._replica.clock()
        for _ in range(limits.MAX_CALL_ATTEMPTS):
            match await self._ask(number, request):
                case WorkspaceAnswer(reply):
                    return reply
                case Stale(last):  # Our clock is behind, or another of our processes was quicker.
                    number = max(last + 1, self._replica.clock())
        raise ProtocolError(_NONSENSE)

    async def _ask(self, number: int, request: Request) -> Message:
        def prepare() -> tuple[Message, list[str], set[bytes]]:
            with self._replica.db.read():
                self._replica.membership.require_active()
                access, known = self._replica.access(), self._replica.peers.addresses()
                workspace, key = workspace_in(access).key, self._replica.membership.key
            devices = [device for device in access.roster.active if device.person == workspace]
            addresses = [address for device in devices for address in known.get(device.key, ())]
            certificates = {device.certificate for device in devices}
            return calls.sign(key, workspace, number, request), addresses, certificates

        call, addresses, certificates = await run_sync(prepare)
        try:
            return await ask_first(addresses, call, certificates.__contains__)
        except PeerRefusedError:
            raise
        except SyncError as error:
            raise SyncError(
                f"cannot reach the workspace ({error}); check that `lorelog workspace serve` runs "
                "there, or find it with `lorelog sync HOST:PORT`"
            ) from None
