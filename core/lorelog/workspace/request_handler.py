"""Answering a member's request: who may ask for what. The caller has proved which device asks."""

from lorelog.base.prefixes import only_match
from lorelog.errors import NotAllowedError, SecretError
from lorelog.memory.internals import store_of
from lorelog.secrets import find_secret
from lorelog.workspace import requests
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.tokens import Token


class RequestHandler:
    """For one device. A reply is whatever JSON can hold."""

    def __init__(self, workspace_host: WorkspaceHost, device: bytes) -> None:
        self._workspace_host = workspace_host
        self._device = device
        self._access = store_of(workspace_host.memory).replica.read_access()
        if not self._access.roster.is_active(device):
            raise NotAllowedError("this computer is not in the workspace's network")
        self._person = self._access.roster.devices[device].person
        self._account = workspace_host.account(self._person)

    def answer(self, request: requests.Request) -> object:
        with self._workspace_host.lock:
            return self._answer(request)

    def _answer(self, request: requests.Request) -> object:
        workspace_host, account = self._workspace_host, self._account
        match request:
            case requests.Visit(uploads, verdicts):
                self._require_signed_in()
                account.take(self._device, uploads)
                account.decide(verdicts)
                account.evaluate()
                return account.suggestions()
            case requests.ListPart(start):
                self._require_signed_in()
                return [entry.to_json() for entry in account.part(start)]
            case requests.ForgetInPart(id):
                self._require_signed_in()
                return account.forget_in_part(id).id
            case requests.SetRole(person, role):
                self._require_admin(unless=role is None and person == self._person)
                workspace_host.set_role(person, role)
            case requests.DeleteAccount(person):
                self._require_admin(unless=person == self._person)
                workspace_host.set_role(person, None)
                workspace_host.account(person).close(with_shared_lessons=True)
            case requests.IssueToken(name, is_personal):
                return self._issue(name, is_personal)
            case requests.ListTokens():
                return self._tokens()
            case requests.RevokeToken(id):
                found = [token for token in self._tokens() if token.id.startswith(id.lower())]
                if_none = "no token of yours has that id; see `lorelog workspace token list`"
                token = only_match(found, "token", id, if_none=if_none)
                workspace_host.tokens.revoke([token])
                return token
            case requests.Wipe():
                self._require_admin()
                workspace_host.wipe()
        return None

    def _issue(self, name: str, is_personal: bool) -> tuple[Token, str]:
        if rule := find_secret(name):
            raise SecretError(rule)
        if is_personal:
            self._require_signed_in()
        self._require_admin(unless=is_personal)
        now = store_of(self._workspace_host.memory).clock()
        return self._workspace_host.tokens.issue(name, self._person, self._device, is_personal, now)

    def _tokens(self) -> list[Token]:
        is_admin = self._workspace_host.role_of(self._person) == "admin"
        tokens = self._workspace_host.tokens.all()
        return [token for token in tokens if is_admin or token.issuer == self._person.hex()]

    def _require_signed_in(self) -> None:
        if self._access.is_workspace(self._device):
            raise NotAllowedError("that is a person's own; run it on their computer")
        if not self._access.is_signed_in(self._device):
            raise NotAllowedError("this computer is not signed in; run `lorelog login`")

    def _require_admin(self, *, unless: bool = False) -> None:
        if not unless and self._workspace_host.role_of(self._person) != "admin":
            raise NotAllowedError(
                "only an admin of the workspace can do that; see `lorelog workspace status`"
            )
