"""Lines that govern what follows them, as "Never do any of these." does.

An item that lost such a line could say the opposite of what its file says. So in any language, a
list keeps the paragraph before it. The words here only tell which lines reach further than that.
Imports and documents both go by these rules. Hooks import this, so it imports little.
"""

import re
from collections import namedtuple

from lorelog import limits
from lorelog.secrets import find_secret, mask_secrets

_COLON = re.compile(r"[:\uff1a\ufe55\u2026\u2193\U0001f447][*_`\s]{0,4}(?:</\w+>)?$")
_LABEL = re.compile(
    r"[^\w*]{0,9}(?:(\*{1,3}|_{1,3})[^*\n]+\1|<(b|strong|u)>[^<]+</\2>)[^\w*]{0,9}(?:\([^()]*\):?)?"
    r"|#+[^\W\d].{0,80}|\[[^\]\n]+\]|={2,}.+={2,}"
)
_AHEAD = re.compile(
    r"(?i)\b(?:following|follows|below|these|folgend\w*|nachstehend\w*|unten|suivante?s?|ci-dessous"
    r"|qui suit|siguientes?|continuación|seguintes?|abaixo|seguent[ei]|volgende|następując\w*"
    r"|poniż\w*|följande|aşağıdaki\w*|следующ\w*|ниже|наступн\w*|berikut)\b"  # noqa: RUF001
    r"|以下|下列|如下|下面|下記|次の|다음|아래"
)
_BACK = re.compile(
    r"(?i)\b(?:above|foregoing|preceding|oben|obige\w*|ci-dessus|lo anterior|anteriores|acima"
    r"|sopra|bovenstaande|powyż\w*|выше\w*)\b|^\W*(?:(?:all|none|any) of )?(?:these|those) are\b"
    r"|\b(?:any|all|none) of (?:these|those|them)\b|以上|上述|上記|これら|위의"
)
_FORBIDS = re.compile(
    r"(?i)(?<![^\W_])(?:never|not|no|don['\u2019]?ts?|avoid\w*|forbid\w*|prohib\w*|banned"
    r"|disallow\w*|deprecated|anti.?patterns?|mistakes|bad|wrong|nie(?:mals)?|nicht|kein\w*"
    r"|verbot\w*|vermeid\w*|jamais|interdi\w*|[eé]vit\w*|nunca|proibid\w*|vietat\w*|nooit|nigdy"
    r"|никогда|не|нельзя|запре\w*)(?![^\W_])"
    r"|禁止|严禁|不要|不得|不可|不能|避免|切勿|ない|금지|❌|🚫|⛔"
)
_SHORT_WORDS = 4
_SENTENCE_CHARS = 120
_MOST_LEADS = 4  # that one item carries


class Lead(namedtuple("Lead", "line text")):
    @property
    def is_label(self) -> bool:
        """Whether it serves as a heading, as a line that is all bold or all capitals does."""
        is_line = "\n" not in self.text
        return is_line and bool(_LABEL.fullmatch(self.text) or self.text.isupper())

    @property
    def is_explicit(self) -> bool:
        """Whether its form or its words show that it is about what follows."""
        return self.is_label or ends_open(self.text) or bool(_AHEAD.search(self.text))

    @property
    def governs(self) -> bool:
        return self.is_explicit or forbids(self.text)

    @property
    def reaches_sections(self) -> bool:
        """Whether it also governs the sections under its own, if it stands just before them."""
        return self.is_explicit or (len(self.text) <= _SENTENCE_CHARS and forbids(self.text))

    @property
    def is_short(self) -> bool:
        return len(self.text.split()) <= _SHORT_WORDS and len(self.text) <= _SENTENCE_CHARS

    @property
    def is_title(self) -> bool:
        """A few words that are no sentence, as a heading is that has lost its marks."""
        return self.is_short and self.text[-1].isalnum()


def lead_of(line: int, text: str) -> Lead:
    """Every item repeats it, so it is kept short, and a secret in it must not cost them all."""
    if len(text) > limits.MAX_TITLE_CHARS:
        half = limits.MAX_TITLE_CHARS // 2
        text = f"{text[:half]} ... {text[-half:]}"
    return Lead(line, mask_secrets(text))


def ends_open(text: str) -> bool:
    return bool(_COLON.search(text[-20:]))


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(text))


def points_back(text: str) -> bool:
    return len(text) <= limits.MAX_TITLE_CHARS and not ends_open(text) and bool(_BACK.search(text))


def names_a_secret(line: str, following: str) -> bool:
    """As `password:` does. Such a line is about the next one only."""
    return bool(find_secret(f"{line} {following}"))


def after(earlier: list[Lead], new: list[Lead]) -> list[Lead]:
    """The leads in force after new ones, outermost first. Each ends the last one of its form.

    So in "Never do these. **Git** ... **Databases** ..." the first sentence governs both lists.
    """
    if not new:
        return earlier
    if not (new[0].is_explicit or new[0].is_title):
        # A remark between two lists ends no label or outer line.
        kept = earlier if earlier and earlier[-1].is_label else earlier[:-1]
    else:
        place = max(len(earlier) - len(new), 0)
        alike = [at for at, one in enumerate(earlier[: place + 1]) if _is_like(one, new[0])]
        if not alike and not new[0].is_label and _is_only_a_place(new[0]):
            place = len(earlier)
        kept = earlier[: alike[-1] if alike else place]
    leads = kept + new
    return leads if len(leads) <= _MOST_LEADS else leads[:1] + leads[1 - _MOST_LEADS :]


def _is_only_a_place(lead: Lead) -> bool:
    """As "In SQL:" is. It narrows the label before it, and says nothing of its own."""
    return lead.is_short and bool(re.match(r"(?i)\W*(?:in|on|for|with|when|during)\b", lead.text))


def _is_like(one: Lead, other: Lead) -> bool:
    return one.is_explicit and one.is_label == other.is_label
