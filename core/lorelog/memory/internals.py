"""Access to a memory's parts, for the packages above it, benchmarks and tests.

Front ends may not import this module, since a call on a part skips the rules that `Memory` applies.
"""

from lorelog.engine.replica import Replica
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.memory.memory import Memory
from lorelog.memory.parts import Parts
from lorelog.search.exchange import VectorExchange
from lorelog.search.service import SearchService


def parts_of(memory: Memory) -> Parts:
    return memory._parts


def replica_of(memory: Memory) -> Replica:
    return memory._parts.replica


def store_of(memory: Memory) -> EntryStore:
    return memory._parts.store


def reader_of(memory: Memory) -> Reader:
    return memory._reader


def search_of(memory: Memory) -> SearchService:
    return memory._search_service


def exchange_of(memory: Memory) -> VectorExchange:
    return VectorExchange(memory._parts.store, memory._search_service)
