"""A workspace in its own home. Any process there may open one; threads may share it."""

import threading
from pathlib import Path
from typing import Self

from lorelog.drafts.table import DraftTable
from lorelog.engine.log.wiping import wipe
from lorelog.engine.roster.access import WORKSPACE
from lorelog.engine.roster.events import Role, SetWorkspaceRole, WipeWorkspace
from lorelog.engine.roster.workspace_members import Workspace
from lorelog.engine.store.database import Database
from lorelog.errors import NotAllowedError
from lorelog.memory.internals import parts_of, store_of
from lorelog.memory.memory import Memory
from lorelog.sessions.recorder import Recorder
from lorelog.workspace import account_table, tokens, turn_table
from lorelog.workspace.account_table import AccountTable
from lorelog.workspace.accounts import Account
from lorelog.workspace.rooms import Rooms
from lorelog.workspace.tokens import Token, Tokens
from lorelog.workspace.turn_table import TurnTable

_SCHEMA = account_table.SCHEMA + tokens.SCHEMA + turn_table.SCHEMA
_WIPES = "wipes"


def open_database(path: Path, in_memory: bool = False) -> Database:
    return Database(path, _SCHEMA, lambda: None, [""], in_memory=in_memory)


class WorkspaceHost:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._store = store_of(memory)
        self.workspace()
        self.db = open_database(memory.home / "workspace.db")
        self.tokens = Tokens(self.db)
        self.rooms = Rooms(self._store, self.db)
        self._accounts = AccountTable(self.db)
        self._turns = TurnTable(self.db)
        self.lock = threading.RLock()  # so that nothing is stored for someone while they leave

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def workspace(self) -> Workspace:
        """As the roster has it now."""
        access = self._store.replica.read_access()
        if not (access.roster.workspace and access.is_workspace(access.identity.device)):
            raise NotAllowedError(
                "this home is not a workspace; in an empty home, join with a code from "
                "`lorelog invite --workspace`"
            )
        return access.roster.workspace

    def role_of(self, person: bytes) -> Role | None:
        """Whoever works in the workspace's own home is an admin."""
        workspace = self.workspace()
        return "admin" if person == workspace.key else workspace.roles.get(person)

    def count_entries(self) -> int:
        with self._store.db.read():
            return self._store.entries.count()

    def count_connected(self) -> int:
        with self._store.db.read():
            return len(self._store.replica.peers.connected())

    def account(self, person: bytes) -> Account:
        return Account(self.memory, self.db, person)

    def token(self, secret: str) -> Token | None:
        """None for one that is wrong or revoked, or whose issuer could not issue it now."""
        token = self.tokens.with_secret(secret)
        return token if token and self._is_valid(token) else None

    def set_role(self, person: bytes, role: Role | None) -> None:
        with self._store.writing():
            roster = self._store.access().roster
            if person == self.workspace().key:
                raise NotAllowedError(
                    "that is the workspace itself; name a person from `lorelog members`"
                )
            if role and all(p.key != person for p in roster.members):
                raise NotAllowedError(
                    "only a person in the network can be added; invite them first"
                )
            if role != self.workspace().roles.get(person):
                self._store.replica.membership.sign(SetWorkspaceRole(person, role))
        self.run_pending()

    def take_number(self, device: bytes, number: int) -> int | None:
        """Use up a call's number. Returns the device's last one instead if it is not above that."""
        with self.db.write():
            if number <= (last := self._accounts.last_call(device)):
                return last
            self._accounts.set_last_call(device, number)
        return None

    def run_pending(self) -> None:
        """Delete what belonged to those who have left, and the uploads that have expired."""
        with self.lock:
            self.tokens.revoke([token for token in self.tokens.all() if not self._is_valid(token)])
            with self.db.read():
                people = {*self._accounts.people(), *self._turns.owners()}
            for person in people:
                if self.role_of(person) is None:
                    self.account(person).close()
            self._expire_uploads()

    def wipe(self) -> None:
        """Delete all memory, waiting turns, uploads and drafts here. Members keep their copies."""
        store, local = self._store, parts_of(self.memory).local
        with self.lock:
            with self.db.write():  # first, so that another process draws nothing more from them
                self._turns.settle_all()
                self.db.set_meta(_WIPES, self.count_wipes() + 1)
            with self.memory.transaction():
                for scope in store.access().entry_scopes:
                    wipe(store.db, store.replica.ledger, scope)
                logs = store.replica.runs.tips_in(store.access().scopes[WORKSPACE])
                store.replica.membership.sign(WipeWorkspace(sum(logs.values(), ())), WORKSPACE)
                store.projection.reset()
            with local.db.write():
                for session in local.sessions.sessions():
                    local.sessions.delete(session.id)
                DraftTable(local.db).clear()
            self.memory.rebuild()  # last, since a damaged log stops it

    def count_wipes(self) -> int:
        """How a back end learns of one, whichever process made it and however long ago."""
        with self.db.read():
            return self.db.get_meta(_WIPES) or 0

    def _is_valid(self, token: Token) -> bool:
        if not self._store.replica.read_access().roster.is_active(bytes.fromhex(token.device)):
            return False  # Whoever has a lost computer may have made it.
        role = self.role_of(bytes.fromhex(token.issuer))
        return role == "admin" or (role is not None and token.is_personal)

    def _expire_uploads(self) -> None:
        local, days = parts_of(self.memory).local, self._store.settings.read().workspace_retention
        if days and local.is_in_use:
            with Recorder(self._store, local).reading():
                old = local.sessions.older_than(days)
            if old:
                self.memory.sessions.forget(*old)
