"""Typed values to MessagePack and back. Decoding checks the shape and is safe on any bytes."""

from typing import Annotated, TypeVar

import msgpack
import msgspec

from lorelog import limits

T = TypeVar("T")

Bytes16 = Annotated[bytes, msgspec.Meta(min_length=16, max_length=16)]
Bytes32 = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
Bytes64 = Annotated[bytes, msgspec.Meta(min_length=64, max_length=64)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Record(msgspec.Struct, array_like=True, frozen=True):
    """Encoded as an array of its fields. Readers ignore fields that a later version appends."""


class MalformedError(ValueError):
    """The bytes are not an encoding of the expected type."""


def encode(value: object) -> bytes:
    packed: bytes = msgpack.packb(msgspec.to_builtins(value, builtin_types=(bytes,)))
    return packed


def decode(data: bytes, shape: type[T]) -> T:
    try:
        plain = msgpack.unpackb(
            data, max_array_len=limits.MAX_ARRAY_ITEMS, max_map_len=limits.MAX_ARRAY_ITEMS
        )
        return msgspec.convert(plain, shape, builtin_types=(bytes,))
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        # The library's own message may quote the bytes.
        raise MalformedError(type(error).__name__) from None
