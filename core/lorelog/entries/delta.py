"""What an edit changed, so that the same change can be made to another version.

An edit holds its whole result, and so repeats all that its parents said. Its `Delta` tells the
parts that its author wrote from those that it repeats, even after the parents are erased.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import msgspec
from msgspec.structs import replace

from lorelog import limits
from lorelog.entries.content import Content, Delta, format_metadata, parse_metadata

_TAG, _METADATA, _PINNED, _EXPIRES, _REPO = "tag:", "metadata:", "pinned", "expires", "repo"


def keys_of(content: Content) -> dict[str, str]:
    """The tags, metadata, pin, expiry and repository, each as JSON under a key of its own."""
    values = {f"{_METADATA}{key}": value for key, value in parse_metadata(content.metadata).items()}
    values |= {f"{_TAG}{tag}": True for tag in content.tags}
    values |= {_PINNED: content.pinned, _EXPIRES: content.expires_us, _REPO: content.repo}
    return {key: msgspec.json.encode(value).decode() for key, value in values.items()}


def with_keys(content: Content, keys: dict[str, str]) -> Content:
    values = {key: msgspec.json.decode(value) for key, value in sorted(keys.items())}

    def under(prefix: str) -> dict[str, Any]:
        return {
            k.removeprefix(prefix): value for k, value in values.items() if k.startswith(prefix)
        }

    return replace(
        content,
        tags=tuple(under(_TAG))[: limits.MAX_TAGS],
        metadata=format_metadata(under(_METADATA)),
        pinned=values[_PINNED],
        expires_us=values[_EXPIRES],
        repo=values[_REPO],
    )


def between(parents: Sequence[Content], content: Content) -> Delta:
    """A part is new if no parent has it, and removed if all of them do and `content` does not."""
    lines, keys = content.text.split("\n"), keys_of(content)
    old_lines = [set(parent.text.split("\n")) for parent in parents]
    old_keys = [keys_of(parent) for parent in parents]
    is_new = [all(line not in old for old in old_lines) for line in lines]
    return Delta(
        lines=_packed(is_new),
        keys=_packed(all(old.get(key) != keys[key] for old in old_keys) for key in sorted(keys)),
        # A line that another has replaced is changed, not removed.
        removes_lines=len(set.intersection(*old_lines).difference(lines)) > sum(is_new),
        removes_keys=bool(set.intersection(*map(set, old_keys)).difference(keys)),
    )


def changes_text(delta: Delta) -> bool:
    return any(delta.lines) or delta.removes_lines


def applied(delta: Delta, edited: Content, base: Content) -> Content:
    """`base` with the changes that `delta` says were made in `edited`."""
    new, keys = keys_of(edited), keys_of(base)
    if delta.removes_keys:
        keys = {key: value for key, value in keys.items() if key in new}
    keys |= {key: new[key] for key in compress(sorted(new), _unpacked(delta.keys))}
    text = _applied_to_text(delta, edited.text, base.text) if changes_text(delta) else base.text
    changed = replace(base, text=text if text.strip() else base.text)
    return changed if keys == keys_of(base) else with_keys(changed, keys)


def _applied_to_text(delta: Delta, edited: str, base: str) -> str:
    from lorelog.entries import alignment  # loads difflib, which few commands need

    old, new = base.split("\n"), edited.split("\n")
    written = set(compress(range(len(new)), _unpacked(delta.lines)))
    if len(written) == len(new):
        return edited
    lines = []
    for was, now in alignment.changes(old, new, set()):
        if now is not None and now in written:
            lines.append(new[now])
        elif was is not None and (now is not None or not delta.removes_lines):
            lines.append(old[was])
    return "\n".join(lines)


def _packed(flags: Iterable[bool]) -> bytes:
    """Eight flags to a byte, lowest bit first, with no zero bytes at the end."""
    number = int("".join("01"[flag] for flag in flags)[::-1], 2)
    return number.to_bytes((number.bit_length() + 7) // 8, "little")


def _unpacked(packed: bytes) -> Iterator[int]:
    return (byte >> place & 1 for byte in packed for place in range(8))
