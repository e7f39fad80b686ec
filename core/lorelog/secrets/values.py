"""Says where a value ends, and whether it is a credential or only stands in the place of one."""

import re
from enum import Enum, auto

from lorelog.secrets.lookalikes import (
    COMMIT,
    COMMIT_WORD,
    GPG_KEY_ID,
    PUBLIC_ID,
    UUID,
    is_gpg_key_id,
    is_word_for_password,
)
from lorelog.secrets.randomness import chance_bits


class Strength(Enum):
    """What the words around a value say of it."""

    PASSWORD = auto()  # It is a password, which a person may have made up.
    KEY = auto()  # It is a key or a token that grants something.
    WEAK = auto()  # The label has harmless meanings too.


# The least length and the least `chance_bits` of a secret.
_LEAST = {
    Strength.PASSWORD: (8, 0),
    Strength.KEY: (12, 2),
    Strength.WEAK: (16, 4),
}
_SHORT_CHARACTERS = 14  # A shorter value needs one more bit for each character that it lacks.
_JUDGED_CHARACTERS = 64
_LINE_CHARACTERS = 200

_OPENING = re.compile(r"""(?:\*\*(?=.*\*\*))?(?:[(\[]?[bNru@]?\\*(["'`])(?:\1\1)?)?""")
_AFTER_QUOTE = (
    r"""(?=[,;.:)\]}>/*|]*(?:\Z|\\*["'][A-Za-z_]{2}|<[/a-z]|\{"|\\+n|["']+\W*\Z|[a-z_]{3,}[=:(]))"""
)
_CLOSINGS = {quote: re.compile(rf"\\*{quote}{_AFTER_QUOTE}") for quote in "\"'`"}
_END_OF_BARE_VALUE = re.compile(
    r"</[\w:.-]+>|\]\]>|<br|\\n(?=[A-Z_]{3}|[a-z]{3}|\Z)"
    r"|[&;,](?:[A-Z]?[a-z_]{3,}|[A-Z_]{3,})\w*="
)

_NO_CREDENTIAL = re.compile(
    # Templates
    r"\A(?:\$\{[\w.]+(?:[:}\[]|\Z)|\$?\{\{|[#%]?\{[\w.]+(?:\}|\Z)|\$\([a-zA-Z_]{2,}(?:\)|\Z)"
    r"|%\(\w+\)|<[\w-]+>?\Z|\$(?:env:)?[A-Z_][A-Z0-9_]*\Z|%\w+%\Z)"
    r"|<[a-z][a-z_-]{2,}>|\{[a-z_][a-z_.]{2,}[}(]|\$\{[a-z]{3}|&lt;"
    # The next option, attribute or variable, where the label has no value of its own
    r"""|\A(?:--[a-z]{2}|[a-z_]{2,}=["'$]|[A-Z]+_[A-Z_]{2,}=)"""
    # Paths and addresses
    r"|\A(?:[~.]+/[\w.]|(?:s/|/*)[a-z]{3,}/[\w./-]*\Z|[A-Z]:\\|arn:|urn:|projects/)|[a-z]://"
    r"|\A[\w.+-]+@[\w-]+\.[a-z.]{2,}\Z|\.(?:com|org|net|io|dev|internal|local|pem|json|ya?ml|txt|html|gpg|asc|key|py)\b"
    # Hashes and encrypted values
    r"|\A(?i:sha-?[0-9]+|md5)[:=-]|\A(?:[0-9A-Fa-f]{2}:){5}"
    r"|\A(?:\$(?:[156y]|2[aby]|apr1|argon2\w+)\$|pbkdf2|ENC[\[(]|\{\w+\})"
    # The ids of cloud resources, and images with their tags
    r"|\A(?:i|sg|vpc|ami|vol|subnet|snap|eni)-[0-9a-f]{8,17}\W*\Z|\A[a-z][\w.-]+/[a-z][\w./-]+:\w"
    # A published port, and the name of a cipher
    r"|\A[0-9.]+(?::[0-9]+){1,2}(?:/(?:tcp|udp))?\W*\Z|\A(?i:aes|rsa)-?[0-9]{3,4}[-/]"
    # Regular expressions, escapes, and code
    r"|\\(?:x[0-9A-F]{2}|u[0-9A-F]{4}|f[BIRP]|\*\()|\A[0-9.]+\Z|\.[a-z]{3,}\(|[a-z]->[a-z]{2}|[a-z]{3}\|[a-z]{3,}\||\A\(\?[i=!<]|\[\^\W{1,3}\][+*]"
    r"|a-z|A-Z|0-9|\(\?[:P]|\\[sdwS][+*]|\[\^?\\[sdw]"
    # Examples, and values with a part left out
    r"|(?i:example|xxxx|abcdef|deadbeef)|\.\.\.\W*\Z|\A[\w-]+\.\.\.[\w-]+\Z|\*\*\*|###"
)
_CALL = re.compile(r"[$@&*]?([A-Za-z_][\w.]{2,})(?:[(\[{]|->|::)")
_ONE_WORD = re.compile(r"[A-Za-z][a-z'-]+|[A-Z_]+")
_ABOUT_A_SECRET = re.compile(r"[a-z_-]*(?:password|secret|token)[a-z_-]*")
_LETTERS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}")
_AFTER_USER = re.compile(r"[a-z]{3,}:(.+)")
# A word with the digits and the sign that a password policy asks for.
_MADE_UP = re.compile(r"(?=.*[A-Za-z]{2})(?=.*[0-9])(?=.*[!@#$%&*])[A-Za-z][\w!@#$%^&*?-]+")


def unwrap(text: str, start: int, end: int) -> tuple[int, int, bool]:
    """Where the value lies within a run of characters, and whether it is in quotes."""
    opening = _OPENING.match(text, start, end)
    assert opening, "it can match nothing"
    start, quote = opening.end(), opening[1]
    if quote:
        closings = [_CLOSINGS[quote]]
    else:  # The whole assignment may be within quotes.
        line = text[max(0, start - _LINE_CHARACTERS) : start].rpartition("\n")[2]
        closings = [_END_OF_BARE_VALUE, *(c for q, c in _CLOSINGS.items() if line.count(q) % 2)]
    ends = [found.start() for one in closings if (found := one.search(text, start, end))]
    return start, min(ends, default=end), bool(quote)


def is_secret(value: str, strength: Strength, lead: str, *, is_quoted: bool) -> bool:
    """`lead` is the text that comes before the value."""
    least_length, least_bits = _LEAST[strength]
    if len(value) < least_length or not value.isascii() or _NO_CREDENTIAL.search(value):
        return False
    if not is_quoted and (call := _CALL.match(value)) and chance_bits(call[1]) < 0:
        return False
    value = value.rstrip(".,;:)]}*|\\=\"'`").lstrip("([{")
    if len(set(value)) < 6 or PUBLIC_ID.fullmatch(value) or is_gpg_key_id(value, lead):
        return False
    if is_word_for_password(value):
        return False
    if UUID.fullmatch(value):
        return strength is not Strength.WEAK
    if COMMIT.fullmatch(value) and (strength is Strength.WEAK or COMMIT_WORD.search(lead)):
        return False
    if strength is Strength.WEAK and value.isupper() and GPG_KEY_ID.fullmatch(value):
        return False
    if strength is Strength.PASSWORD and _MADE_UP.fullmatch(value):
        return True
    if len(value) < _SHORT_CHARACTERS and _ONE_WORD.fullmatch(value):
        return False  # In another language than English, any word may look generated.
    if _ABOUT_A_SECRET.fullmatch(value) or _is_marked_up(value):
        return False
    if (pair := _AFTER_USER.fullmatch(value)) and len(pair[1]) >= 16:
        value = pair[1]
    shortfall = max(0, _SHORT_CHARACTERS - len(value))
    return chance_bits(value[:_JUDGED_CHARACTERS]) >= least_bits + shortfall


def _is_marked_up(value: str) -> bool:
    """Signs make a few words look generated, as in `C<$user>`, but they bring no digits."""
    if value.isalpha() or any(map(str.isdigit, value)):
        return False
    words = [word for word in _LETTERS.findall(value) if chance_bits(word) < 2]
    return sum(map(len, words)) >= 0.6 * sum(map(str.isalpha, value))
