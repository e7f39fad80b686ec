"""Every error that Lorelog raises. A message gives the cause and, if there is one, the next step.

No message repeats an entry's text or a secret.
"""


class LorelogError(Exception):
    """The base of all Lorelog errors."""


class InvalidInputError(LorelogError, ValueError):
    """The caller gave something blank, malformed or past a limit. Nothing was stored."""


class SecretError(InvalidInputError):
    """The entry holds something shaped like a secret. Nothing was stored."""

    def __init__(self, rule: str) -> None:
        super().__init__(
            f"refused: this looks like a secret ({rule}); "
            "say where the secret is kept instead of what it is"
        )
        self.rule = rule


class NotFoundError(LorelogError, LookupError):
    """No entry, person or device goes by that name."""


class AmbiguousError(LorelogError, LookupError):
    """A shortened id or a name fits more than one thing."""


class NotAllowedError(LorelogError):
    """A setting or the roster forbids this."""


class StoreError(LorelogError):
    """The home cannot be read or written. What it held is unchanged."""


class ClosedError(StoreError):
    """The memory has been closed in this process."""


class DamagedError(StoreError):
    """A file in the home no longer holds what was written to it."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}; run `lorelog repair`")
        self.problem = problem


class EmbedderError(LorelogError):
    """The embedding model cannot be loaded or used. Keyword search still works."""


class InvalidOperationError(LorelogError):
    """Operations from outside are malformed, wrongly signed or unlinked. None was stored."""


class ExtractorError(LorelogError):
    """The configured extractor cannot be reached or gave no usable answer. Nothing was saved."""


class ArchiveError(LorelogError):
    """The archive or its storage cannot be used now. Nothing on this computer is lost."""


class SyncError(LorelogError):
    """A peer could not be reached, refused us, or broke the protocol."""


class JoinWaitingError(SyncError):
    """The inviter has not answered through the storage yet. The join finishes by itself later."""
