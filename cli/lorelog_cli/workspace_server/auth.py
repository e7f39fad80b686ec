"""Who gets in. Every request's token is looked up afresh, before any of its body is read."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lorelog import limits
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.tokens import Token
from lorelog_cli.loopback import bearer
from lorelog_cli.workspace_server.rate_limit import RateLimit

_TOKEN = "lorelog.token"


def refusal(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": reason}, status, headers)


def token_of(request: Request) -> Token:
    token: Token = request.scope[_TOKEN]
    return token


class Authenticator:
    def __init__(
        self, app: ASGIApp, workspace_host: WorkspaceHost, requests_per_minute: int
    ) -> None:
        self._app = app
        self._workspace_host = workspace_host
        self._requests = RateLimit(requests_per_minute)
        self._failures = RateLimit(limits.FAILED_ATTEMPTS_PER_MINUTE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = await self._refusal(Request(scope))
        await (refused or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        secret = bearer(request.headers)
        token = await run_in_threadpool(self._workspace_host.token, secret) if secret else None
        # Failures never shut out a right token: behind a proxy, all callers may share an address.
        if token is None:
            if wait := self._failures.spend(request.client.host if request.client else ""):
                return _too_many("failed attempts", wait)
            reason = "send a token from `lorelog workspace token create`, as a bearer token"
            return refusal(401, reason, {"WWW-Authenticate": "Bearer"})
        if wait := self._requests.spend(token.id):
            return _too_many("requests with this token", wait)
        if "origin" in request.headers:
            return refusal(403, "web pages cannot use this server; call it from a program")
        request.scope[_TOKEN] = token
        return None


def _too_many(what: str, wait_seconds: int) -> Response:
    return refusal(429, f"too many {what}; try again later", {"Retry-After": str(wait_seconds)})
