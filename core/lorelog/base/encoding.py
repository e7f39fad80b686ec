"""Typed values to MessagePack and back. Decoding checks the shape and is safe on any bytes."""

import threading
from functools import cache
from typing import Annotated, Any, cast

import msgpack
import msgspec

Bytes16 = Annotated[bytes, msgspec.Meta(min_length=16, max_length=16)]
Bytes32 = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
Bytes64 = Annotated[bytes, msgspec.Meta(min_length=64, max_length=64)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

_MSGPACK_MAX_DEPTH = 1_024  # Fewer bytes cannot be nested more deeply.
_preparing = threading.RLock()


class Record(msgspec.Struct, array_like=True, frozen=True):
    """Encoded as an array of its fields. Readers ignore fields that a later version appends."""


class MalformedError(ValueError):
    """The bytes are not an encoding of the expected type."""


def encode(value: object) -> bytes:
    packed: bytes = msgpack.packb(msgspec.to_builtins(value, builtin_types=(bytes,)))
    return packed


def decode[T](data: bytes, shape: type[T], *, has_records: bool = True) -> T:
    """It builds only what the shape has a place for, so a few bytes cannot become many objects.

    A shape with no `Record` or `Any` in it ignores no field, and so bounds the depth by itself.
    """
    try:
        value: T = _decoder(cast(Any, shape)).decode(data)
        if has_records:
            _check_depth(data)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        # The library's own message may quote the bytes.
        raise MalformedError(type(error).__name__) from None
    return value


def _check_depth(data: bytes) -> None:
    """How deeply msgspec goes into an ignored field varies with Python, so msgpack sets a bound."""
    if len(data) > _MSGPACK_MAX_DEPTH:
        unpacker = msgpack.Unpacker(read_size=len(data), max_buffer_size=0)
        unpacker.feed(data)
        unpacker.skip()


def prepared[T](shape: T) -> T:
    """A shape with classes in it must pass through here on its way to msgspec.

    msgspec studies a class when it first meets it, and a thread that decodes one meanwhile crashes
    the process.
    """
    _decoder(shape)
    return shape


@cache
def _decoder(shape: Any) -> msgspec.msgpack.Decoder[Any]:
    with _preparing:
        return msgspec.msgpack.Decoder(shape)
