"""Which parts of a prompt the user typed. When in doubt, a part is left out.

A prompt is one string, in which typing is mixed with whatever was pasted, attached or put there by
the host. Some of that says where it ends, as a fence or a tag does. A mail or a document does not,
so nothing after its start counts. Hooks import this, so it needs only the standard library.
"""

import re
from collections.abc import Iterator

from lorelog import limits

_OPENING_CHARS = 200  # of a line, by which its kind is known
_GAP = "\ufffc"  # stands where something was left out

_NOTICE = (
    r"(?i)\s*(?:<[\w-]{0,40}(?:message|notification|command|task)[\w-]*[\s>]|\[(?:system|request)"
    r"|\w+ hook (?:feedback|error)|this session is being continued|another \w+ session|caveat:"
    r"|(?:message|report) from |you are an? |your task is "
    r"|automation: .{0,300}\sautomation id: )"
)
_BLOCK_OPENING = r"```+|~~~+|\"\"\"|'''|<!--|<([A-Za-z][\w:.-]{0,60})(?:\s[^<>]{0,400})?>"
_QUOTED_LINE = r"\t| {2,}\S| ?[>|│⎿●⏺•✦]"
_DOCUMENT = (
    r"(?i)\W{0,4}(?:from|to|cc|subject|sent|date|title|user|human|assistant|system|agent)\W{0,2}:"
    r"|(?:hi|hello|hey|dear)(?! claude| codex| cursor| gemini)(?: [\w.]+){0,2}[,!]?$"
    r"|\W*(?:begin )?(?:forwarded|original) message|on .* wrote:"
    r"|(?:\S+ +){1,2}\W?\d+:\d\d ?[ap]m\W*$"
    r"|#{1,6} |[-=_*]{3}|[$%] \w|\S+@\S+[$#] |diff --git|\[(?:pasted|attach|file)"
    r"|.*(?:from lorelog|lorelog's|lorelog, the|quoted text is what its author)"
    r"|\W{0,2}(?:[0-9a-f]{7,64} +|excerpt \()"
)
_MACHINE_LINE = (
    r"[\[{}<]|\d{4}-\d\d-\d\d|\d\d?:\d\d|\d+[:|\t→]|//|/\*|#|-- |@@|\+|Traceback|at \S+ \(|npm [EW]"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED|PASS)\b|\S+:\d+"
    r"|(?!(?i:(?:please )?remember(?::| this\b| that\b))).*[{};]$"
)
_LABEL = r"[*@]*[\w.-]+(?: [A-Z]\w+)?(?: \([^()]*\))?\**:\**(?: |$)"
# What stands before a colon: words that lead on to the user's own, or to someone else's.
_OWN_LEAD = (
    r"(?i)\b(?:remember|mind|note|notes|fyi|btw|ps|nb|also|context|background|reminder|important"
    r"|rules?|preferences?|conventions?|habit|policy|peeve|heads.up|aside|things?|about me|tip"
    r"|generally|general|forward|now on|future|record|reference|always|never|again|please)\b"
)
_OTHERS_LEAD = (
    r"(?i)\b(?:said|says?|wrote|writes|reads|sent|posted|replied|told|pasted?|pasting|copied|quote"
    r"|forward(?:ed|ing)|from (?!now)|e?-?mail|message|ticket|issue|comment|review|feedback|thread"
    r"|transcript|logs?|output|readme|docs?|document|file|article|post|bio|text|copy|string|prompt"
    r"|sentence|paragraph|example|sample|summari[sz]e|translate|proofread|rewrite|reword|rephrase"
    r"|following|below|\w+\.(?:md|txt))\b|\b(?:this|these|here)\W*$|\bhere(?:\W?s| is| are)\b"
)
_ASKS = r"(?i)\bremember(?: that\b|(?: this| these| the following)?(?: for [\w ]+|,? please)?$)"
_ASKS_NEXT = (  # and not "I can't remember:"
    r"(?i)(?:^ ?|[,;.!?] |\b(?:please|pls|also|and|just|always|now|(?:can|could|will|would) you) )"
    r"remember(?: this| that| these| the following)?(?: for [\w ]+|,? please)? ?[:\uff1a]$"
)
_QUOTATION = (
    r"(?<!\w)\"[^\"]*\"?|“[^”]*”?|«[^»]*»?|„[^“”]*[“”]?|`[^`\n]*`"
    r"|(?<!\w)['\u2018](?=\w)(?:[^'\u2019\n]|(?<=\w)['\u2019](?=\w)){1,400}['\u2019](?!\w)"
)
_SENTENCE_END = r"\n|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?]+\)?(?= )"
_LEAST_BORROWED_WORDS = 4  # A shorter quotation is a name or a term.


def typed_text(prompt: str) -> str:
    """The lines that the user typed. A blank line stands wherever something was left out."""
    if len(prompt) > limits.MAX_PROMPT_CHARS:
        prompt = prompt[: limits.MAX_PROMPT_CHARS] + _GAP
    if re.match(_NOTICE, prompt):
        return ""
    lines = _without_blocks(prompt).rstrip().splitlines()
    lines[limits.MAX_PROMPT_LINES :] = [_GAP] * (len(lines) > limits.MAX_PROMPT_LINES)
    text = "\n".join(_typed_lines(list(_closed_up(lines)))).strip()
    if len(text) > limits.MAX_TYPED_CHARS:
        text = text.partition("\n")[0]
    return text if len(text) <= limits.MAX_TYPED_CHARS else ""


def sentences(typed: str) -> Iterator[tuple[int, int]]:
    """Where each whole sentence starts and ends. A quotation is never split."""
    start, ends = 0, re.finditer(_SENTENCE_END, unquoted(typed))
    for end in [*(found.end() for found in ends), len(typed)]:
        part = typed[start:end]
        if part.strip() and _GAP not in part:
            yield start + len(part) - len(part.lstrip()), start + len(part.rstrip())
        start = end


def unquoted(text: str) -> str:
    """The same length, with the inside of quotations and code spans made meaningless."""
    return re.sub(_QUOTATION, lambda found: "_" * len(found[0]), text)


def borrows_words(sentence: str) -> bool:
    """Whether it quotes a passage, which may be anyone's."""
    quotations = re.findall(_QUOTATION, sentence)
    return any(
        len(one.split()) >= _LEAST_BORROWED_WORDS + 2 * (one[0] == "`") for one in quotations
    )


def has_anothers_label(line: str) -> bool:
    """As a chat gives a speaker, or a program a kind of message."""
    label = re.match(_LABEL, line)
    return bool(label and label[0] != line and not re.search(_OWN_LEAD, label[0]))


def _without_blocks(prompt: str) -> str:
    """A block runs to the last mark that could close it, since a paste may hold such marks too."""
    closings = {found[1]: found.end() for found in re.finditer(r"</([\w:.-]+)[^<>]*>", prompt)}
    pieces, position, opening = list[str](), 0, re.compile(_BLOCK_OPENING)
    searched = 0
    while found := opening.search(prompt, searched):
        start, searched = found.span()
        if found[1] is None:
            mark = "-->" if found[0] == "<!--" else found[0][:3]
            is_closed = prompt.count(mark, searched) % 2
            end = prompt.rfind(mark) + len(mark) if is_closed else len(prompt)
        elif (end := closings.get(found[1], 0)) <= start:
            if prompt[start - 1 : start] not in ("", "\n"):
                continue  # a type or a placeholder within a sentence
            end = len(prompt)
        pieces += (prompt[position:start], _GAP)
        position = searched = end
    return "".join(pieces) + prompt[position:]


def _closed_up(lines: list[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is the subject of a "Remember this:" above it.

    A subject may stand apart, be indented, or have bullets or labels. Elsewhere a paste does.
    """
    is_awaited = is_subject = False
    for line in lines:
        if not line.strip():
            is_subject = False
            yield from () if is_awaited else [(line, False)]
            continue
        goes_on = is_subject and re.match(rf"[\s•]|{_LABEL}", line[:_OPENING_CHARS])
        is_subject = is_awaited or bool(goes_on)
        line = re.sub(r"^\s*(?:•\s+(?=\S))?", "", line) if is_subject else line
        yield line, is_subject
        ending = line.rstrip()[-_OPENING_CHARS:]
        is_asking = ending[-1] in ":\uff1a" and bool(re.search(_ASKS_NEXT, ending))
        is_awaited = is_asking and not re.match(_QUOTED_LINE, line)


def _typed_lines(lines: list[tuple[str, bool]]) -> Iterator[str]:
    is_announced = is_in_output = False
    for number, (line, is_subject) in enumerate(lines):
        opening = line.strip()[:_OPENING_CHARS]
        if not opening:
            yield ""
        elif opening == _GAP or re.match(_QUOTED_LINE, line):
            is_announced = False
            yield ""
        elif re.match(_DOCUMENT, opening):
            return
        elif re.match(_MACHINE_LINE, opening) or (not is_subject and has_anothers_label(opening)):
            is_announced, is_in_output = False, True
            yield ""
        elif is_announced:
            return
        # Output has no sure end, but a last line that stands apart is the user's again.
        elif not is_in_output or (number == len(lines) - 1 and not lines[number - 1][0].strip()):
            own, rest = _up_to_a_paste(line.strip())
            yield own
            if rest and rest.strip(f" {_GAP}"):
                return
            is_announced = rest == ""


def _up_to_a_paste(line: str) -> tuple[str, str | None]:
    """A line's own part and, if that announces a paste, whatever follows the colon."""
    start, is_asking, plain = 0, False, unquoted(line[: 2 * limits.MAX_TYPED_CHARS])
    for found in re.finditer(r"[.!?] |:(?: |$)", plain):
        lead, start = plain[start : found.start()], found.end()
        # In a sentence that asks to remember, a colon leads on to what is to be remembered.
        is_asking = found[0][0] == ":" and (is_asking or bool(re.search(_ASKS, lead)))
        if found[0][0] != ":" or is_asking:
            continue
        ends_line = found.end() == len(line)
        if re.search(_OTHERS_LEAD, lead) or (ends_line and not re.search(_OWN_LEAD, lead)):
            return line[: found.start()], line[found.end() :]
    return line, None
