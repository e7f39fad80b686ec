"""A device's signed statement of how far it holds the other devices' logs in one scope.

Any member who may see the scope can pass a receipt on, and none can alter it. A receipt is no
operation, so making one changes no log and calls for no other. It has no time either: logs only
grow, so of two receipts the one that covers more operations is the later.

Every device has a log in the roster, and every device keeps every other's receipt. So a receipt for
the roster names its heads, which stand for all the events before them, in place of those tips.
"""

from collections.abc import Mapping
from typing import Annotated, Self

from msgspec import Meta
from msgspec.structs import replace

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
    heads: Annotated[tuple[Bytes32, ...], Meta(max_length=_MAX_TIPS)] = ()
    syncs_personal: bool = True  # whether the device exchanges `me` in this network

    @classmethod
    def sign(
        cls, key: Key, access: AccessState, scope: bytes, logs: Mapping[LogName, tuple[Ref, ...]]
    ) -> Self:
        """It leaves out the device's own logs, so that its own writes need no new receipt."""
        tips = sorted(tip for log, ends in logs.items() if log.device != key.public for tip in ends)
        count, roster = sum(tip.seq for tip in tips), access.roster
        heads = roster.heads if scope == roster.network and len(roster.heads) < _MAX_TIPS else ()
        listed = encode([t for t in tips if not (heads and t.id in roster.history)][:_MAX_TIPS])
        unsigned = cls(key.public, scope, count, listed, b"", heads, access.syncs_personal)
        return replace(unsigned, signature=key.sign(_PURPOSE, unsigned._statement()))

    @property
    def tips(self) -> tuple[Ref, ...]:
        try:
            return decode(self.encoded_tips, tuple[Ref, ...])
        except MalformedError:
            return ()

    def is_later_than(self, other: Receipt | None) -> bool:
        """Every device picks the same one, even of two that copies of one home have signed."""
        return other is None or (self.count, self.signature) > (other.count, other.signature)

    def is_valid(self, access: AccessState) -> bool:
        """Whether its device signed it, and is an active one that may see the scope."""
        return self.scope in access.visible_to(self.device) and is_signed(
            self.device, _PURPOSE, self._statement(), self.signature
        )

    def _statement(self) -> bytes:
        return encode((self.scope, self.count, self.encoded_tips, self.heads, self.syncs_personal))
