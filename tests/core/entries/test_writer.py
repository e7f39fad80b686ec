import pytest

from lorelog.entries.content import Content
from lorelog.entries.reader import Reader
from lorelog.entries.writer import Writer
from lorelog.errors import NotAllowedError
from lorelog.memory.internals import store_of


def test_a_writer_without_repository_rules_cannot_get_round_a_never_share_mark(memory):
    entry, store = memory.remember("Use pnpm", repo="host.org/x/web"), store_of(memory)
    reader = Reader(store, None)
    writer = Writer(store, reader)

    with pytest.raises(NotAllowedError), store.writing():
        writer.remember([("team", Content("Use npm", 0))])
    with pytest.raises(NotAllowedError), store.writing():
        writer.edit([reader.find(entry.id)], None, {"repo": None})

    assert memory.list() == [entry]
