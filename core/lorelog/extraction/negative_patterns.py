"""Patterns that veto a match, such as "for now" or a question.

An instruction for the task at hand often has the same form as a lasting rule, so a cue alone is not
enough.
"""

import re

from lorelog.extraction.vocabulary import ALWAYS, DONT, HENCEFORTH, one_of


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b{one_of(words)}\b")


# In the clause: it holds only for now, or cannot be understood without the conversation.
_PASSING = _any_of(r"""
    (?:this|these|those)(?!_(?:repo|repository|code_?base|project|team|company|monorepo|org)\b)
    (?<!we_)(?:like|prefer|hate|use|want|always|never)_.*_here$ for_now right_now just_now today
    tonight tomorrow yesterday at_the_moment temporarily until yet just_once next_week
    last_(?:week|night|time) above below earlier used_to kidding joking jk
    the_(?:first|second|third|other|latter|former|old|new|last)_(?:one|option|version|approach|way)
    (?:option|approach|version|plan)_[a-d1-4] that_(?:one|way|file|function|approach|part|line)
    (?:do|use|like|prefer|touch|change|want|say|with|of|about)_(?:that|it)(?=\W*$|_again|_any)
    (?:the|that)_(?:demo|hotfix|spike|prototype|refactor) the_bug for_some_reason twice(?!_a)
    (?:is|are|keeps)_(?:not_)?(?:throw|fail|crash|show|break|return|hang|giv)ing and_it_\w+(?:s|ed)
    and_(?:they|then_it)
""")
# Anywhere before the clause: it is supposed, reported, or text for a program to show.
_NOT_ASSERTED = _any_of(r"""
    if(?!_(?:you|u|that|it|possible)\b) unless suppose supposing imagine pretend assume assuming
    hypothetically whether let'?s_say ^say role.?play act_as persona said says? saying tells
    told(?!_you) wrote claims? claimed thinks insists according_to asked argues? reads quote e\.g
    for_example such_as used_to in_theory placeholder tooltip labell?e?d? caption headline tagline
    slogan banner toast bio translate
    (?:sample|example|dummy|fake|seed|test)_(?:text|data|input|sentence|string)s? user_stor(?:y|ies)
    (?:lint|validation|firewall|business)_rule ^as_an?_(?:user|customer|admin)
""")
# Just before the clause.
_LIMITING = _any_of(r"""
    (?:for_now|today|this_(?:time|once|week)|(?:for|in|on)_this_(?!repo|project|code)\w+|here)
    (?:when|whenever|while|until)_(?:i|we|the|an?|it)\b[^,]*
""")
_JUST_BEFORE = re.compile(_LIMITING.pattern + r"[,:]? (?:and |just |please )?$")
# Anywhere in the turn: a program is being described, so an order may well be meant for that.
_SPECIFYING = _any_of(r"""
    (?:it|function|method|endpoint|script|component|handler|parser|service|job)_(?:should|must)
    (?:write|create|add|build|implement|make)_(?:me_)?(?:an?|the|it|sure) so_that requirements?
    acceptance_criteria spec
""")
_ONE_TASK = _any_of(r"(?:for|in|during)_this_(?:pr|task|change|one|ticket|session)\W*$")
_AN_ORDER = re.compile(rf"(?:{ALWAYS}|never|{DONT}|no|avoid|stop|prefer|keep|use|when)\b")
_FOR_THE_AGENT = _any_of(rf"""
    {HENCEFORTH} me my you your i commit_messages in_(?:this|our)_(?:repo|codebase|project)
    (?:{ALWAYS}|never|ever)_(?:run|commit|push|force|touch|edit|prefer|hard.?code)
    (?:{ALWAYS}|never|ever)_(?:use|write)(?!_the\b)
""")
_OF_A_PRODUCT = _any_of(r"""
    (?:the|an?)_(?:\w+_){0,2}(?:button|modal|dialog|page|screen|form|field|picker|composer|menu|tab)
    (?:the|an?)_(?:\w+_){0,2}(?:sidebar|header|footer|component|widget|request|response|user|input)
    (?:never|always)_(?:show|hide|collapse|expand|allow|accept|reject|cache|set|clear|reset|call)
    (?:never|always)_(?:sort|filter|send|fetch|load|pass|parse)_the users
""")
_POLITE = re.compile(r"^(?:can|could) you always | ok(?:ay)?$")
_AN_ASIDE = _any_of("btw by_the_way also fyi in_general as_always")


def is_doubtful(turn: str, sentence: str, start: int, end: int) -> bool:
    """Whether to veto the clause at `sentence[start:end]`. Both texts are in lower case."""
    before, clause = sentence[:start], sentence[start:end]
    is_question = sentence[end : end + 1] == "?" and not _POLITE.search(clause)
    if is_question or _PASSING.search(clause) or _NOT_ASSERTED.search(before):
        return True
    if _JUST_BEFORE.search(before):
        return True
    if not _AN_ORDER.match(clause) or _AN_ASIDE.search(before):
        return False
    if any(map(_ONE_TASK.search, turn.splitlines())):
        return True
    is_of_a_program = _OF_A_PRODUCT.search(clause) or _SPECIFYING.search(turn.replace(clause, ""))
    return bool(is_of_a_program and not _FOR_THE_AGENT.search(clause))
