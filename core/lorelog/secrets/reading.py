"""Finds the values that a form gives, and judges from the words around each what it is.

Each reader takes the place of one of the form's words and the match that follows it, and yields
where the secrets lie. A reader can only dismiss a match, so the screen misses nothing without them.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from lorelog.secrets.labels import ENGLISH_WORDS, PASSWORD_WORDS
from lorelog.secrets.values import Strength, is_secret, unwrap

Spans = Iterator[tuple[int, int]]

_CONTEXT_CHARACTERS = 60
_MAX_ROW_CHARACTERS = 1000
_LONG_CHARACTERS = 190  # A form reads no more than 200 of a value, with its quotes.


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Before a short label these make it a credential's for certain: `apikey`, `rootpw`, "bot token".
_CREDENTIAL_KINDS = _set(
    "access account admin api app application auth authentication bearer bind bot client consumer "
    "db deploy encryption hmac identity jwt key licence license master mysql oauth personal pg "
    "private refresh require root secret security service shared signing smtp ssh store "
    "subscription user webhook wifi"
)
# Before these labels, these words name something that grants nothing.
_HARMLESS_KINDS = {
    "key": _set(
        "archive bucket cache column composite config dedup dedupe dict file foreign gnupg gpg "
        "group hash host idempotence idempotency index issue item kms lock lookup message object "
        "openpgp page partition pgp primary project pub public publishable query range record "
        "redis request routing row rsa s3 shard site sort table trace unique verify verifying"
    ),
    "secret": _set("pull"),
    "token": _set(
        "cancellation change continuation correlation csrf cursor fencing idempotence idempotency "
        "lease lock next page pagination request resume starting sync"
    ),
}
# After a label these name something about the credential, and not the credential.
_ATTRIBUTES = _set(
    "accessor address algorithm alias arn chars checksum cid class commit digest dir endpoint "
    "expires expiry field file filename fingerprint format fpr guid handle hash hashed hint host "
    "id identifier ids length md5 name names path pattern policy prefix pub public re ref "
    "reference regex regexp revision serial sha sha1 sha256 suffix thumbprint type uri url uuid "
    "version"
)
# After a label these leave it the subject. Any other makes it a modifier, as in "token bucket".
_COMPANIONS = _set(
    "admin always are as be became becomes been changed ci currently db dev development has here "
    "i is just live local must new now old prod production qa remains reset root rotated sandbox "
    "set should stage staging still string test updated value was we will you actually asked "
    "created equals gave generated it need probably requested sent simply use wanted"
)
_PREPOSITIONS = _set(
    "for of on in at to from with by used that de del di do para per pour van voor"
)
_EVERYDAY_WORDS = _set("pass auth authorization login")  # In a sentence they are seldom labels.
_MUST_STAND_ALONE = _set("pass pw psk mdp key auth")  # They occur within "bypass" and "monkey".

_WORD = re.compile(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+[0-9]*(?![a-z])")
_LAST_NAME = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]+[ _.-]?\Z")
_END_OF_LABEL = re.compile(r"""["'\n<>:=|]| --[a-z]""")
_POSSESSIVE = re.compile(r"\A['\u2019]s ")  # as in "the token's id"
# A README's badge, a .NET assembly's name, and the id of a request to AWS
_HARMLESS_TOKEN = re.compile(r"(?:\.svg\?|[Pp]ublicKey|--client-)\Z")
_CHANGE = re.compile(r"(?i)set|chang|rotat|updat|default")
_HEADING_ROW = re.compile(r"[\w \t|,;()*`\"/\r-]*")
_REST_OF_WORD = re.compile(r"[!#-&(-;=-_a-~]*")
_COOKIE = re.compile(r"(?i)(?:sess|sid|auth|token)[\w.-]{0,20}=([^\s;]+)")


def _is_joined(text: str, start: int) -> bool:
    """Say whether nothing, not even a capital, parts a word from the letters before it."""
    previous = text[start - 1 : start]
    return previous.isalpha() and previous.isascii() and previous.isupper() >= text[start].isupper()


def _word_before(text: str, start: int) -> str:
    name = _LAST_NAME.search(_before(text, start))
    words = _WORD.findall(name[0]) if name else []
    return words[-1].lower() if words else ""


def _strength(text: str, start: int, end: int, rest: str) -> Strength | None:
    """How sure a label makes it that its value is a credential. `rest` lies between the two."""
    label, kind = text[start:end].lower(), _word_before(text, start)
    if label in _MUST_STAND_ALONE and _is_joined(text, start) and kind not in _CREDENTIAL_KINDS:
        return None
    rest = _POSSESSIVE.sub(" ", rest)
    is_element = rest.rstrip().endswith((">", "[CDATA[")) and '="' in rest
    ending = "" if is_element else _END_OF_LABEL.split(rest, 1)[0].removeprefix("s")
    words = [word.lower() for word in _WORD.findall(ending)]
    # "Password hash for Ana" is about a hash, and "password for the hash server" is not.
    own = set(takewhile(lambda word: word not in _PREPOSITIONS, words))
    if own & _ATTRIBUTES or kind in _HARMLESS_KINDS.get(label, ()):
        return None
    if words[-1:] == ["to"] and not _CHANGE.search(_before(text, start) + ending):
        return None  # as in "send the token to …"
    is_phrase = bool(words) and " " in ending.rstrip()
    is_modifier = is_phrase and " (" not in ending and not own <= _COMPANIONS
    if label in _EVERYDAY_WORDS and (is_phrase or not rest.strip(" ")):
        is_option = text[start - 1 : start] in ("_", "-", ".") or text[start:end].isupper()
        is_meant = is_option or kind in _CREDENTIAL_KINDS or (label == "login" and is_phrase)
        return Strength.WEAK if is_meant and not is_modifier else None
    if text.endswith("$(", 0, start):
        return None  # the command `pwd`
    is_modifier &= label in ENGLISH_WORDS  # The words that show it are all English.
    if label in PASSWORD_WORDS:
        return Strength.WEAK if is_modifier else Strength.PASSWORD
    if is_modifier or _HARMLESS_TOKEN.search(_before(text, start)):
        return None
    if kind in _CREDENTIAL_KINDS or (text[start:end].isupper() and not is_phrase):
        return Strength.KEY
    is_parameter = text.endswith(("?", "&"), 0, start)
    if label == "key" and not (kind or is_phrase or is_parameter):
        return None  # the key of a map, far more often than not
    return Strength.WEAK


def _before(text: str, start: int) -> str:
    return text[max(0, start - _CONTEXT_CHARACTERS) : start]


def _value(text: str, start: int, end: int, strength: Strength, context: str = "") -> Spans:
    if "\xc0" <= text[end : end + 1] < "\u0250":
        return  # It is the start of a word with an accent.
    start, end, is_quoted = unwrap(text, start, end)
    if is_secret(text[start:end], strength, context, is_quoted=is_quoted):
        rest = _REST_OF_WORD.match(text, end) if end - start > _LONG_CHARACTERS else None
        yield start, rest.end() if rest else end


def _labelled(start: int, match: re.Match[str]) -> Spans:
    text = match.string
    if strength := _strength(text, start, match.start(), text[match.start() : match.start(1)]):
        lead = _before(text, start) + text[start : match.start(1)]
        yield from _value(text, *match.span(1), strength, lead)


def _column(start: int, match: re.Match[str]) -> Spans:
    """The cells below a label, as far as the rows keep their shape and the label does not recur."""
    text = match.string
    before = text[max(0, start - _MAX_ROW_CHARACTERS) : start].rpartition("\n")[2]
    heading = before + text[start : match.end()]
    separator = next((one for one in "|\t,;" if one in heading), None)
    if not separator:
        return
    if not (heading.startswith("|") or _HEADING_ROW.fullmatch(heading.rstrip("\n"))):
        return
    label, column = text[start : match.start()].lower(), before.count(separator)
    strength = _strength(text, start, match.start(), match[0].partition(separator)[0].rstrip())
    position = match.end()
    while strength:
        row = text[position : position + _MAX_ROW_CHARACTERS].partition("\n")[0]
        cells = row.split(separator)
        if len(cells) < len(heading.split(separator)) or label in row.lower():
            return
        cell = cells[column]
        if len(cell.split()) == 1:
            at = position + sum(map(len, cells[:column])) + column + cell.index(cell.strip())
            yield from _value(text, at, at + len(cell.strip()), strength, heading)
        position += len(row) + 1


def _placed(start: int, match: re.Match[str]) -> Spans:
    return _value(match.string, *match.span(1), Strength.PASSWORD)


def _word_ending_at(text: str, end: int, strength: Strength, separator: str | None) -> Spans:
    if words := text[max(0, end - _MAX_ROW_CHARACTERS) : end].split(" ")[-1].split():
        word = words[-1].partition(separator)[2] if separator else words[-1]
        if text.endswith(word, 0, end):
            yield from _value(text, end - len(word), end, strength)


def _cookies(start: int, match: re.Match[str]) -> Spans:
    for cookie in _COOKIE.finditer(match.string, *match.span(1)):
        yield from _value(match.string, *cookie.span(1), Strength.KEY)


def _before_label(start: int, match: re.Match[str]) -> Spans:
    text, label = match.string, _WORD.findall(match[1])[-1]
    at = match.end() - len(label)
    rest = text[match.end() : match.end() + _CONTEXT_CHARACTERS].partition("\n")[0]
    if rest[:1].isalpha():
        return
    if strength := _strength(text, at, match.end(), " ".join(rest.split(" ")[:2])):
        yield from _word_ending_at(text, start, strength, None)


READERS: dict[str, Callable[[int, re.Match[str]], Spans]] = {
    "label": _labelled,
    "column": _column,
    "placed": _placed,
    "before": lambda start, match: _word_ending_at(match.string, start, Strength.PASSWORD, ":"),
    "before label": _before_label,
    "cookie": _cookies,
}
