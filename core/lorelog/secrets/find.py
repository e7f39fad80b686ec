"""Finds the first rule that a text or a JSON-like value breaks.

Time is linear in the size of the input. An ordinary text costs a few substring searches: a rule
runs only if one of its markers is present, and a form only where one of its words stands.
"""

from lorelog.secrets.rules import (
    PHRASE_RULES,
    PHRASE_SIGNS,
    TOKEN_CHARACTERS,
    TOKEN_RULES,
    TOKEN_RUN_LENGTH,
    Rule,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_TOKEN_MARKERS = [(marker, rule) for rule in TOKEN_RULES for marker in rule.markers]
_PHRASE_MARKERS = [(marker, rule) for rule in PHRASE_RULES for marker in rule.markers]

# Translating a text to ones and zeros turns "is there a long run?" into one substring search.
_MASK = bytes(byte in TOKEN_CHARACTERS for byte in range(256))
_TOKEN_RUN = b"\x01" * TOKEN_RUN_LENGTH

# A word's shape has `a` and `A` for its letters, and `0` for its digits and less usual signs.
_SHAPES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ123456789!#$%&*+@\\^{|}~",
    b"a" * 26 + b"A" * 26 + b"0" * 23,
)
_SIGNS_OF_A_VALUE = (b"0", b"aAA", b"AAa", b"a" * 14, b"A" * 14)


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
    found = None if stored else next(secrets_in_forms(text), None)
    return found[0] if found else None


def secrets_in_forms(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the name, start and end of each secret that is known by the place it is written in."""
    if not any(map(_may_be_value, text.encode("ascii", "replace").translate(_SHAPES).split())):
        return
    from lorelog.secrets.forms import FORMS, WORDS

    # Lowering the first of these would change the text's length, and the second would become `k`.
    lowered = text.replace("\u0130", "?").replace("\u212a", "?").lower()
    if present := set(filter(lowered.__contains__, WORDS)):
        import lorelog.secrets.matching as matching  # loads `re`

        for form in FORMS:
            for word in filter(present.__contains__, form.words):
                for start, end in matching.form_spans(form, word, text, lowered):
                    yield form.name, start, end


def _may_be_value(shape: bytes) -> bool:
    """Words, paths and most names have none of these, so most texts load and compile no form."""
    return len(shape) >= 8 and (
        shape.count(b"aA") >= 2 or any(map(shape.__contains__, _SIGNS_OF_A_VALUE))
    )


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
