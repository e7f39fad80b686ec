"""A member's side of uploads: the consent, and which sessions it covers.

The consent is no setting, so no variable, file or page can give it, and it holds for one sign-in.
"""

from typing import Literal

from msgspec.structs import astuple, replace

from lorelog import limits
from lorelog.base.encoding import Record, decode, encode
from lorelog.base.times import to_us
from lorelog.engine.roster.access import WORKSPACE
from lorelog.entries.reader import Reader
from lorelog.errors import NotAllowedError
from lorelog.memory.parts import Parts
from lorelog.repos.never_share import NeverShare
from lorelog.repos.repos import Repos
from lorelog.sessions.capture import TOOL
from lorelog.sessions.records import Session
from lorelog.workspace.requests import Upload, UploadedCall

Mode = Literal["off", "metadata", "full"]

_CONSENT = "upload consent"


class _Consent(Record, frozen=True):
    scope: bytes  # the workspace's
    mode: Mode
    since_us: int
    full_since_us: int


class Uploads:
    def __init__(self, parts: Parts) -> None:
        """The first home has the sessions, and the consent for each team's workspace."""
        self._store, self._local = parts.store, parts.first.local
        self._sessions, home = parts.first.sessions(), parts.store.home
        self._key = f"{_CONSENT} {home.team}" if home.first else _CONSENT

    @property
    def mode(self) -> Mode | None:
        """None while this computer is not signed in, or its person has not been asked."""
        consent = self._consent()
        return consent.mode if consent else None

    def set_mode(self, mode: Mode) -> None:
        """The new mode covers the sessions that finish from now on."""
        scope, now, old = self._scope(), self._store.clock(), self._consent()
        if scope is None:
            raise NotAllowedError("this computer is not signed in; run `lorelog login`")
        since_us = old.since_us if old and old.mode != "off" else now
        full_since_us = old.full_since_us if old and old.mode == "full" else now
        consent = _Consent(scope, mode, since_us, full_since_us)
        with self._local.db.write():
            self._local.db.set_meta(self._key, encode(consent))

    def withdraw(self) -> None:
        """Drop the consent on signing in or out, so that uploads never resume without a new one."""
        if self._local.is_in_use:
            with self._local.db.write():
                self._local.db.set_meta(self._key, None)

    def due(self) -> list[Upload]:
        """The next sessions to upload, as many as fit in one request."""
        consent, local = self._consent(), self._local
        if consent is None or consent.mode == "off":
            return []
        self._sessions.update()
        never_share, repos = NeverShare(self._store), Repos(self._store, Reader(self._store, None))
        self._store.catch_up()  # It must not have to while `local.db` is being read.
        idle_us = self._store.clock() - int(limits.SESSION_IDLE_SECONDS * 10**6)
        uploads, room = list[Upload](), limits.MAX_UPLOAD_BYTES
        with local.db.read():
            for session in local.sessions.not_uploaded(consent.since_us, idle_us):
                if not never_share.on(None, session.id) and repos.team_check.has_stayed(session.id):
                    upload = self._upload(session, consent)
                    if (room := room - len(encode(upload))) < 0:
                        break
                    uploads.append(upload)
        return uploads

    def note_sent(self, uploads: tuple[Upload, ...]) -> None:
        with self._local.db.write():
            for upload in uploads:
                self._local.sessions.set_uploaded(upload.id, upload.finished_us)

    def _upload(self, session: Session, consent: _Consent) -> Upload:
        started_us, finished_us = to_us(session.started_at, 0), to_us(session.last_event_at, 0)
        is_full = consent.mode == "full" and finished_us > consent.full_since_us
        calls = tuple(
            UploadedCall(
                tool=event.tool or "unknown",
                at_us=event.at_us,
                duration_ms=event.duration_ms,
                success=None if event.success is None else bool(event.success),
                summary=event.summary if is_full else None,
            )
            for event in self._local.sessions.events(session.id)
            if event.kind == TOOL
        )
        tokens = astuple(session.tokens) if session.tokens else None
        about = (session.id, session.agent, session.repo, session.branch)
        upload = Upload(*about, started_us, finished_us, tokens, calls).masked()
        while len(encode(upload)) > limits.MAX_UPLOAD_BYTES:  # Keep only its latest calls.
            upload = replace(upload, calls=upload.calls[len(upload.calls) // 8 + 1 :])
        return upload

    def _scope(self) -> bytes | None:
        return self._store.replica.read_access().scopes.get(WORKSPACE)

    def _consent(self) -> _Consent | None:
        if not self._local.is_in_use:
            return None
        with self._local.db.read():
            stored = self._local.db.get_meta(self._key)
        consent = decode(stored, _Consent) if stored else None
        return consent if consent and consent.scope == self._scope() else None
