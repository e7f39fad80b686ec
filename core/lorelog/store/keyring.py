"""The private keys in the home, each in a file of its own that only its user can read."""

from collections.abc import Callable
from pathlib import Path

from lorelog import system
from lorelog.errors import StoreError
from lorelog.log.keys import SEED_BYTES, Key


class Keyring:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._device: Key | None = None

    def device_key(self, device: bytes) -> Key:
        if self._device is None or self._device.public != device:
            self._device = self._read("device", device)
        if self._device is None:
            raise StoreError(
                f"this computer's key is missing or damaged; restore {self._folder} from a backup"
            )
        return self._device

    def keep_device_key(self, key: Key) -> None:
        self._write(self._path("device", key.public), key.seed)

    def tls_file(self, device: bytes, make_pem: Callable[[], bytes]) -> Path:
        """A file that holds the PEM, since Python loads a TLS key from nothing else."""
        path = self._path("device", device).with_suffix(".pem")
        if not path.exists():
            self._write(path, make_pem())
        return path

    def discard_device_key(self, device: bytes) -> None:
        for suffix in (".key", ".pem"):
            self._delete(self._path("device", device).with_suffix(suffix))

    def recovery_key(self, person: bytes) -> Key | None:
        """The person's recovery key, while it waits here to be written down."""
        return self._read("recovery", person)

    def keep_recovery_key(self, key: Key) -> None:
        self._write(self._path("recovery", key.public), key.seed)

    def discard_recovery_key(self, person: bytes) -> None:
        self._delete(self._path("recovery", person))

    def _path(self, role: str, public: bytes) -> Path:
        return self._folder / f"{role}-{public.hex()[:16]}.key"

    def _read(self, role: str, public: bytes) -> Key | None:
        path = self._path(role, public)
        with system.explained(self._folder.parent):
            seed = path.read_bytes() if path.exists() else b""
        key = Key(seed) if len(seed) == SEED_BYTES else None
        return key if key and key.public == public else None

    def _write(self, path: Path, content: bytes) -> None:
        with system.explained(self._folder.parent):
            system.make_private_folder(self._folder)
            system.write_private_file(path, content)

    def _delete(self, path: Path) -> None:
        with system.explained(self._folder.parent):
            path.unlink(missing_ok=True)
