"""Credentials with no telling prefix, in the forms that people write them in."""

import json
import subprocess
import sys
from base64 import b64encode
from random import Random
from uuid import UUID

import pytest

from lorelog.secrets import find_secret, find_secret_in, mask_secrets
from lorelog.secrets.forms import FORMS
from lorelog.secrets.screen import may_hold_secret
from tests.core.secrets.written import ALPHABETS, WRITTEN, value
from tests.tokens import HEX

each_form = pytest.mark.parametrize("form", WRITTEN, ids=ascii)

STAND_INS = [
    *("${DB_PASSWORD}", "$DB_PASSWORD", "<your-password>", "{{vault_db_password}}", "********"),
    *("YOUR_PASSWORD_HERE", "x" * 20, "settings.DATABASE_PASSWORD", "/run/secrets/db_password"),
]
COMMIT, KEY_ID, FINGERPRINT = (value(0, HEX, n) for n in (40, 16, 40))
ID = str(UUID(value(1, HEX, 32)))
HARMLESS = [
    *(f"signingkey = {id}" for id in (KEY_ID.upper(), KEY_ID, FINGERPRINT.upper())),
    *(f"signingkey = 0x{KEY_ID.upper()}!", f"git config user.signingkey {KEY_ID.upper()}"),
    *(f"GPG_SIGNING_KEY={FINGERPRINT.upper()}", f"Our signing key is {KEY_ID.upper()}"),
    *("postgres://postgres:postgres@db:5432/app", "amqp://guest:guest@rabbitmq/"),
    *("postgresql://app:postgres@db/app", "mysql://root:root@host.docker.internal/shop"),
    *("postgresql://usuario:contraseña@localhost/mibase", "mysql://benutzer:MeinPasswort@host"),
    *(
        "postgres://usuario:tu_contrase%C3%B1a@host",
        "redis://用户:密码@host",
        "a://nom:motdepasse@b",
    ),
    *("curl -u user:password host", "mysql -u root -p shop_production", "mysql -P3306 -proot"),
    *("docker run -u 1000:1000 -p 127.0.0.1:3306:3306 mysql", "rsync -a backup:/srv/data/2026 ."),
    *("The password is stored in 1Password under prod/db-2026", "Passwort: siehe Passwortmanager"),
    *("The password policy is NIST-SP-800-63B", "Password hashing: PBKDF2-HMAC-SHA256"),
    *(f"The token refresh fix is {COMMIT}", f"Password reset bug: {COMMIT[:12]}"),
    *(f"cache_key = {value(2)}", f"PUBLIC_KEY={value(3)}", f"The idempotency key is {ID}"),
    *(f"API_KEY_ID={value(4)}", f"password_hash: {value(5)}", f"SECRET_VERSION={ID}"),
    *(f"monkey={value(6)}", f"tokenizer: {value(7)}", f"All tests pass on {value(8)}"),
    *(f"Send the token to {value(9)}", f'{{"key": "{value(10)}"}}', f"bypass={value(11)}"),
    *('PASSWORD_RULE = r"^(?=.*[0-9])\\S{8,}$"', "password = secrets.token_urlsafe(32)"),
    *(f"The token bucket is rl-{KEY_ID}", f"Key decision: keep {value(13)} as the tenant"),
    *(f"The auth service is i-0{KEY_ID}", f"The host with the password is i-0{KEY_ID}"),
    *("Password rotation runbook: RB-2041-Q3", "Login host: ip-10-0-3-17.ec2.internal"),
    *(f"DB_PASSWORD=\nAPP_ID={value(14)}", "date -u +%Y-%m-%dT%H:%M:%SZ", "password: op://a/b/c"),
    *(f"rsync -a web1:{value(15)} .", f"The password service image is acme/id:{COMMIT[:20]}"),
    *(f"Add the maintainer's key {FINGERPRINT.upper()}", "The target is identified by __mc68k0__"),
    *(r"The password will be empty\&.", "Log in with password C<$pass>."),
    *("docker run --name mysql -p 127.0.0.1:3306:3306 mysql:8", "密码加密算法\uff1aAES-256-GCM"),
    *("imagePullSecrets: regcred-7f9c8d6b5", f"Trace key: {value(16, HEX, 32)}"),
    *(f"Reset the password, commit: {COMMIT}", f"The token's id is {value(17)}"),
    f'{{"token":"none","trace":"{value(12)}"}}',
    f"| Password | Commit |\n|---|---|\n| in Vault | {COMMIT} |",
]


@each_form
def test_a_credential_is_refused_masked_and_flagged(form):
    for seed in range(3):
        secret = value(seed)
        text = f"Some notes.\n{form.replace('§', secret)}\nMore notes."
        masked = mask_secrets(text)

        assert find_secret(text) and find_secret_in({"note": text})
        assert masked.startswith("Some notes.\n") and masked.endswith("\nMore notes.")
        assert secret[:5] not in masked and secret[-5:] not in masked
        for encoded in (text, json.dumps(text), json.dumps(text, ensure_ascii=False)):
            assert may_hold_secret(encoded.encode())


@each_form
def test_a_stand_in_passes_in_the_same_place(form):
    # In a URL any password is refused that is not plainly a placeholder.
    stand_ins = STAND_INS[:-2] if "://app:" in form else STAND_INS
    assert [one for one in stand_ins if find_secret(form.replace("§", one))] == []


@pytest.mark.parametrize("form", ['password: "§"', "SECRET_KEY = '§'", "DB_PASSWORD_PROD=§"])
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_nearly_every_generated_value_is_masked_whole(form, alphabet):
    secrets = [value(seed, ALPHABETS[alphabet], 20 + seed % 31) for seed in range(200)]
    masked = [mask_secrets(form.replace("§", secret)) for secret in secrets]

    shown = [
        secret
        for secret, text in zip(secrets, masked, strict=True)
        if any(secret[at : at + 6] in text for at in range(len(secret) - 5))
    ]
    assert len(shown) <= 3


def test_values_of_other_shapes_are_refused():
    pair = b64encode(f"deploy:{value(0)}".encode()).decode()
    for text in (
        f"//registry.example.org/:_authToken={ID}",
        f"OPENWEATHER_KEY={value(0, HEX, 32)}",
        f'"auth": "{pair}"',
        f'"identitytoken": "{ID}"',
        f"JWT_SIGNING_KEY={FINGERPRINT}",
        "The wifi password is " + "Wombat" + "2026!",
        f"postgres://{value(0)}:{value(0)}@db",
    ):
        assert find_secret(text), text


def test_a_value_is_masked_to_its_end_however_long():
    assert (
        mask_secrets(f"Passwort: {value(0, length=900)} ok") == "Passwort: [assigned credential] ok"
    )


@pytest.mark.parametrize("text", HARMLESS, ids=ascii)
def test_what_is_harmless_passes(text):
    assert find_secret(text) is None


def test_the_screen_flags_every_refusal_among_mangled_forms():
    random, refused = Random(0), 0
    for seed in range(3000):
        secret = value(seed, random.choice(list(ALPHABETS.values())))
        pieces = list(random.choice(WRITTEN))
        for _ in range(random.randrange(3)):
            pieces.insert(
                random.randrange(len(pieces)), random.choice("\"'\\\t\r\n é密\U0001f511\x7f")
            )
        text = "".join(pieces).replace("§", secret)
        cut = random.randrange(len(text))
        for held in (text, [text], {text[:cut]: text[cut:]}):
            if find_secret_in(held):
                refused += 1
                for ensure_ascii in (True, False):
                    compact = json.dumps(held, separators=(",", ":"), ensure_ascii=ensure_ascii)
                    assert may_hold_secret((text if held is text else compact).encode()), held
    assert refused > 3000


def test_a_secret_is_found_after_a_long_run_of_labels():
    for unit in (
        "password ",
        "key=",
        "| pw |\n",
        "mysql -p ",
        "密码",
        " is the ",
        "token<",
        "a -u ",
    ):
        assert find_secret(f"{unit * 2000}\nPasswort: {value(0)}")


def test_every_repeat_in_a_form_has_a_bound():
    from re import _constants, _parser

    def repeats(item):
        if isinstance(item, (list, tuple, _parser.SubPattern)):
            for part in item:
                yield from repeats(part)
        else:
            yield item is _constants.MAXREPEAT

    assert not [form.pattern for form in FORMS if any(repeats(_parser.parse(form.pattern)))]


def test_an_ordinary_sentence_about_tokens_loads_no_form():
    program = (
        "import sys; from lorelog.secrets import mask_secrets;"
        "mask_secrets('Why does the token expire in src/auth/store.py?'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "lorelog.secrets.forms" not in loaded
