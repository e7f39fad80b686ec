"""Tells a generated string from a written one, for values that have no telling prefix.

Entropy cannot do this on strings so short: a long identifier has as much as a password. What
differs is that names, paths and versions are made of words and short pieces. In doubt, the answer
is "written".
"""

import re
from math import log2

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

# For each letter, those that often follow it in English words and names, and those that may.
_FOLLOWERS = {
    "a": ("clnrst", "bdgikmpuvy"), "b": ("aeilorsu", "bcdjpty"), "c": ("aehklot", "cirsu"),
    "d": ("aeios", "bdlrtu"), "e": ("cdlnrst", "aefgmpqvwxy"), "f": ("aefiloru", "cdsty"),
    "g": ("ehilnrsu", "acgmopt"), "h": ("aeiot", "lmrsuy"), "i": ("clnost", "abdefgmprvxz"),
    "j": ("aeosu", "iw"), "k": ("aeis", "dglmnoptuw"), "l": ("aeiloy", "dfstu"),
    "m": ("aeiop", "blmstuy"), "n": ("acdegiost", "fknpuv"), "o": ("lmnru", "abcdfgikopstvw"),
    "p": ("aeiloprt", "hsuwy"), "q": ("u", "l"), "r": ("aeiost", "cdgklmnruvy"),
    "s": ("eiostu", "achklpqwy"), "t": ("aehiors", "clptuy"), "u": ("belmnprst", "acdfgi"),
    "v": ("aei", "cmo"), "w": ("aehinors", "dl"), "x": ("aceipt", "mxy"),
    "y": ("lmnpst", "abcdeiorw"), "z": ("aeio", "ly"),
}  # fmt: skip
_HEXADECIMAL = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_ALPHABETS = (("[a-z]", 26), ("[A-Z]", 26), ("[0-9]", 10), ("[-_+/]", 2), (r"[^\w+/-]", 16))


def looks_random(value: str) -> bool:
    """Say whether `value` is mostly generated, or has a long generated stretch."""
    value = _ALGORITHM.sub("Name", value)
    generated = sum(len(piece) for piece in _SEPARATORS.split(value) if _is_generated(piece))
    return generated >= 16 or generated > 0.55 * len(value) or _is_scrambled(value)


def chance_bits(value: str) -> float:
    """How much better chance explains an ASCII string than writing does, in bits.

    It is the cost of the string as a name or a piece of code, less its cost as characters drawn
    evenly from the alphabets that it uses. Unlike `looks_random`, it can judge punctuation.
    """
    value = _ALGORITHM.sub("Name", value)
    size = sum(size for alphabet, size in _ALPHABETS if re.search(alphabet, value))
    if _HEXADECIMAL.fullmatch(value) and not value.isdigit():
        size = 16
    if size <= 12:
        return -len(value)  # It is a number.
    written = sum(map(_written_bits, "  " + value, " " + value, value, strict=False))
    return written - len(value) * log2(size)


def _written_bits(earlier: str, previous: str, character: str) -> float:
    """Roughly how surprising a character is after two others, in names and code."""
    if character.isdigit():
        return 3.8 if previous.isdigit() else 8.5 if previous.isalpha() else 6.5
    if not character.isalpha():
        bits = 4.5 if character in "-_./" else 8 if character in "()[],:=" else 11
        return bits if previous.isalnum() else bits + 2
    if previous.isdigit():
        return 8.5
    if not previous.isalpha():
        return 4.7 if character.islower() else 5.7
    if previous.islower() and character.isupper():
        return 10 if earlier.isupper() else 8.5
    often, sometimes = _FOLLOWERS[previous.lower()]
    letter = character.lower()
    bits = 3.1 if letter in often else 5.3 if letter in sometimes else 9
    if previous.isupper() and earlier.isalpha() and earlier.isupper() != character.isupper():
        return bits + 4  # A word has one capital, or nothing but capitals.
    return bits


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
