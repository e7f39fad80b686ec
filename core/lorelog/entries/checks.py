"""From what a caller passes to content that may be stored, or to one clear refusal."""

import contextlib
import json
import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict, cast

import msgspec

from lorelog import limits
from lorelog.base.repo_names import repository_name
from lorelog.base.times import When, iso_or_none, to_us
from lorelog.engine.roster.access import ME, SHARED, TEAM
from lorelog.entries import metadata_filter
from lorelog.entries.content import (
    KEY,
    Content,
    format_metadata,
    metadata_and_paths,
    nesting,
    parse_metadata,
)
from lorelog.entries.file_paths import KEY_PREFIX
from lorelog.errors import InvalidInputError, SecretError

Tags = Iterable[str] | str


class Details(TypedDict, total=False):
    """All that an entry may have besides its text."""

    key: str | None  # names the entry within its scope, namespace and repository
    scope: str
    tags: Tags | None
    metadata: Mapping[str, Any] | None
    namespace: str | None
    agent: str | None
    repo: str | None
    session: str | None
    created_at: When | None
    pinned: bool
    expires_at: When | None
    paths: Iterable[str] | str | None  # files or patterns, from the top of the repository


FIELDS = frozenset({"text", *Details.__annotations__})


def checked_entry(
    given: Mapping[str, Any],
    now_us: int,
    namespace_for: Callable[[object], str | None],
    *,
    stored: bool = False,
) -> tuple[str, Content]:
    """The scope and content of a new entry, or of one that was `stored` before and comes back."""
    if not isinstance(given, Mapping):
        raise InvalidInputError('an entry must be a mapping, such as {"text": "..."}')
    if unknown := given.keys() - FIELDS:
        raise InvalidInputError(f"an entry has no field {min(map(str, unknown))[:40]!r}; remove it")
    created, expires = given.get("created_at"), given.get("expires_at")
    content = checked_content(
        stored=stored,
        text=checked_text(given.get("text")),
        created_us=now_us if created is None else to_us(created, now_us),
        tags=checked_tags(given.get("tags")),
        metadata=_stored_metadata(given),
        agent=checked_label("agent", given.get("agent")),
        repo=checked_repo(given.get("repo")),
        session=checked_label("session", given.get("session")),
        namespace=namespace_for(given.get("namespace")),
        pinned=checked_switch("pinned", given.get("pinned")),
        expires_us=checked_expiry(expires, now_us),
    )
    return checked_scope(given.get("scope") or ME), content


def details_of(scope: str, content: Content) -> Details:
    """The reverse of `checked_entry`, in what JSON can hold."""
    metadata, paths = metadata_and_paths(content.metadata)
    details = Details(
        scope=scope,
        tags=content.tags,
        metadata=metadata,
        namespace=content.namespace,
        agent=content.agent,
        repo=content.repo,
        session=content.session,
        created_at=iso_or_none(content.created_us),
        pinned=content.pinned,
        expires_at=iso_or_none(content.expires_us),
    )
    details |= Details(paths=paths) if paths else {}
    return details | (Details(key=content.key) if content.key else {})


def checked_content(*, stored: bool = False, **fields: Any) -> Content:
    try:
        content = Content(**fields)
    except ValueError:
        raise _too_deep() from None
    if len(content.tags) > limits.MAX_TAGS:
        raise InvalidInputError(f"an entry can have {limits.MAX_TAGS} tags; use fewer")
    if len(metadata_and_paths(content.metadata)[1]) > limits.MAX_PATHS:
        raise InvalidInputError(f"an entry can have {limits.MAX_PATHS} paths; use a pattern")
    if rule := content.secret(stored=stored):
        raise SecretError(rule)
    return content


def checked_scope(scope: object) -> str:
    if scope not in (ME, *SHARED):
        raise InvalidInputError(f"the scope must be {ME!r} or {TEAM!r}")
    return str(scope)


def checked_text(text: object) -> str:
    if text is not None and not isinstance(text, str):
        raise InvalidInputError("the text must be a string")
    if not text or text.isspace():
        raise InvalidInputError("the text is blank; say what to remember")
    if len(text) > limits.MAX_TEXT_BYTES or len(utf8("text", text)) > limits.MAX_TEXT_BYTES:
        raise InvalidInputError(
            f"the text is longer than {limits.MAX_TEXT_BYTES // limits.KIB} KiB; "
            "split it into several entries"
        )
    return text


def checked_tags(tags: Tags | None) -> tuple[str, ...]:
    """Tags may also come in one string, as `db, ci` or as a JSON list."""
    if isinstance(tags, str):
        text, tags = tags, tags.split(",")
        with contextlib.suppress(msgspec.DecodeError, UnicodeError):
            tags = msgspec.json.decode(text, type=list[str])
    if tags is not None and (isinstance(tags, Mapping) or not isinstance(tags, Iterable)):
        raise InvalidInputError("tags must be a list of strings")
    return tuple(dict.fromkeys(tag for given in tags or () if (tag := checked_label("tag", given))))


def checked_paths(paths: object) -> list[str]:
    return list(dict.fromkeys(map(checked_path, _strings("paths", paths))))


def checked_path(given: object) -> str:
    if not isinstance(given, str) or not given.strip():
        raise InvalidInputError("a path must be a string that is not blank")
    path = posixpath.normpath(given.strip().replace("\\", "/"))
    if len(utf8("path", path)) > limits.MAX_PATH_CHARS or not path.isprintable():
        raise InvalidInputError(f"a path is one line of at most {limits.MAX_PATH_CHARS} characters")
    if path.partition("/")[0] in ("", ".", "..", "~"):
        raise InvalidInputError("a path must lie within the repository, as src/app.py does")
    return path


def checked_ids(ids: object) -> list[str]:
    if len(listed := _strings("ids", ids)) > limits.MAX_REPLACED:
        raise InvalidInputError(f"an entry can replace {limits.MAX_REPLACED} others; name fewer")
    return listed


def checked_label(what: str, label: object) -> str | None:
    if label is None:
        return None
    if not isinstance(label, str):
        raise InvalidInputError(f"the {what} must be a string")
    label = label.strip()
    if len(label) > limits.MAX_LABEL_CHARS or "\n" in label or "\0" in label:
        raise InvalidInputError(
            f"the {what} must be one line of at most {limits.MAX_LABEL_CHARS} characters"
        )
    return label if utf8(what, label) else None


def checked_key(key: object) -> str:
    """Unlike a label it is kept exactly, since `a` and `a ` may name different things."""
    if not isinstance(key, str) or not 0 < len(key) <= limits.MAX_KEY_CHARS:
        raise InvalidInputError(
            f"the key must be a string of 1 to {limits.MAX_KEY_CHARS:,} characters"
        )
    utf8("key", key)
    return key


def checked_repo(repo: object) -> str | None:
    return (name := checked_label("repository", repo)) and repository_name(name)


def checked_metadata(metadata: object) -> str:
    if metadata is None:
        return ""
    try:
        if not isinstance(metadata, Mapping):
            raise TypeError
        text = format_metadata(metadata)
    except TypeError, UnicodeError, OverflowError:
        raise InvalidInputError("metadata must map strings to what JSON can hold") from None
    except RecursionError:
        raise _too_deep() from None
    checked_paths(metadata_and_paths(text)[1] if KEY_PREFIX in text else ())
    if len(text.encode()) > limits.MAX_METADATA_BYTES:
        raise InvalidInputError(
            f"the metadata is larger than {limits.MAX_METADATA_BYTES // limits.KIB} KiB; shorten it"
        )
    return text


def checked_metadata_filter(wanted: object) -> tuple[metadata_filter.Condition, ...]:
    """It has the limits of the metadata that it could match."""
    if not (text := checked_metadata(wanted)):
        return ()
    try:  # They would be encoded as null, which matches every entry that lacks the key.
        json.dumps(msgspec.to_builtins(dict(cast(Mapping[str, Any], wanted))), allow_nan=False)
    except ValueError:
        raise InvalidInputError("a filter cannot hold NaN or infinity; give a number") from None
    if nesting(parsed := parse_metadata(text)) > limits.MAX_METADATA_DEPTH + 1:
        raise _too_deep()
    if len(found := tuple(metadata_filter.conditions(parsed))) > limits.MAX_FILTERED_KEYS:
        raise InvalidInputError(f"a filter can name {limits.MAX_FILTERED_KEYS} keys; name fewer")
    return found


def checked_switch(what: str, value: object) -> bool:
    if value not in (None, True, False):
        raise InvalidInputError(f"{what} must be true or false")
    return bool(value)


def checked_expiry(when: When | None, now_us: int) -> int | None:
    if when is None or str(when).strip().lower() == "never":
        return None
    return to_us(when, now_us, future=True, day_end=True)


def checked_limit(limit: int) -> int:
    if not isinstance(limit, int) or limit < 1:
        raise InvalidInputError("the limit must be a whole number of at least 1")
    return min(limit, 2**31)


def checked_page(limit: int | None, offset: int) -> slice:
    if not isinstance(offset, int) or offset < 0:
        raise InvalidInputError("the offset must be a whole number of at least 0")
    start = min(offset, 2**31)
    return slice(start, None if limit is None else start + checked_limit(limit))


def utf8(what: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInputError(f"the {what} is not valid Unicode; save it as UTF-8") from None


def _strings(what: str, given: object) -> list[str]:
    """One string stands for a list of one."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    listed: list[Any] = [*cast(Iterable[Any], given)] if is_list else [given] if given else []
    if not all(isinstance(one, str) for one in listed):
        raise InvalidInputError(f"the {what} must be a list of strings")
    return listed


def _stored_metadata(given: Mapping[str, Any]) -> str:
    """An entry's paths and its key are kept among its metadata."""
    metadata, paths = checked_metadata(given.get("metadata")), given.get("paths")
    more: dict[str, Any] = {KEY_PREFIX + one: True for one in checked_paths(paths)} if paths else {}
    if given.get("key") is not None:
        more[KEY] = checked_key(given["key"])
    return checked_metadata(parse_metadata(metadata) | more) if more else metadata


def _too_deep() -> InvalidInputError:
    return InvalidInputError(
        f"the metadata is nested more than {limits.MAX_METADATA_DEPTH} deep; flatten it"
    )
