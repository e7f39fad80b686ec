"""Everything that one device can say to another. `docs/formats.md` gives the order."""

from typing import Annotated, Literal

from msgspec import Meta

from lorelog import limits
from lorelog.base.encoding import Bytes16, Bytes32, Bytes64, Count, Record
from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.admission import Application
from lorelog.engine.roster.credentials import Name
from lorelog.engine.roster.receipt import Receipt

OLDEST_VERSION = 1
NEWEST_VERSION = 1

AddressList = Annotated[
    list[Annotated[str, Meta(max_length=limits.MAX_ADDRESS_CHARS)]],
    Meta(max_length=limits.MAX_ADDRESSES_PER_DEVICE),
]
Points = Annotated[list[tuple[Count, Bytes32]], Meta(max_length=limits.MAX_TIPS_PER_LOG + 16)]
Digests = Annotated[list[tuple[Bytes32, Bytes32]], Meta(max_length=16)]  # scope and digest
AddressNews = Annotated[
    list[tuple[Bytes32, AddressList]], Meta(max_length=limits.MAX_DEVICES_PER_ADDRESS_NEWS)
]
HeldVectors = tuple[int, bytes, bytes]  # how many passages, their vectors, and their word signs
InviteKind = Literal["person", "device", "workspace"]

# An annotation is evaluated at its first use, when the simulator may have lowered this limit.
_BODY_COUNT = Meta(min_length=1, max_length=limits.MAX_BODIES_PER_REQUEST)

# Between members


class Hello(Record, frozen=True, tag=0):
    """Each side's first message. If the digests agree and no body is wanted, sync is done."""

    oldest_version: int
    newest_version: int
    network: Bytes32
    network_epoch: Count
    instance: Bytes16  # tells apart the processes of one device
    digests: Digests
    wants_bodies: bool
    brief: bool  # the sender will hang up once the two are in step
    addresses: AddressList
    others: AddressNews  # a few, since a brief peer may hang up before it could be told more
    receipts: Annotated[bytes, Meta(max_length=32)] = (
        b""  # their digest; the first version has none
    )
    vectors: bool = False  # the sender answers `WantVectors`, which the first version does not know


class Have(Record, frozen=True, tag=1):
    """The tips of some logs: all of a scope's after a digest that differs, then those that move."""

    scope: Bytes32
    logs: list[tuple[Bytes32, Bytes16, Points]]  # device, stream, tips
    complete: bool  # nothing more is waiting to be announced in this scope


class Want(Record, frozen=True, tag=2):
    """Send this log from after these operations, and go on as it grows."""

    log: Bytes32
    held: Points


class Unwant(Record, frozen=True, tag=3):
    log: Bytes32


class Runs(Record, frozen=True, tag=4):
    runs: list[bytes]


class WantBodies(Record, frozen=True, tag=5):
    refs: Annotated[list[Ref], _BODY_COUNT]


class Bodies(Record, frozen=True, tag=6):
    """The answer for the first so many of a request. A body that is not held is empty."""

    bodies: Annotated[list[bytes], _BODY_COUNT]


class DigestCheck(Record, frozen=True, tag=7):
    """The digests of all that the sender has announced. It is also the sign of life."""

    digests: Digests


class Settled(Record, frozen=True, omit_defaults=True, tag=8):
    """The sender needs no more, having acted on this many `Have` and `DigestCheck` messages."""

    heard: Count
    receipts: tuple[Receipt, ...] = ()


class Addresses(Record, frozen=True, tag=9):
    devices: AddressNews


class Bye(Record, frozen=True, omit_defaults=True, tag=10):
    reason: Annotated[str, Meta(max_length=limits.MAX_REASON_CHARS)]  # empty if all is well
    removal_notice: bytes = b""  # for a device that has been removed


class WantVectors(Record, frozen=True, tag=20):
    """Send this model's vectors for these entries, each named by its id and a hash of its text."""

    model: Annotated[str, Meta(max_length=limits.MAX_MODEL_NAME_CHARS)]
    entries: Annotated[
        list[tuple[Bytes32, Bytes16]], Meta(min_length=1, max_length=limits.MAX_VECTORS_PER_REQUEST)
    ]


class Vectors(Record, frozen=True, tag=21):
    """The answer for the first so many of a request. It is empty if none of the model's is held."""

    entries: Annotated[list[HeldVectors | None], Meta(max_length=limits.MAX_VECTORS_PER_REQUEST)]


class Alive(Record, frozen=True, tag=22):
    """The sender's process runs. The transport says it, at any point, if TLS has agreed on that."""

    received_bytes: Count  # of frames, so that the other side sees how its sending gets on


# The handshake


class InviteQuery(Record, frozen=True, tag=11):
    secret: Bytes16
    device: Bytes32


class Offer(Record, frozen=True, tag=12):
    """What an invite is to, and from whom."""

    kind: InviteKind
    network: Bytes32
    person: Bytes32
    name: Name


class Redeem(Record, frozen=True, tag=13):
    secret: Bytes16
    application: Application
    roster: tuple[bytes, ...] = ()  # as the joiner last had it, if it left this network unheard


class Welcome(Record, frozen=True, tag=14):
    """A roster with the receiver in it: for a joiner, or for a device whose person has moved."""

    network: Bytes32
    network_epoch: Count
    runs: list[bytes]


class Introduce(Record, frozen=True, tag=15):
    """The roster, for a device that has not heard of the sender's admission."""

    runs: list[bytes]


class AskIntroduction(Record, frozen=True, tag=16):
    pass


class WorkspaceCall(Record, frozen=True, tag=17):
    """A member's request to the workspace. No number is taken twice from a device."""

    device: Bytes32
    number: Count
    request: bytes
    signature: Bytes64


class WorkspaceAnswer(Record, frozen=True, tag=18):
    reply: bytes


class Stale(Record, frozen=True, tag=19):
    """The call's number was not above this one, the device's last."""

    number: Count


Message = (
    Hello
    | Have
    | Want
    | Unwant
    | Runs
    | WantBodies
    | Bodies
    | DigestCheck
    | Settled
    | Addresses
    | Bye
    | WantVectors
    | Vectors
    | Alive
) | (
    InviteQuery
    | Offer
    | Redeem
    | Welcome
    | Introduce
    | AskIntroduction
    | WorkspaceCall
    | WorkspaceAnswer
    | Stale
)


def goodbye(reason: str) -> Bye:
    return Bye(reason[: limits.MAX_REASON_CHARS])


def printable(text: str) -> str:
    """A peer's words, made safe for a log or a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
