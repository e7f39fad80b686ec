"""Ed25519 signatures. Each is made for a stated purpose, and is worthless for any other."""

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

SEED_BYTES = 32


class Key:
    """A private key: a device's, or a person's recovery key."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self._key = SigningKey(seed)
        self.public = bytes(self._key.verify_key)

    def sign(self, purpose: str, message: bytes) -> bytes:
        return self._key.sign(_prefixed(purpose, message)).signature


def is_signed(public: bytes, purpose: str, message: bytes, signature: bytes) -> bool:
    try:
        VerifyKey(public).verify(_prefixed(purpose, message), signature)
    except CryptoError:
        return False
    return True


def _prefixed(purpose: str, message: bytes) -> bytes:
    return f"lorelog {purpose}\0".encode() + message
