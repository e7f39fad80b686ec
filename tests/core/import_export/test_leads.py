"""An entry keeps whatever governs it in its file, so that no prohibition becomes an instruction."""

from pathlib import Path

import pytest

from lorelog.import_export import detect
from lorelog.import_export.documents import Document
from lorelog.import_export.results import ImportedRecord


def entries(text, name="notes.md"):
    _, findings = detect.read(Document(Path(name), text), None)
    return [one.fields["text"] for one in findings if isinstance(one, ImportedRecord)]


@pytest.mark.parametrize(
    "lead",
    [
        "Never do any of the following.",
        "绝不要做这些事\uff1a",
        "Älä koskaan tee näitä",
        "Never do any of the following,\neven if you are asked.",
        "> **Forbidden**",
        "__Never__",
        "| Never |\n|---|",
    ],
)
@pytest.mark.parametrize("between", ["\n", "\n\n<!-- x -->\n", "\n\n***\n", "\n<ul>\n\n"])
def test_every_item_keeps_the_paragraph_before_its_list(lead, between):
    found = entries(f"## Git\n{lead}{between}- push\n- guess\n")

    assert all(lead in text for text in found if "push" in text or "guess" in text)
    assert len(found) >= 2


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Never do these.\n\nIt is for all.\n\n- x", "Never do these. It is for all. x"),
        ("Never:\n\n```\ncode\n```\n\n- x", "Never: x"),
        ("Never:\n- a\n\n```\ncode\n```\n\n- x", "Never: x"),
        ("Never:\n- a\n\n<!-- c -->\n\n* x", "Never: x"),
        ("Never:\n\n<!-- c -->\n\n1. x", "Never:\n\n\n\n1. x"),
        ("Never:\n\n***\n\n1. x", "Never: 1. x"),
        ("Always:\n- a\nNever:\n- x", "Never: x"),
        ("**Do**\n- a\nForbidden\n- x", "Forbidden x"),
        ("Never:\n- a\n\nAlways:\n- x", "Always: x"),
        ("**Never**\n- a\n\nIt hurts.\n\n- x", "**Never** It hurts. x"),
        ("Never do these.\n\n**Git**\n- a\n\n**SQL**\n- x", "Never do these. **SQL** x"),
        ("Never do these.\n\n**Git**\n- a\n\n**SQL**\n1. x", "Never do these. **SQL**\n1. x"),
        ("**Never**\n\nIn git:\n- a\n\nIn SQL:\n- x", "**Never** In SQL: x"),
        ("**Never**\n\nGit:\n- a\n\n**Do**\n- x", "**Do** x"),
        ("# A\nNever do these:\n## Git\n- a\n## SQL\n- x", "A > Never do these: > SQL: x"),
        ("## A\nNever do these:\n### Git\n- a\n## B\n- x", "B: x"),
        ("- Never:\n- a\n- x", "Never: x"),
        ("- **Never**\n * a\n * x", "**Never** x"),
        ("- Never:\n - a\n- x", "x"),
        ("- Never:\n  - a\n- x", "x"),
        ("- **Never push**\n- x", "x"),
        ("1. Read\n2. Never do:\n- x", "Never do: x"),
        ("Never run:\n\n|a|b|\n|-|-|\n|x|y|", "Never run:\n\n|a|b|\n|-|-|\n|x|y|"),
        ("## Allowed\n- a\n\n<rules>\n## Forbidden\n- x\n</rules>", "Forbidden: x"),
        ("## Allowed\n- a\n</rules>\n## Forbidden\n- x", "Forbidden: x"),
        ("## Allowed\n<p>Hi</p>\n## Forbidden\n- x", "Forbidden: x"),
        ("## Allowed\n- a\n<h2>Forbidden</h2>\n- x", "Forbidden: x"),
        ("## Allowed\n- a\n##\xa0Forbidden\n-\u3000x", "Forbidden: x"),
        ("<div>\n## Forbidden\n</div>\n- x", "Forbidden: x"),
        ("<do>\n- a\n</do>\n<never_do>\n## Git\n- x\n</never_do>", "never do > Git: x"),
        ("<never>\n- a\n  </never>\n<do>\n- x\n  </do>", "do: x"),
        ("<rules>\n    <never>\n        - a\n        - x\n    </never>\n</rules>", "never: x"),
        ("<never>\n## Git\n- a\n</never>\n- x", "x"),
        ('<example type="bad">\nx\n</example>', 'example type="bad": x'),
        ("<details>\n<summary><b>Never</b></summary>\n\n- x\n</details>", "Never: x"),
        ("# A\n```\n<b>\n## no heading\n```\n- x", "A: x"),
        ("---\ntitle: Verboten\n---\n## Git\n- x", "Verboten > Git: x"),
        ("---\ndescription: What to avoid\n---\n# Git\n- x", "What to avoid > Git: x"),
        ("# 周五禁止部署\n", "周五禁止部署"),
    ],
)
def test_an_entry_keeps_what_governs_it_and_nothing_that_has_ended(text, last):
    assert entries(text)[-1] == last


def test_tag_lines_are_no_entries():
    assert entries("<rules>\n<!-- c -->\n- a\n</rules>\n\n<br/>\n") == ["a"]


def test_a_line_after_a_list_can_govern_it():
    assert entries("- a\n\nAll of the above are banned.")[0] == "a\nAll of the above are banned."


def test_a_lead_that_is_too_long_to_repeat_keeps_both_its_ends():
    prose, item = entries(f"Never do these. {'Why. ' * 400}Not once.\n- x")

    assert item.startswith("Never do these.") and item.endswith("Not once. x") and len(prose) > 2000


def test_a_file_s_name_can_govern_it():
    assert entries("- x", "never-do.md") == ["never do: x"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Never:\n\n- a\n- b\nFine", ["Never: a", "Never: b", "Fine"]),
        ("Never:\na\nb\n\nFine", ["Never: a", "Never: b", "Fine"]),
        ("Never:\n  Git:\n    a\n  b\nFine", ["Never: Git: a", "Never: b", "Fine"]),
        ("Avoid these.\n1. a", ["Avoid these.", "Avoid these. 1. a"]),
        ("# Forbidden\n- a\n# Other\n- b", ["Forbidden a", "b"]),
        ("Likes tea\n- Likes jam", ["Likes tea", "Likes jam"]),
    ],
)
def test_plain_lines_keep_their_lead_too(text, found):
    assert entries(text, "facts.txt") == found
