"""The page's routes. Its files are open to any local user; all that is stored needs the token.

A call is `POST /api/NAME` with JSON, so no query or text ever stands in an address. A refusal is
one line of plain text.
"""

from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lorelog import LorelogError, Memory, NotFoundError, limits
from lorelog.base.addresses import Address
from lorelog.base.encoding import prepared
from lorelog_cli import invocation, loopback
from lorelog_cli.web.background import Background
from lorelog_cli.web.calls import CALLS
from lorelog_cli.web.calls.call import Call, StaleViewError
from lorelog_cli.web.change_stream import ChangeStream
from lorelog_cli.web.sign_in import Access

MAX_REQUEST_BYTES = 2 * limits.MIB  # room for the longest text with every character escaped

_HEADERS = {
    # With no trusted types, the browser itself refuses to parse any string as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_REFUSED = (LorelogError, msgspec.DecodeError, UnicodeDecodeError, ClientDisconnect)
_STATUSES: dict[type[Exception], int] = {NotFoundError: 404, StaleViewError: 409}

Endpoint = Callable[[Request], Awaitable[Response]]
Announce = Callable[[str], None]
Caller = Callable[[Request], Memory]


class _Wait(msgspec.Struct):
    count: int | None = None


def serve(memory: Memory, address: Address, ready: Announce, renewed: Announce) -> None:
    """`ready` is given the first link, and `renewed` the next whenever one has been used."""
    access, folder = Access(), invocation.folder()

    def listening(origin: str) -> None:
        access.origin = origin
        ready(access.link)

    def caller(request: Request) -> Memory:
        """By default it is in the team of the page's folder."""
        return memory.as_caller(folder, team=request.query_params.get("team"))

    with (
        closing(ChangeStream(memory.as_caller(folder))) as change_stream,
        closing(Background()) as background,
    ):
        calls = [_post(name, _answering(call, caller)) for name, call in CALLS.items()]
        api = Router([*calls, _post("changes", _waiting(change_stream, background, caller))])
        app = Starlette(
            routes=[
                _post("token", _admitting(access, renewed)),
                Mount("/api", loopback.with_token(api, access.token)),
                Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
            ],
            exception_handlers=dict.fromkeys(_REFUSED, _refusal),
            max_body_size=MAX_REQUEST_BYTES,
        )
        loopback.serve(
            _confined(loopback.from_own_origin(app)), address, listening, change_stream.release
        )


def _post(name: str, endpoint: Endpoint) -> Route:
    return Route(f"/{name}", endpoint, methods=["POST"])


def _admitting(access: Access, renewed: Announce) -> Endpoint:
    async def admit(request: Request) -> Response:
        if not access.redeem(await request.body()):
            return PlainTextResponse("this link has been used; open the latest one", 401)
        with suppress(BrokenPipeError):  # Whoever read the first link may want no more.
            renewed(access.link)
        return PlainTextResponse(access.token)

    return admit


def _answering(kind: type[Call], caller: Caller) -> Endpoint:
    async def answer(request: Request) -> Response:
        call = msgspec.json.decode(await request.body(), type=prepared(kind))
        return _json(await run_in_threadpool(lambda: call.answer(caller(request))))

    return answer


def _waiting(change_stream: ChangeStream, background: Background, caller: Caller) -> Endpoint:
    async def wait(request: Request) -> Response:
        count = msgspec.json.decode(await request.body(), type=prepared(_Wait)).count
        if count is None:  # The page has just been opened.
            memory = await run_in_threadpool(caller, request)
            change_stream.listen(memory)
            background.attend(memory)
        return _json(await change_stream.after(count))

    return wait


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), _STATUSES.get(type(error), 400))


def _confined(app: ASGIApp) -> ASGIApp:
    async def with_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return with_headers
