"""Tells a generated string from a written one, for values that have no telling prefix.

Entropy cannot do this on strings so short: a long identifier has as much as a password. What
differs is that names, paths and versions are made of words and short pieces. In doubt, the answer
is "written".
"""

import re

_SEPARATORS = re.compile(r"[-_./+]")
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CASE_CHANGE = re.compile(r"[a-z][0-9]*[A-Z]")
# The digits in these make an identifier look generated.
_ALGORITHM = re.compile(
    r"(?:ed|x)(?:25519|448)|x509|secp256[kr]1|(?:sha|aes)(?:256|512)|base(?:32|64)|oauth2",
    re.IGNORECASE,
)
_VOWEL = re.compile(r"[aeiouy]", re.IGNORECASE)
_UNSPEAKABLE = re.compile(r"[^aeiouy]{5}|q[^ul]|[jvx][^aeiouycpt]|[^aeioubdnrt][jz]", re.IGNORECASE)


def looks_random(value: str) -> bool:
    """Say whether `value` is mostly generated, or has a long generated stretch."""
    value = _ALGORITHM.sub("Name", value)
    generated = sum(len(piece) for piece in _SEPARATORS.split(value) if _is_generated(piece))
    return generated >= 16 or generated > 0.55 * len(value) or _is_scrambled(value)


def _is_scrambled(value: str) -> bool:
    """Base64 has separators of its own, which can leave no piece long enough to judge."""
    changes_case = len(_CASE_CHANGE.findall(value)) >= 2
    return len(value) >= 16 and changes_case and _word_share(value) < 0.35


def _is_generated(piece: str) -> bool:
    if len(piece) < 8 or len(set(piece)) < 5 or piece.isdigit():
        return False
    if len(piece) < 16 and len(_RUNS.findall(piece)) < 3:
        return False
    return _word_share(piece) < 0.6


def _word_share(text: str) -> float:
    return sum(len(run) for run in _RUNS.findall(text) if _is_word(run)) / len(text)


def _is_word(run: str) -> bool:
    return len(run) >= 3 and bool(_VOWEL.search(run)) and not _UNSPEAKABLE.search(run)
