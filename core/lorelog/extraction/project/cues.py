"""How English states a fact about a project. Each cue comes with an example of it.

A cue must fit a whole clause. Its groups say what the fact is about: the `thing`, which `aspect` of
it, and in which `scope`. What a cue `needs` must be in the name of the thing.
"""

import re

from lorelog.extraction.facts import ProjectKind
from lorelog.extraction.project.vocabulary import (
    ADDRESS,
    AMOUNT,
    ATTRIBUTE,
    BOUND,
    CALENDAR_DAY,
    CHANGED,
    DATE,
    ENVIRONMENT,
    HAS_CHANGED,
    IS,
    MILESTONE,
    NOW,
    PLATFORM,
    PROJECT_WORK,
    REGION,
    SHORT_THING,
    THING,
    TIME,
    TOKEN,
    VALUE,
    WE_HAVE,
    WHO,
)
from lorelog.extraction.scanning import Cue

_CLAUSE_END = (
    r"(?: now| from now on| going forward| yesterday| these days| instead| btw| fyi| by default)?"
    r"(?=[.!]*$|[,;:] |\.\.\.| ?\u2014| [-\u2013]| \(|\)| (?:and|but|so|because|since|as of)\b)"
)


def _cue(
    example: str, clause: str, needs: str = "", aspect: str = "", *, replaces: bool = True
) -> Cue:
    return Cue(example, re.compile(f"(?:{clause}){_CLAUSE_END}"), needs, aspect, replaces)


def _named(head: str) -> str:
    """The name of a thing ends in what it is: "queue limit", or "limit of the queue"."""
    return rf"\b{head}(?:$| (?:of|for|in|on) )"


_THING = rf"(?P<thing>{THING})"
_THINGS = rf"(?P<thing>{THING}(?: and {TOKEN})?)"
_SCOPE = rf"(?: (?:in|on|for) (?P<scope>{SHORT_THING}))?"
_VALUE = rf"(?P<value>{VALUE}){_SCOPE}"
_TO = rf"(?: from (?:port )?(?:{VALUE}|{DATE}))?(?: back| up| down)? to"
_A_SETTING = rf"{_named(ATTRIBUTE)}|\b(?:max|maximum|min|minimum|default) |\w_\w"
_A_MILESTONE = rf"{_named(MILESTONE)}|\b{MILESTONE} v?\d"
_RUNS = rf"(?:{IS}(?: running| listening| hosted| deployed| served)?|{NOW} (?:runs|listens|lives?))"
_PLACED = rf"(?:{_RUNS} (?:on|in|at)|{NOW} uses|{HAS_CHANGED}{_TO})"
_PORT = rf"port \d{{2,5}}{_SCOPE}"
_VERSION = rf"(?P<aspect>{PLATFORM}) v?\d+(?:\.\d+){{0,2}}{_SCOPE}"
_FROM_WHOM = rf"(?: from {WHO})?"
_WE_WILL = rf"we(?:'re| are|'ll| will)?{NOW}"
_DECIDED = rf"(?:{WE_HAVE} (?:decided|agreed)|decision(?: -| is))"
_CHOSE = (
    rf"(?:{WE_HAVE} (?:chose|chosen|picked|went with|adopted|(?:settled|decided|standardi[sz]ed) on"
    rf"|(?:switched|moved|migrated)(?: from {SHORT_THING})? to)"
    rf"|(?:{_DECIDED}(?: to| that)? (?:{_WE_WILL} )?|{_WE_WILL} (?:going to )?)"
    r"(?:use|using|go(?:ing)? with|switch(?:ing)? to|stick(?:ing)? with))"
)
_CHOICE = rf"(?!the )(?P<value>{SHORT_THING})(?: (?:over|instead of|rather than) {SHORT_THING})?"
_REST = r"(?:[^,;:()\u2014 ]|[,:](?! )| (?![-\u2013]|(?:but|so|because|since)\b))+(?<![.! ])"

# fmt: off
CUES: dict[ProjectKind, tuple[Cue, ...]] = {
    "setting": (
        _cue("Staging runs on port 5433", rf"{_THING}{_PLACED} {_PORT}", aspect="port"),
        _cue("Staging moved from port 5433 to 6543",
             rf"{_THING}{HAS_CHANGED} from port \d+ to \d+{_SCOPE}", aspect="port"),
        _cue("We moved staging to port 6543", rf"{WE_HAVE} {CHANGED} {_THING}{_TO} {_PORT}",
             aspect="port"),
        _cue("Staging is in eu-west-1", rf"{_THING}{_PLACED} {REGION}", aspect="region"),
        _cue("We moved staging to us-east-2", rf"{WE_HAVE} {CHANGED} {_THING}{_TO} {REGION}",
             aspect="region"),
        _cue("The timeout is 30 s",
             rf"{_THING}(?:{IS}(?: set (?:to|at))?|{HAS_CHANGED}{_TO}) {_VALUE}", _A_SETTING),
        _cue("We raised the timeout to 60 s", rf"{WE_HAVE} {CHANGED} {_THING}{_TO} {_VALUE}",
             _A_SETTING),
        _cue("MAX_RETRIES=5 in production",
             rf"{_THING} ?= ?{VALUE} (?:in|on) (?P<scope>{ENVIRONMENT})", _A_SETTING),
        _cue("The staging database is called orders_stg",
             rf"{_THING}{IS} (?:called|named) {VALUE}",
             "database|db|cluster|bucket|queue|repo", "name"),
        _cue("Uploads are capped at 10 MB",
             rf"{_THING}{IS} (?:capped at|limited to) (?P<value>{AMOUNT}){_SCOPE}", aspect="limit"),
        _cue("Logs are kept for 30 days",
             rf"{_THING}{IS} (?:kept|retained) for {AMOUNT}{_SCOPE}", aspect="retention"),
        _cue("We keep logs for 30 days",
             rf"we{NOW} (?:keep|retain) {_THING} for {AMOUNT}{_SCOPE}", aspect="retention"),
        _cue("Sessions expire after 12 hours",
             rf"{_THING}{NOW} expires? after {AMOUNT}{_SCOPE}", aspect="lifetime"),
        _cue("The gateway has a timeout of 5 s",
             rf"{_THING}{NOW} (?:has|uses) an? (?P<aspect>(?:{TOKEN} )?(?:{BOUND}|timeout|ttl)) "
             rf"of {_VALUE}"),
        _cue("The runbook lives at wiki.example.com/ops",
             rf"{_THING}(?:{_RUNS} at|{HAS_CHANGED} to(?= \S+://)) {ADDRESS}",
             _named(rf"(?:{ENVIRONMENT}|docs|runbook|dashboard|wiki|api|registry|grafana|site)"),
             "url"),
        _cue("Production runs Postgres 16",
             rf"(?:we(?:'re| are){NOW} on|{_THING}(?:{_PLACED}|{NOW} runs)) {_VERSION}",
             aspect="version"),
        _cue("We upgraded production to Postgres 17",
             rf"{WE_HAVE} {CHANGED}(?: {_THING})? to {_VERSION}", aspect="version"),
        _cue("The site is hosted on Netlify",
             rf"{_THING}{IS} hosted (?:on|in|at|by) {SHORT_THING}", replaces=False),
        _cue("Standup is at 9:30",
             rf"{_THING}(?:{IS} at|{NOW} runs? at|{HAS_CHANGED} to) {TIME}(?: every day| daily)?",
             r"\b(?:stand-?up|nightly|daily|backups?)\b", "time"),
    ),
    "date": (
        _cue("The launch is on March 3",
             rf"{_THING}(?:{IS}(?: on| in| (?:set|scheduled|planned|confirmed) for)?"
             rf"|{HAS_CHANGED}{_TO}| will be on) {DATE}{_SCOPE}", _A_MILESTONE),
        _cue("We pushed the launch to March 10",
             rf"{WE_HAVE} {CHANGED} {_THING}{_TO} {DATE}{_SCOPE}", _A_MILESTONE),
        _cue("The report is due on May 2", rf"{_THING}{IS} due(?: on| by)? {DATE}",
             aspect="deadline"),
        _cue("The freeze starts on Monday",
             rf"{_THING}{NOW} (?P<aspect>starts|begins|ends)(?: on| in)? {DATE}",
             _named(rf"(?:{MILESTONE}|contract|trial|support|licen[cs]e)")),
        _cue("The certificate expires on 1 June",
             rf"{_THING}{NOW} (?P<aspect>expires|launches|ships|goes live|renews)"
             rf"(?: on| in)? {DATE}"),
        _cue("We ship v3 on April 2", rf"{_WE_WILL} ship(?:ping)? {_THING} on {CALENDAR_DAY}",
             aspect="release"),
        _cue("We launch on March 3",
             rf"{_WE_WILL} (?P<aspect>launch)(?:ing)?(?: {_THING})??(?: on| in)? {DATE}"),
    ),
    "owner": (
        _cue("Sam owns billing",
             rf"{WHO}(?:{NOW} owns?|(?:{IS}|'m{NOW}| am{NOW}) (?:the (?:new )?owner of"
             rf"|responsible for|in charge of)) {_THINGS}"),
        _cue("Sam took over billing",
             rf"{WHO}(?:{NOW} took|(?: has|'ve| have){NOW} taken|(?: is|'m| am) taking) "
             rf"(?:over(?: ownership of)?|ownership of) {_THINGS}{_FROM_WHOM}"),
        _cue("Billing is owned by Sam", rf"{_THING}{IS} owned by {WHO}"),
        _cue("The owner of billing is Sam", rf"the (?:new )?owner (?:of|for) {_THING}{IS} {WHO}"),
        _cue("The billing owner is Sam", rf"{_THING} owner{IS} (?!\w+ed\b){WHO}"),
        _cue("Ownership of billing moved to Sam", rf"ownership of {_THING}{HAS_CHANGED} to {WHO}"),
        _cue("We handed billing over to Sam", rf"{WE_HAVE} handed {_THING} (?:over|off) to {WHO}"),
        _cue("Sam maintains the CLI",
             rf"{WHO}(?:{NOW} (?:maintains|looks after|leads)| (?:also |co-)owns?|{IS} (?:the|our) "
             rf"(?:maintainer|(?:tech )?lead|dri|point of contact) (?:of|for|on)) {_THINGS}",
             replaces=False),
        _cue("The CLI is maintained by Sam", rf"{_THING}{IS} maintained by {WHO}", replaces=False),
    ),
    "decision": (
        _cue("We use Redis for caching", rf"{_CHOSE} {_CHOICE} (?:for|as) {_THING}"),
        _cue("We settled on Postgres",
             rf"(?=.*(?:settled|decided|decision|standardi|chose|going with)){_CHOSE} {_CHOICE}",
             replaces=False),
        _cue("We decided to drop the old API",
             rf"{_DECIDED}(?: to| that)? (?:{_WE_WILL} )?{PROJECT_WORK} {_REST}", replaces=False),
        _cue("We agreed that all changes need a review",
             rf"(?:{_DECIDED} that|decision -) {_REST}", replaces=False),
    ),
}
# fmt: on
