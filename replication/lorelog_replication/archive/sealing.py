"""Encryption for the archive. Opening is safe on any bytes, and bounded in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256

import zstandard
from nacl.exceptions import CryptoError
from nacl.public import SealedBox
from nacl.secret import Aead
from nacl.signing import SigningKey, VerifyKey

from lorelog import limits
from lorelog.base.encoding import Bytes32, Bytes64, MalformedError, Record, decode, encode
from lorelog.engine.log.keys import Key, is_signed
from lorelog.errors import ArchiveError

NO_KEY = "is under a key that this computer has not been given"

_MAGIC = b"lorelog"
_VERSION = 1
_PREAMBLE = _MAGIC + bytes([_VERSION])
_KEY_ID_BYTES = 16
_PURPOSE = "archive letter"


class UnreadableError(ArchiveError):
    """An object is not what it should be. The message completes "NAME ..."."""


class LockedError(UnreadableError):
    """It may well be sound, but is not for us."""


class _Letter(Record, frozen=True):
    slots: dict[bytes, bytes]  # its key, boxed for each reader under a hint that names nobody
    sealed: bytes


class _Signed(Record, frozen=True):
    device: Bytes32
    signature: Bytes64
    content: bytes


def new_secret() -> bytes:
    return os.urandom(Aead.KEY_SIZE)


def key_id(secret: bytes) -> bytes:
    return sha256(b"lorelog key\0" + secret).digest()[:_KEY_ID_BYTES]


def seal(secret: bytes, value: object) -> bytes:
    """The nonce is random, so no object is ever made twice."""
    header = _PREAMBLE + key_id(secret)
    return header + Aead(secret).encrypt(zstandard.compress(encode(value)), header)


def unseal[T](data: bytes, secrets: Mapping[bytes, bytes], shape: type[T]) -> T:
    """`secrets` are by their `key_id`."""
    rest = _after_preamble(data)
    id, sealed = rest[:_KEY_ID_BYTES], rest[_KEY_ID_BYTES:]
    if id not in secrets:
        raise LockedError(NO_KEY)
    with _checked():
        packed = Aead(secrets[id]).decrypt(sealed, _PREAMBLE + id)
        if not 0 <= zstandard.frame_content_size(packed) <= limits.MAX_BLOB_BYTES:
            raise UnreadableError("is too large once decompressed")
        return decode(zstandard.decompress(packed), shape)


def unseal_with[T](secret: bytes, data: bytes, shape: type[T]) -> T:
    return unseal(data, {key_id(secret): secret}, shape)


def seal_signed(secret: bytes, author: Key, value: object) -> bytes:
    content = encode(value)
    return seal(secret, _Signed(author.public, author.sign(_PURPOSE, content), content))


def unseal_signed[T](
    data: bytes, secrets: Mapping[bytes, bytes], shape: type[T]
) -> tuple[bytes, T]:
    """Who signed it, and what it says."""
    signed = unseal(data, secrets, _Signed)
    if not is_signed(signed.device, _PURPOSE, signed.content, signed.signature):
        raise UnreadableError("has a wrong signature")
    with _checked():
        return signed.device, decode(signed.content, shape)


def looks_sealed(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def write_letter(author: Key, readers: Iterable[bytes], value: object) -> bytes:
    """Signed by a device, for the holders of these Ed25519 keys alone."""
    secret, slots = new_secret(), {}
    sealed = seal_signed(secret, author, value)
    for reader in readers:
        with suppress(CryptoError):  # One member's unusable key must not silence the others.
            box = SealedBox(VerifyKey(reader).to_curve25519_public_key())
            slots[_hint(sealed, reader)] = bytes(box.encrypt(secret))
    return _PREAMBLE + encode(_Letter(dict(sorted(slots.items())), sealed))


def read_letter[T](reader: Key, data: bytes, shape: type[T]) -> tuple[bytes, T]:
    """Who signed it, and what it says. Anyone can write to anyone, so the signer may be nobody."""
    with _checked():
        letter = decode(_after_preamble(data), _Letter)
        slot = letter.slots.get(_hint(letter.sealed, reader.public))
        if slot is None:
            raise LockedError("is not addressed to this key")
        secret = SealedBox(SigningKey(reader.seed).to_curve25519_private_key()).decrypt(slot)
        return unseal_signed(letter.sealed, {key_id(secret): secret}, shape)


def _hint(sealed: bytes, reader: bytes) -> bytes:
    return sha256(sealed[: len(_PREAMBLE) + _KEY_ID_BYTES] + reader).digest()[:8]


def _after_preamble(data: bytes) -> bytes:
    if not data.startswith(_MAGIC) or len(data) <= len(_PREAMBLE) + _KEY_ID_BYTES:
        raise UnreadableError("was not written by Lorelog")
    if data[len(_MAGIC)] != _VERSION:
        raise LockedError("was written by a newer Lorelog")
    return data[len(_PREAMBLE) :]


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except CryptoError, zstandard.ZstdError, MalformedError:
        raise UnreadableError("is malformed") from None
