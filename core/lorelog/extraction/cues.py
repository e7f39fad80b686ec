"""How English opens a clause that states a lasting fact. Each cue comes with an example of it.

A cue matches only the opening of the clause. What it `needs` may be anywhere in the clause.
"""

import re

from lorelog.extraction.facts import Kind
from lorelog.extraction.scanning import Cue
from lorelog.extraction.vocabulary import (
    A_JOB,
    A_KIND,
    ALWAYS,
    COMMAND,
    DONT,
    HENCEFORTH,
    I_AM,
    I_DO,
    JOB,
    LASTING,
    LIKE,
    MANNER,
    NAME,
    OFTEN,
    OUR,
    PEOPLE_DO,
    PERSON,
    REGULARLY,
    RELATION,
    VERB,
    WORD,
    WORK,
)  # fmt: skip


def _cue(example: str, opening: str, needs: str = "") -> Cue:
    return Cue(example, re.compile(rf"(?:{opening})(?!\w)"), rf"\b(?:{needs})\b")


_SOME = rf"(?:{WORD} ){{1,4}}"
_MY_RELATION = rf"{OUR} (?:{WORD} ){{0,2}}{RELATION}"
_ORDER = rf"(?:please |just |only )?(?:{ALWAYS}|never|{DONT}|{COMMAND})"

# fmt: off
CUES: dict[Kind, tuple[Cue, ...]] = {
    "role": (
        _cue("I'm a data engineer",
             rf"{I_AM} (?:not (?:really )?)?(?:an?|the|our|one of the|more of an?) {A_JOB}"),
        _cue("I'm responsible for releases",
             rf"{I_AM} (?:head of|cto|ceo|(?:tech|team) lead|responsible for|in charge of)"),
        _cue("I'm on the search team",
             rf"{I_AM} (?:on|in|part of|with) (?:the|our) {_SOME}(?:team|squad|group)"),
        _cue("I'm new to Rust",
             rf"{I_AM} (?:brand )?(?:new to|a native|based|fluent in|learning) {A_KIND}"),
        _cue("I am colour-blind",
             rf"{I_AM} (?:\S+ )?(?:colou?r.?blind|dyslexic|blind|deaf|self.taught|left.handed)"),
        _cue("I'm in the Lisbon time zone", rf"{I_AM} (?:in|on)", "time ?zone|utc|cet|[pe]st"),
        _cue("I work in embedded systems",
             rf"{I_DO} work (?:as|at|for|from|remotely|mostly|mainly|part.time|(?:in|on|with) "
             rf"(?:{A_KIND}|the {_SOME}(?:team|side|industry|sector|department)))"),
        _cue("I maintain the Python client",
             rf"{I_DO} (?:lead|maintain|teach|head|oversee|look after|speciali[sz]e) "
             r"(?!to|with|that)\w+"),
        _cue("I manage a team of five", rf"{I_DO} (?:run|do|handle|manage|own|write|build)",
             rf"{JOB}s?|team|company|startup|agency|lab|people|research|for a living|at (?:an?|my)"
             "|at work|infra|infrastructure|platform|side|own the \\S+ service"),
        _cue("I've written Go for six years", r"i(?:'?ve| have)|been",
             r"(?:for|spent) (?:\S+ ){1,3}(?:years|decades?)|years (?:\S+ ){0,3}experience"),
        _cue("I just became an engineering manager",
             rf"i (?:just |recently )?(?:became|got promoted to|joined \S+ as) {A_JOB}"),
        _cue("My background is in statistics",
             rf"i come from {A_KIND}|i live in|\w+ is(?:n'?t| not)? my \w+ language"
             r"|my (?:background|day job|job(?: title)?(?= is (?:to|mostly|mainly))|role|name"
             r"|time ?zone|pronouns|\w+ language) (?:is|are)(?! set| not| \w+(?:ing|ed)\b)"),
        _cue("As the maintainer I read every patch",
             rf"(?:speaking )?as (?:an?|the) {A_JOB}(?!.*\bi (?:want|should|need) )", "i|my"),
        _cue("Backend dev here",
             rf"(?!(?:the|an?|is|{COMMAND})\b){_SOME}{JOB} here(?=$|[,.;:!]| [-\u2013\u2014])"),
    ),
    "prohibition": (
        _cue("Never push to main",
             rf"(?:you (?:should|must|can|may|are) )?(?:never(?:,? ever)?|{DONT} (?:you )?ever)"
             rf",? (?:to )?{VERB}"),
        _cue("I never want print calls in a commit",
             rf"i (?:never want|{DONT} ever want|{DONT} want you (?:to )?ever) {A_KIND}"),
        _cue("Don't deploy without asking",
             rf"{DONT} {VERB}|{DONT}, under|avoid|no(?! need|,)|stop \w+ing|i {DONT} want",
             f"{LASTING}|{MANNER}"),
        _cue("Stop adding docstrings to tests",
             r"(?:stop|quit|refrain from) (?:add|us|putt|say|ask|suggest|tell|writ|start|end"
             rf"|(?:re)?formatt|creat)ing {A_KIND}"),
        _cue("You are not allowed to edit lock files",
             r"under no circumstances|(?:you|we)(?:'?re| are) (?:not|never) (?:allowed|permitted)"),
        _cue("The vendor folder is off limits",
             rf"{_SOME}(?:is|are) (?:strictly )?(?:off.limits|banned in|a hard no|a no.go)"),
        _cue("Generated files must never be edited",
             rf"{_SOME}(?:should|must) never be (?:edited|committed|touched|pushed|checked in)"),
        _cue("We never deploy on Fridays",
             rf"we (?:never|{DONT} ever) {WORK}|we {DONT} (?:allow|do|use) {A_KIND}"
             r"|we have a (?:strict )?no.{1,30}(?:policy|rule)"),
    ),
    "habit": (
        _cue("I usually squash before merging", rf"{I_DO} {OFTEN} (?:only |just )?{VERB}"),
        _cue("We always tag releases",
             rf"(?:we|{OUR} team) {OFTEN} (?!run out)(?:{WORK}|do|work)s?"),
        _cue("I never use a debugger",
             rf"{I_DO} (?:never|{DONT} (?:usually|normally|ever)|{DONT}(?= use)) {VERB} {A_KIND}"),
        _cue("I triage bugs on Mondays", rf"(?:{I_DO}|we) (?!need|want|have){VERB}", REGULARLY),
        _cue("Every Friday I prune branches",
             rf"(?:on |most |before |after )?(?:{REGULARLY}|{OFTEN}),? (?:i|we) {VERB}"),
        _cue("I use Neovim",
             rf"{I_DO} (?:only )?(?:use|(?:develop|code) (?:on|in)) "
             rf"(?!.*\b(?:to|it|in the|gets?|got)\b){A_KIND}"),
        _cue("I keep my notes in Markdown",
             rf"{I_DO} (?:do|write|keep|run) (?:all (?:of )?my|everything|tdd|(?:the )?tests first"
             r"|my \w+ (?:in|on|with|under|before|after|first|late|by hand|small|short))"),
        _cue("We use pnpm, not npm", rf"we (?:only )?(?:use|follow|stick|write|do) {A_KIND}",
             rf"{LASTING}|here|everywhere|not|never|only|for (?:all|every\w*)"),
        _cue("We review everything in pairs",
             rf"(?:i|we) {WORK} (?:\w+ )?(?:everything|all our)"),
        _cue("My team follows semver", rf"{OUR} team (?:uses|follows|does|practi[cs]es) {A_KIND}"),
        _cue("My routine is to plan first",
             r"my (?:usual |normal )?(?:workflow|routine|habit) is(?! \w+ing| broken| not)"),
    ),
    "preference": (
        _cue("I prefer tabs", rf"(?:{I_DO}|we) (?:tend to )?(?:pref+er+|perfer|favou?r) {A_KIND}"),
        _cue("I hate nested ternaries", rf"{I_DO} {LIKE} {A_KIND}"),
        _cue("I like it when you cite the file", rf"{I_DO} (?:prefer|{LIKE})",
             rf"{LASTING}|when (?:you|people|code|(?!this)\w+s)"),
        _cue("I'm not a fan of decorators",
             rf"(?:{I_AM} )?(?:not )?(?:an? )?(?:big |huge )?"
             rf"(?:fan of|stickler for|allergic to|partial to) {A_KIND}"),
        _cue("I always want to see the diff",
             rf"i(?:'?d| would)?(?: {ALWAYS})? (?:rather|prefer|like|want|expect)",
             rf"{LASTING}|(?:every\w*|all|any\w*) (?:\w+ )?you"),
        _cue("I'd rather read code than prose", r"i(?:'?d| would)(?: much)? rather(?!.* the )",
             "than"),
        _cue("I want my functions short",
             rf"i (?:want|expect) (?:all )?(?:my \w+s|every (?:pr|commit)|{MANNER})"
             r"(?! to (?:pass|work|run))"),
        _cue("Every function you write should have types", rf"{_SOME}(?:should|must)", HENCEFORTH),
        _cue("I find loops easier to read",
             r"i (?:find|learn) .{0,50}(?:(?:easier|harder) to \w+|(?:best|better) (?:by|from))"),
        _cue("Our convention is one class a file",
             rf"{OUR} (?:\w+ )?(?:preferences?|convention|rule(?: of thumb)?|pet peeve)"
             r"(?: is(?! \w+ing| not)| are|:(?= ))|my preference is"),
        _cue("My preferred runner is pytest",
             rf"{OUR} (?:preferred|favou?rite|go-to|usual) {_SOME}(?:is|are)"
             r"|my (?:editor|shell|ide|\w+ of choice) is (?!\w+ing|not|slow|broken)\w+"),
        _cue("Fish is my go-to shell",
             rf"{_SOME}(?:(?:is|are) my (?:go-to|favou?rite|default|preference|daily driver)"
             r"|drives? me (?:nuts|crazy|mad|up the wall))"),
        _cue("Always run the linter",
             rf"(?:you (?:should|must) |make sure (?:to|you) )?{ALWAYS} {VERB}"
             rf"|(?:can|could) you always {WORK}|make it a habit to"),
        _cue("Prefer composition over inheritance", rf"prefer {A_KIND}", "over|to|not"),
        _cue("Whenever you add a package, pin it",
             r"(?:whenever|(?:any|every|each) ?time) (?:you|i ask|i say) "
             rf"(?!are|get|can|have)\w+.{{0,80}}?(?:(?<! the)(?<! a),? {_ORDER}"
             rf"|, (?!it|i|we|you|there){VERB})"),
        _cue("If you are unsure, always ask",
             r"(?:when|before|after|if) (?:you(?:'re)? \w+|i ask|i say|\w+ing) .{0,60}?"
             rf"(?:{ALWAYS}|never) {VERB}"),
        _cue("When you write tests, use pytest",
             r"when (?:you (?!are|finish|get|have)\w+|\w+ing) (?:me )?(?:(?!the|this)\w+ )?"
             rf"(?:\w+[^s\W]s|code|anything|something)(?: for me| to me)?,? {_ORDER}"),
        _cue("When I ask for a name, give three",
             rf"when i (?:ask|say) [^,]{{1,60}}, (?:{_ORDER}|i mean)"),
        _cue("Spaces over tabs, every time", rf"{_SOME}over \w+", "every time|always|for me"),
        _cue("From now on, answer in German",
             rf"{HENCEFORTH}[,: -]+(?:{_ORDER}|no|all|"
             r"(?:i|we|you)(?:'?d)? (?!might|may|could|plan|will)\w+|(?:can|could) you|when\w*)"),
        _cue("Use metric units in all my projects", rf"(?:only )?{COMMAND}",
             rf"{HENCEFORTH}|{ALWAYS}\W*$|whenever (?:i ask|you)|when (?:you )?(?:talk|answer)\w*"),
        _cue("Keep your answers short",
             r"(?:keep|write|use|give|skip|make|answer|reply|respond)(?! the| an? )", MANNER),
    ),
    "person": (
        _cue("Sam is our tech lead",
             rf"{PERSON}(?: is|'s| \(|,) ?(?:{_MY_RELATION}|the {A_JOB} (?:on|for|of|who))"),
        _cue("My manager is Sam",
             rf"{_MY_RELATION}(?: is|'s name is|:) (?!\w+ed\b){PERSON}(?=$|[,.;)]| and| [^\w ])"),
        _cue("Our DBA, Sam, approves migrations",
             rf"{_MY_RELATION},? \(?{NAME}\)?,? "
             rf"(?:{PEOPLE_DO}|handles|runs|does|always|only|wants(?= .*\b(?:every|all)\b))"),
        _cue("Sam owns the billing service",
             rf"{PERSON}(?: \([^()]{{1,30}}\))? {PEOPLE_DO}"
             r"(?!.*\b(?:state|lock|buffer|memory|pointer|socket|list of|logic)\b)"),
        _cue("Sam handles all our releases", rf"{PERSON} (?:handles|manages|runs|does)",
             "releases?|on-?call|reviews|design|infra|hiring|budget|account|s?he|her|him|his"),
        _cue("The person who owns search is Sam",
             rf"the (?:person|one|guy|engineer) (?:who|to|in charge|responsible) "
             rf".{{1,60}} is {NAME}"),
        _cue("I report to Sam", rf"i (?:report to|pair with|work closely with) {NAME}"),
        _cue("Ask Sam about anything legal",
             rf"(?:ask|ping|talk to|check with|loop in) {NAME} (?:about|for|on|before)",
             r"any\w*|all|every\w*|s?he (?:owns|maintains|runs)"),
        _cue("All schema changes go through Sam",
             r"(?:all|any|every)\w* .{0,60}?"
             rf"(?:(?:reviewed|approved|signed off) by|go(?:es)? (?:to|through)) {NAME}",
             r"review\w*|approv\w*|sign\w*|questions?|changes?|prs?"),
    ),
}
# fmt: on
