"""A secret that lies in several lines or rows is refused whole, and costs none beside it."""

import json

import pytest

from tests.builders import files_holding, texts
from tests.core.import_export.files import exported, lines, load
from tests.core.memory_file.editors import Editor, holding, requests
from tests.tokens import github_token, random_password

BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
BODY, TOKEN = random_password(length=64), github_token()
SECRETS = {
    "key": [BEGIN, "Proc-Type: 4,ENCRYPTED", BODY, BODY[::-1], BODY[:12], END],
    "quoted key": [f"> {line}" for line in (BEGIN, BODY, END)],
    "key with no end": [BEGIN, BODY, f"{BODY[:10]}=="],
    "ssh.com key": [
        *("---- BEGIN SSH2 ENCRYPTED " + "PRIVATE KEY ----", "Comment: rsa, \\", "+0100", BODY),
        *(BODY[:12], "---- END SSH2 ENCRYPTED PRIVATE KEY ----"),
    ],
    "PuTTY key": [
        *("PuTTY-User-Key-" + "File-3: ssh-ed25519", "Encryption: none", "Public-Lines: 2"),
        *(BODY, "Ab3d", "Private-Lines: 1", BODY[::-1], f"Private-MAC: {'0a' * 32}"),
    ],
    "value under its name": ["password:", BODY[:24]],
    "value field": ["name: DB_PASSWORD", f"value: {BODY[:24]}"],
    "wrapped token": [f"Use {TOKEN[:12]}", TOKEN[12:]],
}
FILES = {
    "lines": "\n".join,
    "csv": lambda rows: "text\n" + "".join(f'"{row}"\n' for row in rows),
    "markdown": lambda rows: "".join(f"- {row}\n" for row in rows),
    "jsonl": lambda rows: lines(*({"text": row} for row in rows)),
    "mem0": lambda rows: json.dumps([{"memory": row} for row in rows], indent=1),
}


@pytest.mark.parametrize("format", FILES)
def test_an_import_stores_no_piece(memory, format):
    rows = [row for name, secret in SECRETS.items() for row in (*secret, f"After a {name}")]

    report = load(memory, FILES[format](rows), format=format)

    assert texts(memory) == sorted(f"After a {name}" for name in SECRETS)
    assert sum("looks like a secret" in one.reason for one in report.problems) == len(SECRETS)


def test_a_key_under_a_heading_is_refused_whole(memory):
    report = load(memory, "# Keys\n" + FILES["markdown"]([*SECRETS["key"], "Rotate them"]))

    assert texts(memory) == ["Keys: Rotate them"]
    assert "line 3: it is part of a secret in lines 2 to 7" in str(report.problems[1])


def test_a_note_between_two_that_only_name_a_keys_first_and_last_lines_is_kept(memory):
    notes = [f"Keys start with `{BEGIN}`", "Never commit them", f"They end with `{END}`"]

    load(memory, FILES["markdown"](notes), format="markdown")

    assert texts(memory) == notes[1:]


@pytest.mark.parametrize("opening", ["text,key\nProd,", "text\nProd, ", 'text\n"'])
def test_a_key_that_starts_in_another_column_or_a_bad_row_is_refused_whole(memory, opening):
    load(memory, opening + "\n".join([BEGIN, BODY, END, "Fine"]), format="csv")

    assert texts(memory) == ["Fine"]


@pytest.mark.parametrize("name", SECRETS)
def test_the_memory_file_keeps_no_piece(memory, name):
    holding(memory, f"Build {BODY[::-2]}")

    Editor(memory).change("\nBuild", "\n".join(["", *SECRETS[name], "Build"])).type("Fine").save()

    assert (texts(memory), requests(memory)) == ([f"Build {BODY[::-2]}", "Fine"], [])
    assert files_holding(memory.home, BODY[:10]) == files_holding(memory.home, TOKEN[12:]) == []


def test_entries_of_an_export_are_never_joined(homes):
    a, b = homes.open("a"), homes.open("b")
    holding(a, *SECRETS["value under its name"])

    assert load(b, exported(a)).imported == 2
