"""What is refused and what passes."""

import subprocess
import sys

import pytest

from lorelog.secrets import find_secret, find_secret_in, mask_secrets
from lorelog.secrets.rules import PHRASE_RULES, TOKEN_RULES
from tests.tokens import FAMILIES, Family, github_token, random_password

COMMIT = "3f9a2c1e" * 5
UUID = "6f1c2a9e-4b7d-4e0a-9c35-d81f07b2e6a4"
CID = "bafybei" + "g4dyrzt5sfp7u" * 4

IDENTIFIERS = [
    f"Reverted in {COMMIT}, see {UUID} and {CID}.",
    f"The commit that removed the token: {COMMIT}",
    f"AWS deploys are pinned to {COMMIT}",
    f"nightly build 20260301.{COMMIT[:32]}",
    f"lock_token={UUID}",
    f"token: {CID}",
    f"next_page_token={random_password()}",
    f"https://ci.example.org/badge.svg?token={random_password(length=10)}",
    "task-sk-4821-move-the-billing-export-to-the-new-queue-before-the-freeze",
    "fix/sk-learn-upgrade-to-the-newest-version",
    "xai-explainability-dashboard-for-the-v2-credit-model-with-shap-and-lime-3f9a2c1",
    "lorelog-key-rotation-and-recovery-for-every-device-in-the-team",
    "hf_hub_download reads npm_config_registry",
    "AWS handlers live in src/main/java/com/acme/BillingService/InvoiceExportHandler",
    "-----BEGIN PUBLIC KEY-----",
    "---- BEGIN SSH2 PUBLIC KEY ----",
    f"run-instances --client-token {random_password()}",
    f"list-objects --starting-token {random_password()}",
]
ADDRESSES = [
    "git@host:path",
    "ssh://git@host",
    "ssh://git@host:2222/repo.git",
    "http://host:8080/a@b",
    "http://host:8080?to=ana@example.org",
    "http://[::1]:8080,ana@example.org",
    '{"url":"http://host","mail":"ana@example.org"}',
    f"docker://alpine:3.20@sha256:{COMMIT}",
    "postgres://postgres:postgres@localhost:5432/app",
]
ASSIGNMENTS = [
    "The password: something that only the operator knows.",
    "Bearer authentication-scheme is required",
    'api_key = os.environ["OPENAI_API_KEY"]',
    "token = process.env.GITHUB_TOKEN_V2",
    "token = b64enc(x1y2)",
    "private_key: ed25519.Ed25519PrivateKey",
    "secret: prod/payments/stripe-key-v2",
    f"secret=/run/secrets/{COMMIT}",
    "jsonwebtoken: 9.0.2-rc.1+build.20260301",
    "max_token=1000000000000",
    'api_key: str = os.getenv("OPENAI_API_KEY")',
    f"postgres://app:<password>@{random_password()}.example.org",
    "Pass --token explicitly, or --password interactively",
    "--private-key ~/.ssh/id_ed25519_x7k2",
]
STAND_INS = [
    *("${DB_PASSWORD}", "$PASS", "<password>", "{{ secret }}", "{password}", "%s", "****"),
    *("x" * 24, "xxxx...", "password", "YOUR_API_KEY_HERE", "[REDACTED]", "%(db_password)s"),
]
BLANK_TOKENS = [
    "ghp_" + "x" * 36,
    "sk-ant-api03-" + "X" * 95,
    "sk-ant-api03-" + "your-key-goes-right-here",
    "xoxb-" + "your-bot-token",
    "AKIA" + "IOSFODNN7" + "EXAMPLE",
    "hvs." + "x" * 90,
    "lorelog-key" + "-xxxx" * 13,
]
PLACEHOLDERS = BLANK_TOKENS + [
    template % stand_in
    for template in ("DB_PASSWORD=%s", "postgres://user:%s@host", "Authorization: Bearer %s")
    for stand_in in STAND_INS
]

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.rule)


@each_family
def test_a_secret_is_refused_by_its_rules_name_wherever_it_stands(family: Family) -> None:
    for seed, frame in enumerate(["%s", "Use %s.", "X='%s'", "line\\n%s", "q%%3D%s", "密钥%s。"]):
        assert find_secret(frame % family.build(seed)) == family.rule


def test_every_rule_has_a_family_to_test_it() -> None:
    assert {rule.name for rule in TOKEN_RULES + PHRASE_RULES} == {f.rule for f in FAMILIES}


def test_a_token_that_its_vendor_lengthened_is_refused() -> None:
    assert find_secret(github_token() + random_password(length=200)) == "GitHub token"


@pytest.mark.parametrize(
    "frame",
    [
        *("**Password:** %s", "- **API key**: `%s`", "Uid=app;Pwd=%s;"),
        *('const apiKey: string = "%s";', 'var token string = "%s"', 'TOKEN: Final[str] = "%s"'),
        *('static SECRET: &\'static str = "%s";', 'val password: String? = "%s"'),
        *("<apiKey>%s</apiKey>", '<add key="ApiKey" value="%s"/>'),
        *('{"name": "DB_PASSWORD", "value": "%s"}', "mysql --password '%s'", "--api-key %s"),
        *("<password>%s==</password>", '<string name="api_key">%s</string>', "--github-token %s"),
        *('environ["API_KEY"] = "%s"', 'SECRET_KEY = b"%s"', 'api_key: str | None = "%s"'),
    ],
)
def test_a_credential_is_refused_however_it_is_assigned(frame: str) -> None:
    for length in (14, 24):
        assert find_secret(frame % random_password(length=length)) == "assigned credential"
    assert find_secret(frame % "${DB_PASSWORD}") is None


def test_a_weak_password_in_a_url_is_refused() -> None:
    for password in ("pw", "hunter2", "p@ssw0rd", "1234", "postgres"):
        assert (
            find_secret(f"postgres://postgres:{password}@db.example.org") == "credentials in a URL"
        )


@pytest.mark.parametrize("text", IDENTIFIERS + ADDRESSES + ASSIGNMENTS + PLACEHOLDERS)
def test_a_lookalike_passes(text: str) -> None:
    assert find_secret(text) is None


@each_family
def test_placeholders_do_not_hide_a_later_secret(family: Family) -> None:
    assert find_secret(" ".join([*PLACEHOLDERS, family.build()])) == family.rule


def test_a_placeholder_does_not_hide_a_secret_that_it_runs_into() -> None:
    vault = next(family for family in FAMILIES if family.rule == "Vault token")
    assert find_secret(f"hvs.{'x' * 90}-{vault.build()}") == "Vault token"
    assert find_secret(f"token=not-set-yet&api_key={random_password()}") == "assigned credential"


def test_a_secret_is_found_after_a_long_run_of_near_misses() -> None:
    for unit in (
        "a://",
        "ey-",
        "1",
        "xoxb-",
        "token=",
        "--token ",
        "token>",
        " \n",
        "token" + " " * 9,
    ):
        assert find_secret(f"{unit * 10_000} {github_token()}") == "GitHub token"


def test_text_that_is_not_valid_unicode_is_searched() -> None:
    assert find_secret(f"\ud800{github_token()}") == "GitHub token"


def test_nested_values_and_keys_are_searched() -> None:
    assert find_secret_in({"a": [1, None, ({"b": github_token()},)]}) == "GitHub token"
    assert find_secret_in({github_token(): True}) == "GitHub token"
    assert find_secret_in({"a": [1.5, None, "text"], 2: {"commit": COMMIT}}) is None


def test_a_dict_item_counts_as_an_assignment() -> None:
    assert find_secret_in({"password": random_password()}) == "assigned credential"
    assert find_secret_in({"password": "${DB_PASSWORD}", "build": random_password()}) is None


def test_deep_and_circular_values_are_searched_to_the_end() -> None:
    value: list[object] = [github_token()]
    for _ in range(5000):
        value = [value]
    value.insert(0, value)
    assert find_secret_in(value) == "GitHub token"


def test_searching_plain_text_loads_no_costly_module() -> None:
    program = (
        "import sys, lorelog; before = set(sys.modules);"
        "from lorelog.secrets import find_secret; find_secret('We deploy on Fridays.');"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name.partition(".")[0] for name in loaded} <= {"lorelog", "__future__"}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
def test_a_putty_key_is_masked_to_its_last_line(newline: str) -> None:
    header = "PuTTY-User-Key-File-"
    lines = ("2: ecdsa-sha2-nistp256", "Private-Lines: 1", "wombat", f"Private-MAC: {COMMIT}")
    key = header + newline.join(lines)

    assert mask_secrets(f"use {key} to log in") == f"use {header}[private key] to log in"
    assert mask_secrets(key.partition("Private-MAC")[0]) == f"{header}[private key]"


def test_a_secret_that_ends_in_dashes_takes_no_other_text_with_it() -> None:
    masked = mask_secrets(f"password={random_password()}----- and then we deploy")
    assert masked == "password=[assigned credential] and then we deploy"
