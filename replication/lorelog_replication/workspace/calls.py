"""A request as it travels: signed by a device, for one workspace, under a number used only once."""

from typing import cast

import msgspec

from lorelog import NotAllowedError
from lorelog.base.encoding import MalformedError, decode, encode
from lorelog.engine.log.keys import Key, is_signed
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.request_handler import RequestHandler
from lorelog.workspace.requests import Request
from lorelog_replication.protocol.messages import Stale, WorkspaceAnswer, WorkspaceCall

_PURPOSE = "workspace call"


def sign(key: Key, workspace: bytes, number: int, request: Request) -> WorkspaceCall:
    encoded = encode(request)
    return WorkspaceCall(
        key.public, number, encoded, key.sign(_PURPOSE, encode((workspace, number, encoded)))
    )


def answer(workspace_host: WorkspaceHost, call: WorkspaceCall) -> WorkspaceAnswer | Stale:
    """The workspace's side. A stranger's call is refused before anything is stored."""
    statement = encode((workspace_host.workspace().key, call.number, call.request))
    if not is_signed(call.device, _PURPOSE, statement, call.signature):
        raise NotAllowedError("that request is not signed for this workspace")
    with workspace_host.lock:
        handler = RequestHandler(workspace_host, call.device)
        try:
            request = decode(call.request, cast(type[Request], Request))
        except MalformedError:
            raise NotAllowedError("the workspace cannot read that request; upgrade it") from None
        if (last := workspace_host.take_number(call.device, call.number)) is not None:
            return Stale(last)
        return WorkspaceAnswer(msgspec.json.encode(handler.answer(request)))
