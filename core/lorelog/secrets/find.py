"""Finds the first rule that a text or a JSON-like value breaks.

Time is linear in the size of the input. An ordinary text costs a few substring searches: a rule
runs only if one of its markers is present.
"""

from lorelog.secrets.rules import (
    PHRASE_RULES,
    PHRASE_SIGNS,
    TOKEN_CHARACTERS,
    TOKEN_RULES,
    TOKEN_RUN_LENGTH,
    Rule,
)

_TOKEN_MARKERS = [(marker, rule) for rule in TOKEN_RULES for marker in rule.markers]
_PHRASE_MARKERS = [(marker, rule) for rule in PHRASE_RULES for marker in rule.markers]

# Translating a text to ones and zeros turns "is there a long run?" into one substring search.
_MASK = bytes(byte in TOKEN_CHARACTERS for byte in range(256))
_TOKEN_RUN = b"\x01" * TOKEN_RUN_LENGTH


def find_secret(text: str, *, stored: bool = False) -> str | None:
    """Return the name of a rule that `text` breaks, such as "GitHub token", or None.

    A text that is `stored` already, on any device, is held only to the first release's rules.
    """
    rules = rules_for(text)
    if rules:
        # Imported late because it loads `re`, which takes far longer than this whole package.
        import lorelog.secrets.matching as matching

        for rule in rules:
            if next(matching.spans(rule, text), None):
                return rule.name
    return None


def rules_for(text: str) -> list[Rule]:
    """Return the rules that `text` could break, going by their markers."""
    if _TOKEN_RUN in text.encode("ascii", "replace").translate(_MASK):
        rules = [rule for marker, rule in _TOKEN_MARKERS if marker in text]
    elif any(map(text.__contains__, PHRASE_SIGNS)):
        rules = []
    else:
        return []
    lowered = text.lower()
    rules += [rule for marker, rule in _PHRASE_MARKERS if marker in lowered]
    return list(dict.fromkeys(rules))


def find_secret_in(value: object, *, stored: bool = False) -> str | None:
    """Like `find_secret`, over every string in nested lists, tuples and dicts, keys included.

    A dict item also counts as an assignment of its value to its key.
    """
    pending = [value]
    seen: set[int] = set()
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            if name := find_secret(item, stored=stored):
                return name
        elif isinstance(item, (list, tuple, dict)) and id(item) not in seen:
            seen.add(id(item))
            pending.extend(_parts(item) if isinstance(item, dict) else reversed(item))
    return None


def _parts(mapping: dict[object, object]) -> list[object]:
    parts: list[object] = []
    for key, value in reversed(mapping.items()):
        if isinstance(key, str) and isinstance(value, str):
            # Spelled as in compact JSON, which is the form that the screen sees.
            parts.append(f'"{key}":"{value}"')
        parts += (value, key)
    return parts
