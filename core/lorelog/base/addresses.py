"""Where a device listens, as `HOST:PORT`."""

import re
from typing import NamedTuple, Self

from lorelog import limits
from lorelog.errors import InvalidInputError

DEFAULT_PORT = 7467

_FORM = re.compile(r"(?:\[(?P<v6>[\w:.%]+)\]|(?P<host>[\w.-]*))(?::(?P<port>\d{1,5}))?", re.ASCII)


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """The port may be left out. With no host, it stands for every interface."""
        found = _FORM.fullmatch(text.strip()) if len(text) <= limits.MAX_ADDRESS_CHARS else None
        port = int(found["port"] or DEFAULT_PORT) if found else -1
        if found is None or port > 65535 or found[0].isdigit():
            raise InvalidInputError(f"{text[:80]!r} is not an address; write it as HOST:PORT")
        return cls(found["v6"] or found["host"] or "0.0.0.0", port)

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def is_dialable(self) -> bool:
        return self.port != 0 and not self.is_wildcard

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
