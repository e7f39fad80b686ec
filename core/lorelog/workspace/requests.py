"""What a member's computer can ask of the workspace, and the values in its replies."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from lorelog import limits
from lorelog.base.encoding import Bytes32, Count, Record
from lorelog.drafts.draft import DraftDecision, Evidence
from lorelog.engine.roster.credentials import Name
from lorelog.engine.roster.events import Role
from lorelog.engine.roster.names import checked_name
from lorelog.entries.checks import checked_label
from lorelog.entries.content import Label, Moment
from lorelog.errors import InvalidInputError
from lorelog.secrets import mask_secrets
from lorelog.sessions.capture import cut_summary

Summary = Annotated[str, Meta(max_length=limits.MAX_SUMMARY_CHARS)]


class UploadedCall(Record, frozen=True):
    tool: Label
    at_us: Moment
    duration_ms: Count | None
    success: bool | None
    summary: Summary | None  # only in a full upload


class Upload(Record, frozen=True):
    """A finished session. There is no place in it for a prompt, a reply or any output."""

    id: Label
    agent: Label
    repo: Label | None
    branch: Label | None
    started_us: Moment
    finished_us: Moment
    tokens: tuple[Count, Count, Count] | None  # input, output, cached
    calls: tuple[UploadedCall, ...]

    def masked(self) -> Upload:
        """With no secret, and each text within its limit. Sender and receiver both apply it."""
        calls = tuple(
            replace(one, tool=_label(one.tool), summary=one.summary and cut_summary(one.summary))
            for one in self.calls
        )
        repo, branch = (one and _label(one) for one in (self.repo, self.branch))
        return replace(self, repo=repo, branch=branch, calls=calls)


def _label(text: str) -> str:
    return mask_secrets(text)[: limits.MAX_LABEL_CHARS]


class Visit(Record, frozen=True, tag="visit"):
    """The reply is every `Suggestion` that waits for this person."""

    uploads: tuple[Upload, ...]
    verdicts: tuple[DraftDecision, ...]


class SetRole(Record, frozen=True, tag="set role"):
    """With no role the person leaves: their own part, uploads, drafts and tokens go."""

    person: Bytes32
    role: Role | None


class DeleteAccount(Record, frozen=True, tag="delete account"):
    """As leaving, and the lessons that they shared from their uploads go too."""

    person: Bytes32


class IssueToken(Record, frozen=True, tag="issue token"):
    name: Name
    is_personal: bool

    @classmethod
    def checked(cls, name: str, is_personal: bool) -> IssueToken:
        return cls(checked_name(name), is_personal)


def checked_id(given: str) -> str:
    """An id as a person typed it, made fit for a request."""
    if not (id := checked_label("id", given)):
        raise InvalidInputError("the id is blank; give one")
    return id


class RevokeToken(Record, frozen=True, tag="revoke token"):
    id: Label


class ListTokens(Record, frozen=True, tag="list tokens"):
    pass


class ListPart(Record, frozen=True, tag="list part"):
    """The reply is one page of entries, and empty past the last."""

    start: Count = 0


class ForgetInPart(Record, frozen=True, tag="forget in part"):
    id: Label


class Wipe(Record, frozen=True, tag="wipe"):
    pass


Request = (Visit | SetRole | DeleteAccount | ListPart | ForgetInPart | Wipe) | (
    IssueToken | RevokeToken | ListTokens
)


class Suggestion(Struct, frozen=True):
    id: Annotated[str, Meta(pattern="^[0-9a-f]{32}$")]
    text: str
    repo: str | None
    evidence: tuple[Evidence, ...]
