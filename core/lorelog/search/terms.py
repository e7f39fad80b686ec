"""Cuts text into search terms, the same way for entries and for queries.

Words lose their case, accents and English endings. An identifier gives its parts and its whole, so
every case style meets every other. Scripts without spaces give characters and pairs of them.
Nothing is an operator. A term is stored as a 32-bit code; changing any of this needs a rebuild.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, pairwise
from zlib import crc32

from Stemmer import Stemmer

CODE_BYTES = 4
_MAX_CACHED_WORDS = 8_192  # Looking in a far larger cache costs as much as stemming.
_MAX_CACHED_CHUNKS = 200_000
_MAX_CACHED_CHUNK_CHARS = 64
_MAX_VERSION_PARTS = 4
_SHORT_HASH_CHARS = 7  # as git abbreviates

_STOP_TEXT = """
a about after again all also am an and any are as at be because been before being both but by can
could did do does doing done during each for from had has have having he her here hers herself him
himself his how i if in into is it its itself just me might more most much must my myself no nor not
of on once only or other our ours out over own same shall she should so some such than that the
their theirs them themselves then there these they this those through to too until up us very was we
were what when where which while who whom whose why will with would you your yours yourself
"""
STOP_WORDS = frozenset(_STOP_TEXT.split())

# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_TOKEN = (
    rf"(?P<unspaced>[{UNSPACED}]+)"
    rf"|(?P<name>{_LETTER}+(?:[-_.]+{_LETTER}+)*)(?P<sign>(?:\+\+|#)(?!\w))?"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_MARKS = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d\ufe0f]"
_CLITIC = r"(?i)\b(?:can|won|[a-z]{2,6}n)['\u2019]t\b|(?<=\w)['\u2019](?:s|d|m|re|ve|ll)\b"
# A hash stays whole, unless it could as well be a word and a number, like ed25519.
_HASH = r"(?=[0-9a-fA-F]{7,64}(?![A-Za-z0-9]))(?![a-fA-F]*[0-9]*(?![A-Za-z0-9]))"
_PART = re.compile(
    rf"(?<=-)g(?={_HASH})|(?:(?<![A-Za-z0-9])|(?<=-g)){_HASH}[0-9a-fA-F]+"  # as in `git describe`
    r"|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
)
_PLAIN_PATH = re.compile(r"-*([A-Za-z0-9]+(?:[-_./:][A-Za-z0-9]+)*)")
_VERSION = re.compile(r"[vV]?(\d+(?:\.\d+)+)")
_LONG_HASH = re.compile(r"(?![0-9]+$|[a-f]+$)[0-9a-f]{8,64}")
_THOUSANDS = re.compile(r"(?<![0-9,.])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?!,?[0-9])")
_PLAIN_LETTERS = str.maketrans("øØłŁđĐ\u0131", "oOlLdDi")
_PUNCTUATION = ".,;:!?()\"'`"

# Without its cache the stemmer keeps no state between calls, so threads can share it.
_stemmer = Stemmer("english", 0)


def words(text: str) -> list[str]:
    """The text's terms before stemming, in order and with repeats."""
    return [word for chunk in text.split() for word in _chunk_words(chunk)]


@lru_cache(_MAX_CACHED_WORDS)
def word_code(word: str) -> int:
    return crc32(_stemmer.stemWord(word).encode(errors="replace"))


def packed_codes(text: str) -> bytes:
    """The codes of the text's terms, little-endian, in order and with repeats."""
    return b"".join(map(_packed.__getitem__, text.split()))


class _PackedChunks(dict[str, bytes]):
    """Cached, since most of what stands between two spaces has been seen before."""

    def __missing__(self, chunk: str) -> bytes:
        packed = b"".join(
            [word_code(word).to_bytes(CODE_BYTES, "little") for word in _chunk_words(chunk)]
        )
        if len(self) >= _MAX_CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _MAX_CACHED_CHUNK_CHARS:
            self[chunk] = packed
        return packed


_packed = _PackedChunks()


def _chunk_words(chunk: str) -> list[str]:
    bare = chunk.strip(_PUNCTUATION)
    if bare.isascii() and (bare.isdigit() or (bare.isalpha() and bare[1:].islower())):
        return [] if bare.lower() in STOP_WORDS else [bare.lower()]
    if path := _PLAIN_PATH.fullmatch(bare):  # most identifiers, without the slow pattern
        return [word for name in path[1].replace(":", "/").split("/") for word in _name_words(name)]
    if not chunk.isascii():
        unmarked = re.sub(_MARKS, "", unicodedata.normalize("NFKD", chunk))
        chunk = unicodedata.normalize("NFC", unmarked).translate(_PLAIN_LETTERS)
    if len(chunk) > 1 and not any(map(str.isalnum, chunk)) and chunk.isascii():
        return [chunk.strip("`\"',") or chunk]  # an operator, such as && or ?.
    found = [number.replace(",", "") for number in _THOUSANDS.findall(chunk)]
    for token in re.finditer(_TOKEN, re.sub(_CLITIC, "", chunk)):
        if run := token["unspaced"]:
            found += run
            found += map("".join, pairwise(run))
        elif token["name"] and not token["sign"]:
            found += _name_words(token["name"])
        else:
            found.append(token[0].casefold())
    return found


def _name_words(name: str) -> list[str]:
    """A word, a version, a hash, or an identifier in any case style."""
    if name[-1].isdigit() and (version := _VERSION.fullmatch(name)):
        numbers = version[1].split(".", _MAX_VERSION_PARTS)
        return list(accumulate(numbers, "{}.{}".format))  # so that 3.11 finds 3.11.4
    found = []
    for segment in name.split("."):
        parts = _PART.findall(segment) if segment.isascii() else re.findall("[^-_]+", segment)
        if len(parts) > 1:
            found.append("".join(parts).casefold())
        for part in map(str.casefold, parts):
            # In capitals it is a name or a keyword: IT, US, NOT NULL.
            if part not in STOP_WORDS or (len(name) > 1 and name.isupper()):
                found.append(part)
    return found + [word[:_SHORT_HASH_CHARS] for word in found if _LONG_HASH.fullmatch(word)]
