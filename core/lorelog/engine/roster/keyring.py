"""The private keys in the home, in files that only their user can read.

Nothing else can bring back a damaged key, so each is kept twice.
"""

from base64 import b64encode
from pathlib import Path

from lorelog.base import system
from lorelog.engine.log.keys import SEED_BYTES, Key
from lorelog.errors import DamagedError

_PKCS8_PREFIX = bytes.fromhex("302e020100300506032b657004220420")  # of an Ed25519 seed; RFC 8410


class Keyring:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._device: Key | None = None

    def device_key(self, device: bytes) -> Key:
        if self._device is None or self._device.public != device:
            self._device = self._read("device", device)
        if self._device is None:
            raise DamagedError(f"this computer's key is missing or damaged in {self._folder}")
        return self._device

    def keep_device_key(self, key: Key) -> None:
        self._keep("device", key)

    def tls_file(self, device: bytes, certificate: bytes) -> Path:
        """The key and its certificate in a file, since Python loads them from nothing else."""
        path = self._path("device", device).with_suffix(".pem")
        pem = tls_pem(self.device_key(device), certificate)
        with system.explained(self._folder.parent):
            if not path.exists() or path.read_bytes() != pem:
                self._write(path, pem)
        return path

    def discard_device_key(self, device: bytes) -> None:
        self._discard("device", device)

    def recovery_key(self, person: bytes) -> Key | None:
        """The person's recovery key, while it waits here to be written down."""
        return self._read("recovery", person)

    def any_recovery_key(self) -> Key | None:
        """For a home that no longer knows whose it is."""
        with system.explained(self._folder.parent):
            seeds = [path.read_bytes() for path in sorted(self._folder.glob("*recovery-*"))]
        keys = (Key(seed) for seed in seeds if len(seed) == SEED_BYTES)
        return next((key for key in keys if self.recovery_key(key.public)), None)

    def keep_recovery_key(self, key: Key) -> None:
        self._keep("recovery", key)

    def discard_recovery_key(self, person: bytes) -> None:
        self._discard("recovery", person)

    def make_copies(self, device: bytes, person: bytes) -> None:
        """Write again each file that is missing or damaged, from the other."""
        for role, public in (("device", device), ("recovery", person)):
            if key := self._read(role, public):
                self._keep(role, key)

    def damaged(self, device: bytes, person: bytes, certificate: bytes) -> list[Path]:
        """The files that do not hold the key that their names say."""
        found = [
            path
            for role, public in (("device", device), ("recovery", person))
            for path in self._copies(role, public)
            if path.exists() and not self._key_in(path, public)
        ]
        key, tls = self._read("device", device), self._path("device", device).with_suffix(".pem")
        is_wrong = key and tls.exists() and tls.read_bytes() != tls_pem(key, certificate)
        return [*found, tls] if is_wrong else found

    def _path(self, role: str, public: bytes) -> Path:
        return self._folder / f"{role}-{public.hex()[:16]}.key"

    def _copies(self, role: str, public: bytes) -> tuple[Path, Path]:
        return (path := self._path(role, public)), path.with_name(f"copy-of-{path.stem}")

    def _read(self, role: str, public: bytes) -> Key | None:
        keys = (self._key_in(path, public) for path in self._copies(role, public))
        return next(filter(None, keys), None)

    def _key_in(self, path: Path, public: bytes) -> Key | None:
        with system.explained(self._folder.parent):
            seed = path.read_bytes() if path.exists() else b""
        key = Key(seed) if len(seed) == SEED_BYTES else None
        return key if key and key.public == public else None

    def _keep(self, role: str, key: Key) -> None:
        for path in self._copies(role, key.public):
            if not self._key_in(path, key.public):
                self._write(path, key.seed)

    def _write(self, path: Path, content: bytes) -> None:
        with system.explained(self._folder.parent):
            system.make_private_folder(self._folder)
            system.write_private_file(path, content)

    def _discard(self, role: str, public: bytes) -> None:
        with system.explained(self._folder.parent):
            path, copy = self._copies(role, public)
            for one in (copy, path, path.with_suffix(".pem")):
                one.unlink(missing_ok=True)


def tls_pem(key: Key, certificate: bytes) -> bytes:
    """Every node makes this to check its file, and importing `cryptography` would cost 10 MB."""
    pem = b""
    for label, der in ((b"PRIVATE KEY", _PKCS8_PREFIX + key.seed), (b"CERTIFICATE", certificate)):
        lines = (b64encode(der[start : start + 48]) + b"\n" for start in range(0, len(der), 48))
        pem += b"-----BEGIN %s-----\n%s-----END %s-----\n" % (label, b"".join(lines), label)
    return pem
