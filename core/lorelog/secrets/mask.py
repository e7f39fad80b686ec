"""Replaces secrets with the names of their rules, for text that is recorded rather than refused."""

from lorelog.secrets.find import find_secret, rules_for

_MAX_ROUNDS = 4


def mask_secrets(text: str) -> str:
    """Return text in which `find_secret` finds nothing."""
    for _ in range(_MAX_ROUNDS):  # Masking one secret can complete the shape of another.
        if find_secret(text) is None:
            return text
        import lorelog.secrets.matching as matching  # loads `re`

        for rule in rules_for(text):
            pieces, position = list[str](), 0
            for start, end in matching.spans(rule, text):
                if start >= position:
                    pieces += (text[position:start], f"[{rule.name}]")
                position = max(position, end)
            text = "".join(pieces) + text[position:]
    return f"[{name}]" if (name := find_secret(text)) else text
