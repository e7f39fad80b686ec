"""Builds strings shaped like secrets at run time, so that the repository holds none.

Every builder gives the same string for the same seed. None of them is a working credential.
"""

import string
from dataclasses import dataclass
from random import Random

DIGITS = string.digits
HEX = DIGITS + "abcdef"
ALNUM = string.ascii_letters + DIGITS
URLSAFE = ALNUM + "_-"
BASE64 = ALNUM + "+/"
BASE32 = string.ascii_lowercase + "234567"
BECH32 = "".join(c for c in string.ascii_lowercase + DIGITS if c not in "1bio")

Part = str | tuple[str, int]


@dataclass(frozen=True)
class Family:
    """A rule's name and a recipe: literal parts, and (alphabet, length) for random ones."""

    rule: str
    parts: tuple[Part, ...]

    def build(self, seed: int = 0) -> str:
        return _build(seed, *self.parts)


def _build(seed: int, *parts: Part) -> str:
    random = Random(seed)
    return "".join(
        part if isinstance(part, str) else "".join(random.choices(part[0], k=part[1]))
        for part in parts
    )


def github_token(seed: int = 0) -> str:
    return _build(seed, "ghp_", (ALNUM, 36))


def random_password(seed: int = 0, length: int = 24) -> str:
    """A value that is refused only next to a credential word or inside a URL."""
    return _build(seed, (ALNUM, length))


def _each(rule: str, prefixes: str, *rest: Part) -> list[Family]:
    return [Family(rule, (prefix, *rest)) for prefix in prefixes.split()]


_JWT: tuple[Part, ...] = ("eyJ", (URLSAFE, 33), ".eyJ", (URLSAFE, 120), ".", (URLSAFE, 342))
_OPENAI = "T3Blb" + "kFJ"
_FENCE = "-" * 5

FAMILIES = [
    *_each("Lorelog invite code", "lorelog1", (BASE32, 60)),
    *_each("Lorelog reader key", "lorelog-reader-", (BASE32, 60)),
    *_each("Lorelog recovery key", "lorelog-key", *["-", (BASE32, 4)] * 13),
    *_each("Lorelog workspace token", "lorelog_ws_", (HEX, 48)),
    *_each("AWS access key", "AKIA ASIA ABIA ACCA A3T0", (BASE32.upper(), 16)),
    *_each("AWS secret key", 'aws_secret_access_key= "SecretAccessKey":"', (BASE64, 40)),
    Family("AWS secret key", ("The AWS secret for staging is ", (BASE64, 40))),
    *_each("AWS Bedrock key", "ABSK bedrock-api-key-", (BASE64, 109)),
    *_each("Anthropic key", "sk-ant-api03- sk-ant-admin01-", (URLSAFE, 93), "AA"),
    *_each("Anthropic key", "sk-ant-oat01- sk-ant-ort01-", (URLSAFE, 40)),
    *_each("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", (URLSAFE, 58), _OPENAI, (URLSAFE, 58)),
    *_each("OpenAI key", "sk- sk-proj-", (ALNUM, 20), _OPENAI, (ALNUM, 20)),
    *_each("OpenRouter key", "sk-or-v1-", (HEX, 64)),
    *_each("Groq key", "gsk_", (ALNUM, 52)),
    *_each("xAI key", "xai-", (URLSAFE, 70)),
    *_each("Replicate token", "r8_", (ALNUM, 37)),
    *_each("Perplexity key", "pplx-", (ALNUM, 48)),
    *_each("Hugging Face token", "hf_ api_org_", (string.ascii_letters, 34)),
    *_each("Google API key", "AIza", (URLSAFE, 35)),
    *_each("Gemini key", "AQ.Ab8RN6", (URLSAFE, 44)),
    *_each("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", (ALNUM, 36)),
    *_each("GitHub token", "ghs_", (DIGITS, 7), "_", *_JWT),
    *_each("GitHub token", "github_pat_", (ALNUM, 22), "_", (ALNUM, 59)),
    *_each("GitLab token", "glpat- gldt- glrt-", (URLSAFE, 20)),
    *_each("GitLab token", "glpat-", (URLSAFE, 300), ".", (HEX, 9)),
    *_each("GitLab token", "glptt-", (HEX, 40)),
    *_each("GitLab token", "gloas-", (URLSAFE, 64)),
    *_each(
        "Slack token",
        "xoxb- xoxp- xoxe- xoxa- xoxr- xoxs- xoxo- xapp-",
        *((DIGITS, 11), "-", (DIGITS, 12), "-", (ALNUM, 24)),
    ),
    *(
        Family("Slack webhook", (f"https://hooks.slack.com/{kind}/", (ALNUM, 43)))
        for kind in ("services", "workflows", "triggers")
    ),
    *_each("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_", (ALNUM, 24)),
    *_each("npm token", "npm_", (ALNUM, 36)),
    *_each("RubyGems key", "rubygems_", (HEX, 48)),
    *_each("PyPI token", "pypi-AgE", (URLSAFE, 62)),
    *_each("Docker Hub token", "dckr_pat_", (URLSAFE, 27)),
    *_each("Docker Hub token", "dckr_oat_", (URLSAFE, 32)),
    *_each("SendGrid key", "SG.", (URLSAFE, 22), ".", (URLSAFE, 43)),
    *_each("Twilio key", "SK", (HEX, 32)),
    *_each("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", (HEX, 64)),
    *_each("Databricks token", "dapi", (HEX, 32)),
    *_each("Pulumi token", "pul-", (HEX, 40)),
    *_each("Shopify token", "shpat_ shpca_ shppa_ shpss_", (HEX, 32)),
    *_each("Vault token", "hvs.", (URLSAFE, 90)),
    *_each("Vault token", "hvb.", (URLSAFE, 138)),
    *_each("Linear key", "lin_api_", (ALNUM, 40)),
    *_each("Notion token", "ntn_", (ALNUM, 46)),
    *_each("Doppler token", "dp.pt.", (ALNUM, 43)),
    *_each("Atlassian token", "ATATT3", (URLSAFE, 177), "=", (HEX, 8)),
    *_each("Heroku key", "HRKU-AA", (URLSAFE, 58)),
    *_each("Sentry token", "sntryu_", (HEX, 64)),
    *_each("Grafana token", "glc_", (BASE64, 32)),
    *_each("Grafana token", "glsa_", (ALNUM, 32), "_", (HEX, 8)),
    *_each("Supabase key", "sbp_", (HEX, 40)),
    *_each("Supabase key", "sb_secret_", (URLSAFE, 31)),
    *_each("Vercel token", "vcp_ vck_ vci_ vca_ vcr_", (URLSAFE, 56)),
    *_each("Tailscale key", "tskey-api- tskey-auth- tskey-client-", (URLSAFE, 20)),
    Family("Azure client secret", ((ALNUM, 3), (DIGITS, 1), "Q~", (URLSAFE + ".~", 31))),
    Family("Telegram bot token", ((DIGITS, 10), ":A", (URLSAFE, 34))),
    *_each("1Password token", "ops_eyJ", (BASE64, 250)),
    *_each("age secret key", "AGE-SECRET-KEY-1", (BECH32.upper(), 58)),
    *_each("Sui private key", "suiprivkey1", (BECH32, 59)),
    Family("Lighthouse key", ((HEX, 8), ".", (HEX, 32))),
    Family("JSON Web Token", _JWT),
    *(
        Family("private key", (_FENCE, "BEGIN ", label, _FENCE))
        for label in ("PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK")
    ),
    Family("private key", ("---- BEGIN ", "SSH2 ENCRYPTED ", "PRIVATE KEY ----")),
    Family("private key", ("PuTTY-User-", "Key-File-", "3: ssh-")),
    *_each(
        "credentials in a URL",
        "https://ana: postgresql+psycopg://app: redis://: mongodb+srv://ana@example.org:",
        *((ALNUM, 12), "@db.example.org"),
    ),
    Family("authorization header", ("Authorization: Bearer ", (ALNUM, 40))),
    Family("authorization header", ('"Authorization": "Basic ', (ALNUM, 40))),
    *_each("assigned credential", 'DB_PASSWORD= "api_key":" clientSecret:=', (ALNUM, 32)),
    Family("assigned credential", ("<password>", (ALNUM, 32), "</password>")),
    *(
        Family("assigned credential", (lead, (ALNUM, 32)))
        for lead in ('api_key: str = "', "- name: DB_PASSWORD\n  value: ", "login --token ")
    ),
]
