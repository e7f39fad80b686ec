"""Reads back what one side of a session sent."""

from lorelog_replication.protocol.frames import FrameReader


def messages_in(data):
    reader = FrameReader()
    reader.feed(data)
    return list(iter(reader.next, None))
