"""A peer whose every byte a test chooses. It has real TLS, and a real device's certificate."""

import os
import socket
import ssl
from contextlib import suppress

from msgspec.structs import replace

from lorelog.base.addresses import Address
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.frames import FrameReader, frame
from lorelog_replication.protocol.messages import Bye
from lorelog_replication.transport import tls


def connect(address):
    return socket.create_connection(Address.parse(address), timeout=60)


class Rogue:
    def __init__(self, address, memory=None):
        """Without a memory it shows no certificate."""
        context = tls.Contexts(replica_of(memory)).for_dialling() if memory else tls.anonymous()
        self._socket = context.wrap_socket(connect(address))
        self._reader = FrameReader()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._socket.close()

    def greet(self, disputing=None, **changes):
        """Echo the node's hello, and so claim to hold what it holds, but in one scope."""
        hello = next(self.hear())
        digests = [(scope, bytes(32) if scope == disputing else d) for scope, d in hello.digests]
        self.say(replace(hello, instance=os.urandom(16), addresses=[], digests=digests, **changes))

    def say(self, *messages):
        self._socket.sendall(b"".join(m if isinstance(m, bytes) else frame(m) for m in messages))

    def hear(self):
        """Messages, until the node ends the connection."""
        while True:
            while message := self._reader.next():
                yield message
            data = b""
            with suppress(ConnectionError, ssl.SSLError):
                data = self._socket.recv(65536)
            if not data:
                return
            self._reader.feed(data)

    def until(self, kind):
        return next(message for message in self.hear() if isinstance(message, kind))

    def last_words(self):
        return "".join(message.reason for message in self.hear() if isinstance(message, Bye))
