"""Classes of words in which a team talks of its project. All match lower case."""

from lorelog.extraction.vocabulary import NAME, one_of

# A thing is named by words that are known to do nothing else in a sentence.
_NO_NAME = one_of(r"""
    i it he she they we you me us him them my your his her their its this that these those there
    here what which who whose when where why how an? the our some any no every each all both another
    other same one is are was were be been has have had does do did will would can could should must
    may might not never also only still now just and or but so if because since as than then to of
    for in on at by with from about into over after before until up out off again too already think
    thought guess hope wish bet heard said says seems looks like sure say mean know see get got set
    make let please try check ensure confirm verify assume turns means shows found noticed old
    previous original wrong actual real correct right ideal proposed suggested best good bad anymore
    currently officially today tomorrow yesterday going starting everyone nobody someone
    \w+'(?:t|re|ll|ve|d|m) (?:it|that|there|what|who|let|here|he|she)'s owns runs moved uses
""")
TOKEN = rf"(?!{_NO_NAME}(?![\w/-]|\.\w))[\w#/](?:[\w+#/&'.-]{{0,78}}[\w+#])?"
_THE = r"(?:(?:the|our) )?"
_WORDS = rf"{TOKEN}(?: {TOKEN}){{0,4}}?"
THING = rf"{_THE}{_WORDS}(?: (?:of|for|in|on) {_THE}{_WORDS}){{0,2}}?"
SHORT_THING = rf"{_THE}{TOKEN}(?: {TOKEN}){{0,2}}?"
WHO = (
    rf"(?:i|me|a|{_THE}{TOKEN}(?: {TOKEN})? (?:team|squad)|<@[\w|.-]+>|@[\w.-]*\w"
    rf"|(?={TOKEN}){NAME}(?: (?:and )?(?={TOKEN}){NAME})??)"
)

NOW = r"(?: (?:now|currently|officially|still|actually|just|finally))?"
IS = rf"(?:{NOW} (?:is|are)|'s){NOW}"
WE_HAVE = rf"(?:we|i|the team)(?:'ve| have| has)?(?: all)?{NOW}"
_CHANGED = one_of("""
    moved changed switched raised lowered increased decreased reduced bumped dropped cut updated set
    pushed postponed delayed rescheduled extended slipped shifted migrated upgraded doubled
""")
CHANGED = rf"{_CHANGED}(?: (?:back|up|down|out|forward|over))?"
HAS_CHANGED = rf"(?: has| have| is|'s| got)?(?: been)?{NOW} {CHANGED}"

ENVIRONMENT = one_of("staging prod production dev development qa sandbox preview canary local ci")
BOUND = one_of("limit quota cap budget threshold max maximum min minimum sla slo")
ATTRIBUTE = one_of(rf"""
    {BOUND} port timeout ttl interval retention period window version region url endpoint host
    hostname domain address branch bucket level concurrency retries replicas expiry lifetime delay
    (?:pool|batch|page|chunk|cache|buffer|heap|instance)_(?:size|type) time_?zone
    (?:store|worker|retry|shard|thread)_count (?:sample|sampling)_rate
""")
_UNIT = one_of("""
    ms s secs? seconds? milliseconds? m mins? minutes? h hrs? hours? d days? weeks? months? years?
""")
DURATION = rf"\d ?{_UNIT}$"
SIZE = r"\d ?(?:[kmgt]i?b|[kmgt]i|bytes|gigs?)$"
_NUMBER = r"[$€£]?v?\d+(?:[.,]\d+){0,3}"
AMOUNT = (
    rf"(?:{_NUMBER}(?:%|[a-z]{{1,3}})?|two|three|four|five|six|ten)"
    rf"(?: ?(?:{_UNIT}|[kmgt]i?b|rps|qps|(?={TOKEN})[a-z]+s))?"
    r"(?:(?: per | an? |/)[a-z]+){0,2}"
)
REGION = r"(?:us|eu|ap|sa|ca|me|af|europe|asia)-[a-z]+-?\d"
ADDRESS = r"(?:[a-z]+://[^\s,;]*[\w/]|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?::\d+)?(?:/[\w/-]*)?)"
_LITERAL = r"_{3,}"  # what a code span or a quotation looks like in plain text
_KEYWORD = one_of("main master develop trunk debug info warn(?:ing)? true false utc")
# "acme-backups" is a name, but "rate-limited" and "up-to-date" are states.
_IDENTIFIER = r"(?!(?:up|out|read|non|off)-)[a-z0-9]+(?:[._-][a-z0-9]+)+(?<!ed)(?<!ing)|/[\w/.-]*\w"
VALUE = rf"(?:{AMOUNT}|{REGION}|{ADDRESS}|{_LITERAL}|{_KEYWORD}|{_IDENTIFIER})"
LANGUAGE = one_of("python go golang rust java kotlin swift ruby php typescript javascript elixir")
PLATFORM = one_of(rf"""
    {LANGUAGE} node postgres(?:ql)? mysql redis kafka kubernetes k8s django rails react ubuntu
    debian terraform elasticsearch
""")

_MONTH = one_of("""
    jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)?
    oct(?:ober)? nov(?:ember)? dec(?:ember)?
""")
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
CALENDAR_DAY = (
    rf"(?:(?:{_WEEKDAY},? )?(?:{_MONTH}\.? (?:the )?{_ORDINAL}"
    rf"|(?:the )?{_ORDINAL} (?:of )?{_MONTH})"
    r"(?:,? \d{4})?|\d{4}-\d\d-\d\d|\d\d?/\d\d?(?:/\d{2,4})?|\d\d?\.\d\d?\.\d{4})"
)
RELATIVE_DAY = (
    rf"(?:(?:(?:next|this) )?{_WEEKDAY}(?: next week)?|tomorrow|the \d\d?(?:st|nd|rd|th)"
    r"|(?:next|this|(?:the )?end of (?:the|this|next)) (?:week|month|quarter|year|sprint)"
    r"|in \w+ (?:days|weeks|months))"
)
TIME = r"(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d|noon)(?: (?:utc|gmt|[a-z]{1,3}t))?"
DATE = (
    rf"(?:{CALENDAR_DAY}|{RELATIVE_DAY}"
    rf"|(?:(?:the )?end of |mid.|early |late )?(?:{_MONTH}|q[1-4])(?: \d{{4}})?)(?: at {TIME})?"
)
MILESTONE = one_of("""
    launch release deadline freeze cutover migration rollout go-live ga beta audit kick-?off date
    milestone renewal sunset offsite pentest cutoff
""")

PROJECT_WORK = one_of("""
    use adopt drop keep move migrate switch deprecate remove replace rewrite split merge store ship
    require support freeze pin build host deploy release stop stay stick standardi[sz]e sunset
    retire go_with run squash version upgrade enforce disable enable rename open.source postpone
""")
