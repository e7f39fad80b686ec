"""The screen flags whatever the exact search refuses, and little else."""

import json
from random import Random
from uuid import UUID

import msgpack

from lorelog.secrets import find_secret_in
from lorelog.secrets.screen import may_hold_secret
from tests.tokens import BASE64, FAMILIES, random_password

LEADS = [
    "password",
    "API key",
    "aws",
    "SecretAccessKey",
    "Bearer",
    "Authorization",
    "a://",
    "a://u",
    "--token",
    "secret: str",
]
GAPS = [*"\"\"''`\\\t\n\r  ::==@,(é\u2014\U0001f511\x01\x7f", "\\t", "\\n", '\\"', "=>", "Basic "]
GAPS += ["value:", ">", "</"]


def packed(random: Random, *fields: object) -> bytes:
    return random.randbytes(16) + msgpack.packb(fields)


def compact(value: object, *, ensure_ascii: bool) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=ensure_ascii)


def near_secret(random: Random) -> list[str]:
    """The pieces of a text that may or may not be refused, rich in what JSON escapes."""
    value = random.choice(
        [
            random.choice(FAMILIES).build(random.randrange(1000))[: random.randrange(20, 300)],
            random_password(random.randrange(1000)),
            "".join(random.choices(BASE64, k=40)),
        ]
    )
    before = random.choices(GAPS, k=random.choice([1, 1, 2, 2, 3, 4, 40]))
    return [random.choice(LEADS), *before, value, random.choice(GAPS), "@host"]


def test_every_family_is_flagged_as_text_and_as_metadata() -> None:
    random = Random(0)
    for family in FAMILIES:
        secret = family.build()
        assert may_hold_secret(packed(random, secret)), family.rule
        assert may_hold_secret(packed(random, compact([secret], ensure_ascii=True))), family.rule


def test_nothing_that_is_refused_on_arrival_gets_past_the_screen() -> None:
    random = Random(1)
    refused = 0
    for _ in range(6000):
        pieces = near_secret(random)
        text, cut = "".join(pieces), random.randrange(len(pieces))
        if find_secret_in(text, stored=True):
            refused += 1
            assert may_hold_secret(packed(random, text), stored=True), text
        for metadata in ({"note": text}, {"".join(pieces[:cut]): "".join(pieces[cut:])}):
            if find_secret_in(metadata, stored=True):
                for ensure_ascii in (True, False):
                    body = packed(random, compact(metadata, ensure_ascii=ensure_ascii))
                    assert may_hold_secret(body, stored=True), metadata
    assert refused > 1000


def test_a_batch_of_ordinary_entries_is_cleared() -> None:
    random = Random(2)
    text = "Tokens expire hourly: see https://wiki.example.org:8443/auth and src/auth/api_key.py."
    batch = b"".join(
        packed(
            random,
            f"{text} Fixed in {random.randbytes(20).hex()}.",
            str(UUID(bytes=random.randbytes(16))),
            "git@github.com:acme/task-runner.git",
        )
        for _ in range(500)
    )
    assert not may_hold_secret(batch, stored=True)
    assert not may_hold_secret(batch)
    assert not may_hold_secret(b"")
