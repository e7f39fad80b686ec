from hashlib import sha256

import pytest
from nacl.signing import VerifyKey

from lorelog import limits
from lorelog.engine.log.keys import Key
from lorelog.engine.log.operation import LogName
from lorelog.engine.log.run import Columns, Run, joined, split
from lorelog.entries.content import EntryKind
from lorelog.errors import InvalidOperationError

KEY = Key(bytes(32))
LOG = LogName(KEY.public, b"s" * 32, b"t" * 16)


def entries(*bodies):
    return Columns(
        bytes([EntryKind.ENTRY] * len(bodies)),
        [b""] * len(bodies),
        list(bodies),
        [b""] * len(bodies),
    )


def test_an_id_and_its_signature_are_as_the_format_describes():
    run = Run.sign(KEY, LOG, None, entries(b"body"))

    log_id = sha256(b"lorelog log\0" + KEY.public + b"s" * 32 + b"t" * 16).digest()
    header = b"\1" + log_id + (1).to_bytes(8) + bytes(32) + b"\1" + sha256(b"body").digest()
    assert run.tip.id == sha256(header).digest()
    VerifyKey(KEY.public).verify(b"lorelog operation\0" + run.tip.id, run.signature)


def test_no_single_byte_of_a_run_can_change_unnoticed():
    data = Run.sign(KEY, LOG, None, entries(b"one", b"two", b"three")).without_bodies([1]).encode()

    for position in range(len(data)):
        damaged = bytearray(data)
        damaged[position] ^= 1
        with pytest.raises(InvalidOperationError):
            Run.decode(bytes(damaged))


def test_a_run_still_verifies_without_a_body_and_from_any_point():
    run = Run.sign(KEY, LOG, None, entries(b"one", b"two", b"three"))

    rest = Run.decode(run.without_bodies([1]).from_index(1).encode())

    assert (rest.first_seq, rest.tip, rest.columns.bodies) == (2, run.tip, [b"", b"three"])
    with pytest.raises(InvalidOperationError):
        rest.with_bodies({0: b"a guess"})


def test_small_runs_travel_joined_under_the_last_signature():
    runs = [Run.sign(KEY, LOG, None, entries(b"first"))]
    while len(runs) < limits.MAX_RUN_OPERATIONS + 44:
        runs.append(Run.sign(KEY, LOG, runs[-1].tip, entries(b"next")))

    sent = [Run.decode(run.encode()) for run in joined(runs)]

    assert [len(run) for run in sent] == [limits.MAX_RUN_OPERATIONS, 44]
    assert sent[-1].tip == runs[-1].tip


def test_a_large_operation_is_a_run_by_itself():
    large = b"x" * (limits.MAX_RUN_BYTES + 1)

    pieces = list(split(entries(b"a", large, b"b", b"c")))

    assert [len(piece.kinds) for piece in pieces] == [1, 1, 2]
    with pytest.raises(InvalidOperationError, match="too large"):
        Run.decode(Run.sign(KEY, LOG, None, entries(b"a", large)).encode())


def test_a_run_that_late_bodies_have_swollen_travels_without_them():
    swollen = Run.sign(KEY, LOG, None, entries(*[b"x" * 100_000] * 3))

    assert Run.decode(swollen.fitted().encode()).tip == swollen.tip
