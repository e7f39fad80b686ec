"""The table of what secrets look like, shared by the exact search and the bulk screen.

A rule matches `lead` followed by `secret`. Every pattern keeps three promises:

- It means the same to `re` on text as to RE2 on UTF-8 bytes: no look-around, no `\\b`, and no
  counted repeat of a class that admits non-ASCII characters.
- What it matches, it still matches after JSON escaping, which is how metadata reaches the screen.
- A repeat that can fail after a long scan cannot also contain the rule's own lead. This keeps a
  backtracking engine linear.

Lengths are minimums, because vendors lengthen their tokens.

These are the first release's rules, and the only ones that apply to what is stored already. They
may be narrowed but never widened, or a restore would drop entries. New rules go in `forms`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # A name, not a function, so that the checks and `re` load only when a rule has to run.
    Check = Literal["always", "token", "lighthouse", "recovery", "aws", "url", "assigned", "random"]

# Recorded with each refused body. Raise it whenever these rules or their checks change.
RULES_VERSION = 5


class Rule:
    """One shape of secret.

    `markers` are literals, separated by `|`, one of which occurs in every match. They default to
    the lead, which must then be a plain list of prefixes. `check` names the test in `lookalikes`
    that a match must pass. A rule starts only where a word starts, unless `mid_word` is set.
    """

    __slots__ = ("check", "markers", "mid_word", "name", "pattern")

    def __init__(
        self,
        name: str,
        lead: str,
        secret: str,
        *,
        markers: str = "",
        check: Check = "token",
        mid_word: bool = False,
    ) -> None:
        self.name = name
        self.pattern = f"(?:{lead})({secret})"
        self.markers = (markers or lead.replace("\\", "")).split("|")
        self.check = check
        self.mid_word = mid_word


_HEX = "[0-9a-fA-F]"
_ALNUM = "[A-Za-z0-9]"
_WORD = "[A-Za-z0-9_]"
_BASE64 = "[A-Za-z0-9+/]"
_URLSAFE = "[A-Za-z0-9_-]"
_DOTTED = "[A-Za-z0-9_.-]"

# Rules are tried only on a text that has an unbroken run of this many of these characters.
TOKEN_RUN_LENGTH = 16
TOKEN_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+/.~"
# Phrase rules can match without such a run, but then not without one of these.
PHRASE_SIGNS = (":", "=", "--", "</")

# Markers here are case-sensitive. Where two rules match, the earlier one gives the name.
TOKEN_RULES = (
    Rule("Lorelog invite code", "lorelog1", "[a-z2-7]{60,}"),
    Rule("Lorelog recovery key", "lorelog-key-", "[a-z2-7-]{40,}", check="recovery"),
    Rule("Lorelog reader key", "lorelog-reader-", "[a-z2-7]{52,}"),
    Rule("Lorelog workspace token", "lorelog_ws_", _HEX + "{48,}"),
    # Clouds and hosting
    Rule("AWS access key", "AKIA|ASIA|ABIA|ACCA", "[A-Z2-7]{16,}"),
    Rule("AWS access key", "A3T", "[A-Z0-9][A-Z2-7]{16,}"),
    Rule("AWS Bedrock key", "ABSK", _BASE64 + "{109,}"),
    Rule("AWS Bedrock key", "bedrock-api-key-", _BASE64 + "{20,}"),
    Rule("Azure client secret", "[0-9]Q~", "[A-Za-z0-9_.~-]{31,}", markers="Q~", mid_word=True),
    Rule("Google API key", "AIza", _URLSAFE + "{35,}"),
    Rule("DigitalOcean token", "dop_v1_|doo_v1_|dor_v1_", _HEX + "{64,}"),
    Rule("Heroku key", "HRKU-AA", _URLSAFE + "{58,}"),
    Rule("Vercel token", "vcp_|vck_|vci_|vca_|vcr_", _URLSAFE + "{56,}"),
    Rule("Supabase key", "sbp_", _URLSAFE + "{40,}"),
    Rule("Supabase key", "sb_secret_", _URLSAFE + "{31,}"),
    Rule("Databricks token", "dapi", _HEX + "{32,}"),
    Rule("Pulumi token", "pul-", _HEX + "{40,}"),
    Rule("Tailscale key", "tskey-api-|tskey-auth-|tskey-client-", _URLSAFE + "{20,}"),
    # Model providers
    Rule("Anthropic key", "sk-ant-[a-z]{3,8}[0-9]{2}-", _URLSAFE + "{20,}", markers="sk-ant-"),
    Rule("OpenAI key", "sk-proj-|sk-svcacct-|sk-admin-", _URLSAFE + "{74,}"),
    Rule("OpenAI key", "sk-(?:proj-)?", f"{_ALNUM}{{20,}}T3BlbkFJ{_ALNUM}*", markers="T3BlbkFJ"),
    Rule("OpenRouter key", "sk-or-v1-", _HEX + "{64,}"),
    Rule("Gemini key", r"AQ\.Ab8RN6", _URLSAFE + "{44,}"),
    Rule("Groq key", "gsk_", _ALNUM + "{52,}"),
    Rule("xAI key", "xai-", _URLSAFE + "{70,}"),
    Rule("Replicate token", "r8_", _ALNUM + "{37,}"),
    Rule("Perplexity key", "pplx-", _ALNUM + "{48,}"),
    Rule("Hugging Face token", "hf_|api_org_", _ALNUM + "{34,}"),
    # Code hosts and package registries
    Rule("GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_", _ALNUM + "{36,}"),
    Rule("GitHub token", f"ghs_{_ALNUM}+_", _DOTTED + "{36,}", markers="ghs_"),
    Rule("GitHub token", "github_pat_", _WORD + "{82,}"),
    Rule("GitLab token", "glpat-|gldt-|glrt-", _DOTTED + "{20,}"),
    Rule("GitLab token", "glptt-", _HEX + "{40,}"),
    Rule("GitLab token", "gloas-", _URLSAFE + "{64,}"),
    Rule("npm token", "npm_", _ALNUM + "{36,}"),
    Rule("RubyGems key", "rubygems_", _HEX + "{48,}"),
    Rule("PyPI token", "pypi-AgE", _URLSAFE + "{62,}"),
    Rule("Docker Hub token", "dckr_pat_|dckr_oat_", _URLSAFE + "{27,}"),
    # Messaging, payments and team tools
    Rule("Slack token", "xox[abeoprs]-|xapp-", "[A-Za-z0-9-]{12,}", markers="xox|xapp-"),
    Rule(
        "Slack webhook",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/",
        _BASE64 + "{43,}",
        markers="hooks.slack.com/",
    ),
    # The Bot API's addresses put the token straight after the word "bot".
    Rule("Telegram bot token", "[0-9]{5}:A", _URLSAFE + "{34,}", markers=":A", mid_word=True),
    Rule("SendGrid key", r"SG\.", _DOTTED + "{66,}"),
    Rule("Twilio key", "SK", _HEX + "{32,}"),
    Rule("Stripe key", "[sr]k_(?:live|test|prod)_", _ALNUM + "{10,}", markers="sk_|rk_"),
    Rule("Shopify token", "shpat_|shpca_|shppa_|shpss_", _HEX + "{32,}"),
    Rule("Linear key", "lin_api_", _ALNUM + "{40,}"),
    Rule("Notion token", "ntn_", _ALNUM + "{46,}"),
    Rule("Atlassian token", "ATATT3", "[A-Za-z0-9_=-]{186,}"),
    Rule("Sentry token", "sntryu_", _HEX + "{64,}"),
    Rule("Grafana token", "glc_", _BASE64 + "{32,}"),
    Rule("Grafana token", "glsa_", f"{_ALNUM}{{32,}}_{_HEX}{{8,}}"),
    # Secret stores, wallets and storage
    Rule("Vault token", r"hvs\.", _URLSAFE + "{90,}"),
    Rule("Vault token", r"hvb\.", _URLSAFE + "{138,}"),
    Rule("Doppler token", r"dp\.pt\.", _ALNUM + "{43,}"),
    Rule("1Password token", "ops_eyJ", "[A-Za-z0-9+/_-]{250,}"),
    Rule("age secret key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58,}"),
    Rule("Sui private key", "suiprivkey1", "[a-z0-9]{50,}"),
    Rule("Lighthouse key", r"[0-9a-f]{8}\.", "[0-9a-f]{32,}", markers=".", check="lighthouse"),
    # A word can start after each `_` or `-` of the header, so their number needs a bound.
    Rule(
        "JSON Web Token",
        rf"ey{_ALNUM}*(?:[_-]{_ALNUM}*){{0,20}}\.ey",
        _URLSAFE + "{12,}",
        markers=".ey",
    ),
)

# Backslashes are free in these, so that JSON escaping never makes a gap too wide.
_MARK = r"""\\*["'`]"""
_QUOTE = f"(?:{_MARK})?"
_BLANK = r"(?:[ \t]|\\+t)"
_ANY = r"(?:\\*[\t\n\r -\[\]-~])"
_BREAK = r"""(?:\\*[\t\n "'`=:>(,]|\\+[nt])"""
_BOLD = r"(?:\*\*)?"  # the end of a label in Markdown

_ASSIGN = rf"{_QUOTE}\]?{_BOLD}{_BLANK}*(?::=|=>|[:=]){_BOLD}{_BLANK}*(?:[br]?{_MARK})?"
_CREDENTIAL_WORD = (
    "(?i:password|passwd|passphrase|_pass|[_;]pwd|secret|secret_key_base|token|credentials?"
    "|(?:api|app|access|account|auth|encryption|master|private|secret|signing)[ _-]?key)"
)
_TYPE = (  # as it follows a name in a declaration
    rf"(?::{_BLANK}*| )(?:&|&'static |Final\[|Optional\[)?(?:SecretStr|[Ss]tring|str|Final)[\]?]?"
    r"(?: \| None)?"
)
_VALUE_FIELD = rf"{_QUOTE},?(?:[ \t\r\n]|\\+[nrt])*{_QUOTE}[Vv]alue"  # as it follows a name field
# A value stops at `=` and `:`, so it cannot swallow the next assignment.
_VALUE = "[A-Za-z0-9!#$%&()*+./?@^_|~-]{10,}"

# Secrets known by the words around them. Markers here are looked for in lower-cased text.
PHRASE_RULES = (
    Rule(
        "private key",
        "----[- ]BEGIN ",
        "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?[- ]----",
        markers="-begin |- begin ",
        check="always",
        mid_word=True,
    ),
    Rule(
        "private key",
        "PuTTY-User-Key-File-",
        "[0-9]: (?:ssh|ecdsa)-",
        markers="putty-user-key-file-",
        check="always",
        mid_word=True,
    ),
    Rule(
        "credentials in a URL",
        r'://[^\x00-\x20"/:?#\[]*:',
        r'[^\x00-\x20"/<>{}]+@',
        markers="://",
        check="url",
        mid_word=True,
    ),
    Rule(
        "AWS secret key",
        f"(?i:aws|secret[ _-]?access[ _-]?key){_ANY}{{0,40}}?{_BREAK}",
        _BASE64 + "{40,}",
        markers="aws|access",
        check="aws",
    ),
    Rule(
        "authorization header",
        f"(?i:bearer|authorization{_ASSIGN}(?:basic|token)){_BLANK}+",
        "[A-Za-z0-9+/_.~-]{16,}",
        markers="bearer|authorization",
        check="random",
    ),
    Rule(
        "assigned credential",
        f"{_CREDENTIAL_WORD}(?:(?:{_TYPE}|{_VALUE_FIELD})?{_ASSIGN}|{_QUOTE}>)",
        _VALUE,
        markers="pass|pwd|secret|token|credential|key",
        check="assigned",
        mid_word=True,
    ),
    Rule(
        "assigned credential",
        f"--(?:[a-z]{{1,20}}-){{0,3}}{_CREDENTIAL_WORD}{_BLANK}+{_QUOTE}",
        _VALUE,
        markers="--",
        check="assigned",
    ),
)
