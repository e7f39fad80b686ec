"""Nodes on loopback, for tests to tell their stories with."""

import socket
from contextlib import ExitStack, contextmanager

from lorelog.memory.internals import replica_of
from lorelog_replication import BackgroundNode
from tests.builders import device_of, texts
from tests.program import eventually


def online(memory, **options):
    """A node that listens on loopback and gossips."""
    return BackgroundNode.open(memory, **options)


def passive(memory):
    """A node that only answers."""
    return BackgroundNode.open(memory, gossip=False)


def sync_once(memory, address=None):
    with BackgroundNode.open(memory, listen=False, gossip=False) as node:
        return node.sync(address)


def join_once(memory, code, **options):
    with BackgroundNode.open(memory, listen=False, gossip=False) as node:
        return node.join(code, **options)


def point(memory, other, address):
    """Let one device know where another listens."""
    device = device_of(other)
    with replica_of(memory).db.write():
        replica_of(memory).peers.add_addresses(device, [address], first_hand=True)


def peer(memory, name):
    return next(one for one in memory.status().peers if one.device == name)


def arrives(text, *memories):
    return eventually(lambda: all(text in texts(memory) for memory in memories))


@contextmanager
def dead_address():
    """A port of ours that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def all_open(nodes):
    with ExitStack() as stack:
        yield [stack.enter_context(node) for node in nodes]
