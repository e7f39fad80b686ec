"""Patterns that veto a statement in a chat, in addition to the `negative_patterns` for prompts."""

import re

from lorelog.extraction.vocabulary import one_of


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./-]){one_of(words)}(?![\w-])")


# Anywhere in the sentence: it is a joke, a guess, a proposal or over.
_NOT_IN_EARNEST = _any_of(r"""
    lol lmao rofl haha\w* jk kidding joking /s yeah_right in_my_dreams maybe perhaps probably
    possibly might iirc afaik i_(?:think|guess|believe|thought|hope|wish|bet|heard|doubt) apparently
    hopefully supposedly allegedly rumou?r (?:not|pretty)_sure what_if how_about propos(?:e|al)
    suggest(?:ion)? ideally tentative(?:ly)? tbd tbc pending
    (?:love|hate)_(?:\w+days|mornings|meetings|you|how) don'?t_quote_me or_so or_something
    in_theory anymore
""")
# Anywhere in the sentence: it holds on a condition, for a while, or for one person.
_LIMITED = _any_of(r"""
    if unless assuming provided until for_now for_today for_the_(?:moment|day|demo|weekend)
    temporar\w+ right_now at_the_moment on_my_(?:machine|laptop|branch|box) locally while as_long_as
    to_(?:test|debug|see|repro\w*) (?:just|only)_(?:today|this_\w+) revert\w* rolled_(?:\w+_)?back
    changed_it_back (?:that'?s|is)_wrong
""")
# Before the clause: it is past, denied, wished for or someone else's word.
_FRAMED = _any_of(r"""
    once when(?:ever)? should would could let'?s make_sure check verify confirm ensure option idea
    last_(?:week|month|year|time) back_(?:then|in) previously originally before not_true false wrong
    myth todo expected scenario example error warning
""")
# In an earlier sentence: what follows is supposed, or one of several options.
_SUPPOSING = _any_of("imagine suppose pretend hypothetically what_if ideas? options? proposal")
_IN_THE_CLAUSE = _any_of(r"""
    not never \w+n't was were should would could it lunch dinner pizza beers? coffee snacks
""")
_RETRACTION = re.compile(
    r"\W*(?:jk|just kidding|kidding|/s|lol|not really|scratch that|never ?mind|nvm"
    r"|(?:no )?wait,? no|ignore (?:that|me)|or we"
    r"|(?:right|correct|i think|maybe|or not|not)\W*$)(?!\w)"
)


def is_in_earnest(sentence: str) -> bool:
    return not _NOT_IN_EARNEST.search(sentence)


def is_hedged(sentence: str, start: int, end: int, earlier: str, following: str) -> bool:
    """Whether to veto the clause at `sentence[start:end]`. All texts are in lower case."""
    return bool(
        "?" in sentence[-3:]
        or not is_in_earnest(sentence)
        or _LIMITED.search(sentence)
        or _FRAMED.search(sentence[:start])
        or _SUPPOSING.search(earlier)
        or _IN_THE_CLAUSE.search(sentence[start:end])
        or _RETRACTION.match(sentence, end)
        or _RETRACTION.match(following)
    )
