"""The table of places in which people write a credential that has no telling prefix.

A form is one of its `words`, in either case, and then its `pattern`, whose group holds the value.
The screen is built from the same table, so every pattern keeps three promises:

- RE2 can read it: it has no look-around and no `\\b`, and no class lists a non-ASCII character.
- What it matches, it still matches after JSON escaping, once its repeats have no upper bounds.
- Every repeat has an upper bound, so that each occurrence of a word costs a bounded time.
"""

from lorelog.secrets.labels import KEY_WORDS, PASSWORD_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Reader = Literal["label", "column", "placed", "before", "before label", "cookie"]


class Form:
    """One way to write a credential. `reader` names the function in `reading` that finds values."""

    __slots__ = ("name", "pattern", "reader", "words")

    def __init__(self, name: str, words: tuple[str, ...], pattern: str, reader: Reader) -> None:
        self.name = name
        self.words = words
        self.pattern = pattern
        self.reader = reader


_BLANK = "(?:[ \t]|\xa0|\u3000|" + r"\\{1,3}t)"
_BLANKS = _BLANK + "{0,60}"
_NEWLINE = r"(?:\r?\n|(?:\\{1,3}r)?\\{1,3}n)"
_SPACES = r"(?:[ \t\r\n]|\\{1,3}[nrt]){0,60}"
_QUOTE = r"""\\{0,7}["'`]"""
# The value with the quotes and whatever else touches it. `values.unwrap` takes those off.
_VALUE = "(?:(?:“|\u2018|„|«|「) ?)?([!-~]{8,200})"
_QUOTED_VALUE = rf"([bNru]?{_QUOTE}[!-~]{{8,200}})"

_LABELS = PASSWORD_WORDS + KEY_WORDS
# The rest of a label: of a name such as `PASSWORD_PROD`, or of a phrase such as "password for CI".
_NAME_END = r"(?:[._-]{0,2}[A-Za-z0-9]){0,30}"
# A comma ends the phrase, unless it sets off an environment or a relative clause.
_ASIDE = r"(?:, (?:prod|production|staging|dev|test|qa|which [\w ]{1,60},))?"
_PHRASE_END = rf"(?:[^\x00-\x1f:=|,;<>.&]|\.[A-Za-z0-9]|&[A-Z ]){{0,80}}?{_ASIDE}"
_TYPE = r"(?:: ?&?[A-Za-z][\w\[\]| ]{1,20} )?"
_SIGN = "(?:(?:[:?]|\\|\\|)?={1,3}>?|:-?|<-|-{1,2}>|→|\uff1a|\uff1d)"
_VERB = (
    "(?:(?:(?:, it)?(?:'|\u2019)s|, it is| (?i:is|are|was|be|to|as|becomes|remains|equals|ist"
    "|lautet|es|est|é|è|är|er|on|je|jest|adalah|là|это|-{1,2}|\u2013|—))"
    f"(?: (?:now|still|[a-z]{{3,9}}ly|just|always|jetzt|ahora|agora))?(?:[ :]|{_NEWLINE})"
    "|(?:是|为|為|は|를|을|는|은)(?::|\uff1a|、)?)"
)
_USER = r"(?:[!-~]{1,40} / )?"  # as in "login: admin / …"
_ARGUMENTS = r"(?:[^\n|;&]|\\\r?\n){0,200}?"
_ACCOUNT = rf"(?:{_QUOTE})?[\w.@$\\{{}}/+-]{{0,80}}"
_END_OF_HEADING = r"(?:[\w ()*`]|\\{0,7}\x22){0,24}"


def _assigned(pattern: str, reader: Reader = "label") -> Form:
    return Form("assigned credential", _LABELS, pattern, reader)


def _after(words: str, pattern: str, reader: Reader = "placed") -> Form:
    return Form("assigned credential", tuple(words.split("|")), pattern, reader)


def _command(words: str, pattern: str) -> Form:
    return Form("password in a command", tuple(words.split("|")), pattern, "placed")


def _option(programs: str, option: str) -> Form:
    return _command(programs, f"{_ARGUMENTS} {option}[ =]?{_VALUE}")


FORMS = (
    # DB_PASSWORD_PROD=…, "Password for staging: …", and a value on the line below its label
    _assigned(
        rf"{_PHRASE_END}{_BLANKS}{_TYPE}{_SIGN}(?:\*\*{_BLANK}|{_BLANK}?[|>]-?{_NEWLINE})?"
        rf"{_SPACES}(?:```[a-z]{{0,9}}{_NEWLINE})?{_USER}{_VALUE}"
    ),
    # "The password for staging is …"
    _assigned(f"{_PHRASE_END}{_VERB}{_BLANKS}{_USER}{_VALUE}"),
    # "Password for https://example.org:8443: …"
    _assigned(rf" for {_PHRASE_END}:[/0-9][!-~]{{1,80}}(?::| is) {_VALUE}"),
    # `--password …`, `PASSWORD '…'`, a line of .netrc, and "log in with password …"
    _assigned(rf"{_NAME_END}(?:{_QUOTE}|\*\*)?{_BLANK}{{1,60}}{_USER}{_VALUE}"),
    # `setPassword("…")`, `getenv("API_KEY", "…")` and `getenv("API_KEY") or "…"`
    _assigned(
        rf"{_NAME_END}(?:\(|{_QUOTE},|(?:{_QUOTE}[)\]])? (?:or|\|\||\?\?|\?:)){_SPACES}"
        rf"(?:default ?= ?)?{_QUOTED_VALUE}"
    ),
    # A row of a table
    _assigned(rf"{_PHRASE_END}{_BLANKS}(?:\|{{1,2}}|│){_BLANKS}{_VALUE}"),
    # An XML element, or the element after the one that holds the label
    _assigned(
        rf"[^<>\n]{{0,80}}(?:</[\w:]{{1,12}}>{_SPACES}<(?:value|string|td))?>{_SPACES}"
        rf"(?:<(?:value|code)>)?(?:<!\[CDATA\[{_SPACES})?{_VALUE}{_SPACES}(?:</|\]\]>)"
    ),
    # A `value` or `default` field after the field that holds the label
    _assigned(
        rf"{_NAME_END}(?:{_QUOTE})?(?:,| \{{)?(?:{_SPACES}[a-z]{{4,11}}{_BLANKS}=[^\n]{{1,80}}?)??"
        rf"{_SPACES}(?:{_QUOTE}|--)?(?i:(?:parameter)?value|default|body|secret-string)"
        rf"(?:{_QUOTE})?{_BLANKS}[:= ]{_BLANKS}{_VALUE}"
    ),
    # "user/pass: admin/…"
    _after("/pass|/pw", rf"(?:word|d)?(?::| is) [\w.@-]{{1,40}}/{_VALUE}"),
    # The heading of a column, in a Markdown table or in CSV
    _assigned(rf"{_END_OF_HEADING}(?:(?:[|,;\t]|\\t)[^\n]{{0,300}})?({_NEWLINE})", "column"),
    # "… is the password"
    _after(
        " is the | is my | is our | is your | as ",
        r"((?:[\w-]{1,20} ){0,3}?(?i:password|passphrase|api[ _-]?key|token|secret))",
        "before label",
    ),
    # `CREATE USER`, in which Oracle needs no quotes
    _after("identified ", f"BY {_VALUE}"),
    _after(" user ", f"[!-~]{{1,60}} identified by {_VALUE}"),
    _after("identified ", rf"(?i:(?:with \w{{1,30}} )?by) {_QUOTED_VALUE}"),
    # `auth=("deploy", "…")` and `smtp.login("deploy", "…")`
    _after(
        "auth|login|credential|credentials|authenticate|getconnection",
        rf"(?: ?[=:] ?)?[(\[](?:[^\n,()]{{1,80}}, ?){{1,2}}{_QUOTED_VALUE}",
    ),
    # "Log in with admin / …"
    _after("log in |login |sign in ", rf"(?:with|as|using) [!-~]{{1,40}} ?/ ?{_VALUE}"),
    # A line of .pgpass
    _after(":5432:|:5433:|:6432:|:*:", rf"[\w*-]{{1,63}}:[\w*.@-]{{1,63}}:{_VALUE}"),
    Form(
        "authorization header",
        ("authorization",),
        rf"(?:{_QUOTE})?: ?(?:{_QUOTE})?[A-Za-z-]{{3,12}} ([!-~]{{16,200}})",
        "placed",
    ),
    Form("authorization header", ("cookie:",), r" ?([\w.-]{1,40}=[^\n]{16,400})", "cookie"),
    # A password with characters that should have been escaped, and addresses with no scheme
    Form("credentials in a URL", ("://",), r"[\w.-]{0,64}:([!-~]{8,100})@[\w\[]", "placed"),
    Form("credentials in a URL", ("@tcp(", "@unix("), r"([\w/])", "before"),
    Form("credentials in a URL", ("&sig=", "?sig="), r"([\w%+/]{40,200})", "placed"),
    _command(" -u| --user| --proxy-user| --auth", f"[ =]?{_ACCOUNT}:{_VALUE}"),
    _command("curl", f"{_ARGUMENTS} -[A-Za-z]{{1,6}}u ?{_ACCOUNT}:{_VALUE}"),
    _command("http |https |xh ", f"{_ARGUMENTS}-a {_ACCOUNT}:{_VALUE}"),
    _command("smbclient|rpcclient", f"{_ARGUMENTS} -U ?{_ACCOUNT}%{_VALUE}"),
    _command("curl ", rf"{_ARGUMENTS}-u (?:{_QUOTE})?([\w-]{{16,100}}):"),  # a key as the user
    _option(
        "mysql|mariadb|mongo|sshpass|7z|unrar|docker login|podman login|registry login|az login"
        "|oc login|cf login|cqlsh|cypher-shell|twine ",
        "-p",
    ),
    _option("sqlcmd|bcp |zip|mosquitto_|ipmitool|ssh-keygen", "-[PN]"),
    _option("redis-cli|valkey-cli", "-a"),
    _option("ldap|add-generic-password", "-w"),
    _option("openssl enc|openssl aes", "-k"),
    _command("htpasswd -", rf"[A-Za-z]{{1,5}} (?:[!-~]{{1,80}} ){{1,3}}{_VALUE}"),
    _command("add_user |change_password |net user |wpa_passphrase ", f"[!-~]{{1,60}} {_VALUE}"),
    _option("gh secret set", "-b"),
    _command("mc alias set ", f"(?:[!-~]{{1,80}} ){{3}}{_VALUE}"),
    _command("acl setuser", f"{_ARGUMENTS} >{_VALUE}"),
    _command("auth default | password 0 | secret 0 ", _VALUE),  # Redis, and Cisco's routers
    _command("lftp ", f"-u {_ACCOUNT},{_VALUE}"),
    _command("vault login |convertto-securestring ", f"(?:-String )?{_VALUE}"),
    _command("sqlplus |:thin:", r"(?:-\w )?\w{1,30}/([!-?A-~]{8,100})"),
    # `echo … | docker login --password-stdin`
    _command(
        "echo |printf ",
        rf"(?:-n )?{_VALUE} ?\|[^\n|]{{0,120}}(?:-stdin|chpasswd|sudo -S|--with-token)",
    ),
)
WORDS = frozenset(word for form in FORMS for word in form.words)
