"""Making the archive repeatable: its keys and nonces come from the seed, and it uses no threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from hashlib import blake2b, sha256
from random import Random
from unittest import mock

from nacl import bindings

from lorelog_replication.archive import object_layout


@contextmanager
def seeded_archives(rng: Random) -> Iterator[None]:
    with (
        mock.patch("os.urandom", rng.randbytes),
        mock.patch.object(bindings, "crypto_box_seal", _seal),
        mock.patch.object(object_layout, "detach", _at_once),
    ):
        yield


def _seal(message: bytes, reader: bytes) -> bytes:
    """libsodium's sealed box, with a one-time key that follows from what is sealed."""
    public, secret = bindings.crypto_box_seed_keypair(sha256(message + reader).digest())
    nonce = blake2b(public + reader, digest_size=bindings.crypto_box_NONCEBYTES).digest()
    return public + bindings.crypto_box(message, nonce, reader, secret)


def _at_once[T](work: Callable[[], T]) -> Future[T]:
    outcome = Future[T]()
    outcome.set_result(work())
    return outcome
