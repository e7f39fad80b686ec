"""Text as words and sentences, and how much a word says about where it came from."""

import re
import unicodedata
from itertools import pairwise

from lorelog.search.terms import STOP_WORDS, UNSPACED

# A script without spaces gives one word for each character. An escaped line break is no word.
_WORD = re.compile(
    r"(?:\\[nrt])*(\d+(?:[.,]\d+)+"
    rf"|[^\W_{UNSPACED}]+(?:[\u0300-\u036f\u0900-\u0963\u0970-\u0dff]+[^\W_{UNSPACED}]*)*"
    rf"(?:\+\+|#)?|[{UNSPACED}\u2600-\u27bf\U0001f300-\U0001faff])"
)
_SENTENCE_END = re.compile(r"[\n\r\u3002\uff01\uff1b\uff1f\u0964]|[.!?;][\"')*_\u201d]*\s")
_SYLLABLE = re.compile("[\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
_STOCK_TEXT = """
always never please make sure let know need want like use using prefer run keep mind note remember
thanks thank questions anything else far well way order get see think first next last time every
s t d m re ve ll don doesn isn
el la los las un una de del en que y es por para con mi tu su se lo al si
le les des du et est pour dans je vous il mon ton votre pas ne
der die das den ein eine und ist ich du sie wir mein dein nicht zu mit wenn bitte immer
и не на что это как если мне меня мой моя ваш ваша твой твоя вас тебя есть пожалуйста всегда
的 了 是 在 我 你 您 他 她 们 有 和 请 不 这 那 就 也 都 要 如 果 任 何 可 以 一 个 吗
"""
STOCK_WORDS = STOP_WORDS | frozenset(_STOCK_TEXT.split())
DENIALS = frozenset(
    ("no", "not", "never", "t", "avoid", "ne", "nicht", "не", "不")
)  # t as in don't
# How a reply says back what a person said of themselves. The `m` is that of "I'm".
_SECOND_PERSON = {
    "i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself",
    "we": "you", "us": "you", "our": "your", "ours": "yours",
}  # fmt: skip
_AFTER_YOU = {"am": "are", "was": "were", "m": "re"}
_MAX_PLAIN_WEIGHT = 6
_MAX_PLAIN_CHARS = 15  # A longer word is a name or a code.
_MAX_WEIGHT = 255


def words_in(text: str) -> list[str]:
    """Without letter case, punctuation and the commas in numbers."""
    words = _WORD.findall(text)
    joined = unicodedata.normalize("NFC", " ".join(words).casefold()).replace(",", "")
    return joined.split(" ") if words else []


def spans_in(text: str) -> list[tuple[int, int]]:
    """Where each of those words starts and ends."""
    return [word.span(1) for word in _WORD.finditer(text)]


def sentences_in(text: str, spans: list[tuple[int, int]]) -> list[range]:
    """The places of each sentence's words."""
    gaps = enumerate(pairwise(spans), 1)
    starts = [at for at, (a, b) in gaps if _SENTENCE_END.search(text[a[1] : b[0]])]
    return [range(*ends) for ends in pairwise([0, *starts, len(spans)])]


def in_second_person(words: list[str]) -> list[str]:
    return [
        (_AFTER_YOU if before == "i" else _SECOND_PERSON).get(word, word)
        for before, word in pairwise(["", *words])
    ]


def is_plain(word: str) -> bool:
    """Whether it is no number, code or ideogram."""
    is_code = any(map(str.isdigit, word)) or len(word) > _MAX_PLAIN_CHARS
    return not (is_code or _SYLLABLE.match(word))


def weight_of(word: str) -> int:
    """About its letters: 1 for a word of stock phrases, and double for a number or an ideogram."""
    if word in STOCK_WORDS:
        return 1
    return min(len(word), _MAX_PLAIN_WEIGHT) if is_plain(word) else min(2 * len(word), _MAX_WEIGHT)
