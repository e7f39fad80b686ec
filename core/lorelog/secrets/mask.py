"""Replaces secrets with the names of their rules, for text that is recorded rather than refused."""

from lorelog.secrets.find import find_secret, rules_for, secrets_in_forms

_MAX_ROUNDS = 4


def mask_secrets(text: str) -> str:
    """Return text in which `find_secret` finds nothing."""
    for _ in range(_MAX_ROUNDS):  # Masking one secret can complete the shape of another.
        if find_secret(text) is None:
            return text
        text = _masked(text)
    return f"[{name}]" if (name := find_secret(text)) else text


def _masked(text: str) -> str:
    """Rules may differ on where a secret ends. All their matches go, under the first's name."""
    import lorelog.secrets.matching as matching  # loads `re`

    found = [(rule.name, *span) for rule in rules_for(text) for span in matching.spans(rule, text)]
    found += secrets_in_forms(text)
    pieces, position, first = list[str](), 0, 0
    for start, rank, end in sorted((start, at, end) for at, (_, start, end) in enumerate(found)):
        if start >= position:
            pieces += (text[position:start], "")
            first = rank
        first, position = min(first, rank), max(position, end)
        pieces[-1] = f"[{found[first][0]}]"
    return "".join(pieces) + text[position:]
