"""A device's signed statement of how far it holds the other devices' logs in one scope.

Any member who may see the scope can pass a receipt on, and none can alter it. A receipt is no
operation, so making one changes no log and calls for no other. It has no time either: logs only
grow, so of two receipts the one that covers more operations is the later.
"""

from collections.abc import Mapping
from typing import Annotated, Self

from msgspec import Meta

from lorelog.base.encoding import Bytes32, Bytes64, Count, MalformedError, Record, decode, encode
from lorelog.engine.log.keys import Key, is_signed
from lorelog.engine.log.operation import LogName, Ref
from lorelog.engine.roster.access import AccessState

_PURPOSE = "receipt"
_MAX_TIPS = 4_000  # A receipt leaves out any more, so that it always fits in a message.
_MAX_TIP_BYTES = 80


class Receipt(Record, frozen=True):
    device: Bytes32
    scope: Bytes32
    count: Count  # of the operations that it covers
    # Most receipts are only passed on, so their tips stay encoded.
    encoded_tips: Annotated[bytes, Meta(max_length=_MAX_TIPS * _MAX_TIP_BYTES)]
    signature: Bytes64

    @classmethod
    def sign(cls, key: Key, scope: bytes, logs: Mapping[LogName, tuple[Ref, ...]]) -> Self:
        """It leaves out the device's own logs, so that its own writes need no new receipt."""
        tips = sorted(tip for log, ends in logs.items() if log.device != key.public for tip in ends)
        statement = (scope, sum(tip.seq for tip in tips), encode(tips[:_MAX_TIPS]))
        return cls(key.public, *statement, key.sign(_PURPOSE, encode(statement)))

    @property
    def tips(self) -> tuple[Ref, ...]:
        try:
            return decode(self.encoded_tips, tuple[Ref, ...])
        except MalformedError:
            return ()

    def is_later_than(self, other: "Receipt | None") -> bool:
        """Every device picks the same one, even of two that copies of one home have signed."""
        return other is None or (self.count, self.signature) > (other.count, other.signature)

    def is_valid(self, access: AccessState) -> bool:
        """Whether its device signed it, and is an active one that may see the scope."""
        statement = encode((self.scope, self.count, self.encoded_tips))
        return self.scope in access.visible_to(self.device) and is_signed(
            self.device, _PURPOSE, statement, self.signature
        )
