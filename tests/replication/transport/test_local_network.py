"""From version 15, macOS answers a program that lacks Local Network permission with error 65."""

import errno
import sys

import pytest
import trio

from lorelog import SyncError
from lorelog.base.addresses import Address
from lorelog_replication.protocol.messages import AskIntroduction
from lorelog_replication.transport import dialler


@pytest.mark.parametrize(
    ("platform", "code", "names_permission"),
    [
        ("darwin", errno.EHOSTUNREACH, True),
        ("darwin", errno.ENETUNREACH, False),
        ("linux", errno.EHOSTUNREACH, False),
    ],
)
async def test_only_macos_is_told_of_the_permission(monkeypatch, platform, code, names_permission):
    async def fail(*_):
        raise OSError(code, "no route")

    with trio.socket.socket() as sample:
        monkeypatch.setattr(type(sample), "connect", fail)
    monkeypatch.setattr(sys, "platform", platform)

    with pytest.raises(SyncError, match="cannot be reached") as raised:
        await dialler.ask(Address("127.0.0.1", 1), AskIntroduction(), lambda _: True)

    assert ("Local Network" in str(raised.value)) == names_permission
