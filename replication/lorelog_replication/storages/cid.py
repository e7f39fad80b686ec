"""A name for bytes that anyone can check: CIDv1, raw, SHA-256, as IPFS gives a single block."""

import base64
import hashlib
import re

_HEADER = bytes([0x01, 0x55, 0x12, 0x20])  # version 1, raw, sha2-256, 32 bytes
# The first and last of the digest's characters are part header and part padding.
_SPELLING = re.compile(r"bafkrei[a-h][a-z2-7]{50}[aeimquy4]")


def cid_of(data: bytes) -> str:
    spelled = base64.b32encode(_HEADER + hashlib.sha256(data).digest())
    return "b" + spelled.decode().rstrip("=").lower()


def is_cid(text: str) -> bool:
    """Whether `cid_of` could have given this text."""
    return _SPELLING.fullmatch(text) is not None
