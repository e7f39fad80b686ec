"""A request as it travels: signed by a device, for one workspace, under a number used only once."""

from typing import cast

import msgspec

from lorelog import NotAllowedError
from lorelog.base.encoding import MalformedError, decode, encode
from lorelog.engine.log.keys import Key, is_signed
from lorelog.workspace.desk import Desk
from lorelog.workspace.hosted import Hosted
from lorelog.workspace.requests import Request
from lorelog_replication.protocol.messages import Answer, Call, Stale

_PURPOSE = "workspace call"


def sign(key: Key, workspace: bytes, number: int, request: Request) -> Call:
    encoded = encode(request)
    return Call(
        key.public, number, encoded, key.sign(_PURPOSE, encode((workspace, number, encoded)))
    )


def answer(hosted: Hosted, call: Call) -> Answer | Stale:
    """The workspace's side. A stranger's call is refused before anything is stored."""
    statement = encode((hosted.workspace().key, call.number, call.request))
    if not is_signed(call.device, _PURPOSE, statement, call.signature):
        raise NotAllowedError("that request is not signed for this workspace")
    with hosted.lock:
        desk = Desk(hosted, call.device)
        try:
            request = decode(call.request, cast(type[Request], Request))
        except MalformedError:
            raise NotAllowedError("the workspace cannot read that request; upgrade it") from None
        if (last := hosted.take_number(call.device, call.number)) is not None:
            return Stale(last)
        return Answer(msgspec.json.encode(desk.answer(request)))
