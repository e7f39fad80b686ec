"""The routes. Only `/health` needs no token."""

import logging
from typing import cast

import msgspec
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp

from lorelog import InvalidInputError, LorelogError, NotAllowedError, limits
from lorelog.base.encoding import prepared
from lorelog.secrets import mask_secrets
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.reading import Search
from lorelog.workspace.rooms import Turn
from lorelog_cli.workspace_server.auth import Authenticator, refusal, token_of
from lorelog_cli.workspace_server.metrics import Metrics
from lorelog_cli.workspace_server.tools import WorkspaceTools, server_of

logger = logging.getLogger("lorelog.workspace")

_RETRY_SECONDS = 30


class _Post(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Unknown fields are refused, or a misspelt `direct` would share a private conversation."""

    turns: list[Turn]
    direct: bool = False


def app_of(
    workspace_host: WorkspaceHost, search: Search | None, metrics: Metrics, requests_per_minute: int
) -> ASGIApp:
    async def post_turns(request: Request) -> Response:
        if request.query_params:
            raise InvalidInputError("this route takes no query; put `direct` in the body")
        token, room, body = token_of(request), request.path_params["room"], await request.body()

        def store() -> object:
            post = _parsed(body)
            return vars(workspace_host.rooms.post(token, room, post.turns, direct=post.direct))

        return JSONResponse(await run_in_threadpool(store), 202)

    def health(_: Request) -> Response:
        try:
            workspace_host.workspace()
        except LorelogError:
            return JSONResponse({"status": "failing"}, 503)
        return JSONResponse({"status": "ok"})

    def measurements(_: Request) -> Response:
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    server = server_of(WorkspaceTools(workspace_host, search))
    mcp = server.streamable_http_app(
        stateless_http=True,  # So no session outlives a token, or passes from one to another.
        json_response=True,
        max_request_body_size=limits.MAX_MCP_BYTES,
        # The host goes by any name, and a browser has no token to send.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    private = Router(
        [
            Route("/mcp", mcp, methods=["POST"]),
            Route("/rooms/{room:path}/turns", post_turns, methods=["POST"]),
            Route("/metrics", measurements),
        ]
    )
    authenticator = Authenticator(
        RequestBodyLimitMiddleware(private, limits.MAX_POST_BYTES),
        workspace_host,
        requests_per_minute,
    )
    app = Starlette(
        routes=[Route("/health", health), Mount("", authenticator)],
        exception_handlers={LorelogError: _explained, ClientDisconnect: _explained},
        lifespan=lambda _: server.session_manager.run(),
    )
    return metrics.measuring(app)


def _parsed(body: bytes) -> _Post:
    try:
        post = msgspec.json.decode(
            body, type=prepared(cast(type[_Post | list[Turn]], _Post | list[Turn]))
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInputError(
            f"cannot read the body ({mask_secrets(str(error))[:200]}); send JSON such as "
            '{"turns": [{"id": "1", "speaker": "a", "role": "user", "text": "..."}]}'
        ) from None
    return post if isinstance(post, _Post) else _Post(post)


def _explained(_: Request, error: Exception) -> Response:
    match error:
        case InvalidInputError() | ClientDisconnect():
            return refusal(400, str(error))
        case NotAllowedError():
            return refusal(403, str(error))
    # The error's message may name the server's files.
    logger.warning("cannot answer a request: %s", error)
    reason = "the workspace cannot do that now; try again later"
    return refusal(503, reason, {"Retry-After": str(_RETRY_SECONDS)})
