"""The tokens with which agents authenticate. Only a hash of each is kept."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256

from lorelog import limits
from lorelog.engine.store.database import Database
from lorelog.errors import NotAllowedError

SCHEMA = """
CREATE TABLE tokens(
    hash BLOB PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, issuer TEXT NOT NULL,
    device TEXT NOT NULL, is_personal INTEGER NOT NULL, created_us INTEGER NOT NULL
) WITHOUT ROWID;
"""

PREFIX = "lorelog_ws_"


@dataclass(frozen=True)
class Token:
    id: str
    name: str
    issuer: str  # the person's key; the workspace's own for one that was made on the server
    device: str  # the key of the computer that asked for it, and so has seen it
    is_personal: bool  # whether it reads its issuer's own part, in direct messages with them
    created_us: int


class Tokens:
    def __init__(self, db: Database) -> None:
        self._db = db

    def issue(
        self, name: str, issuer: bytes, device: bytes, is_personal: bool, now_us: int
    ) -> tuple[Token, str]:
        """Also returns the secret, which cannot be shown again."""
        secret = PREFIX + secrets.token_hex(24)
        token = Token(secrets.token_hex(6), name, issuer.hex(), device.hex(), is_personal, now_us)
        with self._db.write():
            if sum(other.issuer == token.issuer for other in self.all()) >= limits.MAX_TOKENS:
                raise NotAllowedError(
                    f"one person can have {limits.MAX_TOKENS} tokens; revoke some"
                )
            values = (_hash(secret), *vars(token).values())
            self._db.execute("INSERT INTO tokens VALUES(?, ?, ?, ?, ?, ?, ?)", *values)
        return token, secret

    def all(self) -> list[Token]:
        return self._select("true")

    def with_secret(self, secret: str) -> Token | None:
        return next(iter(self._select("hash = ?", _hash(secret))), None)

    def revoke(self, tokens: Collection[Token]) -> None:
        if tokens:
            with self._db.write():
                self._db.execute_many("DELETE FROM tokens WHERE id = ?", ((t.id,) for t in tokens))

    def _select(self, where: str, *values: object) -> list[Token]:
        with self._db.read():
            rows = self._db.rows(f"SELECT * FROM tokens WHERE {where} ORDER BY created_us", *values)
        return [Token(id, name, by, on, bool(own), at) for _, id, name, by, on, own, at in rows]


def _hash(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()
