import pytest

from lorelog.base.note_headers import is_superseded, split_header


@pytest.mark.parametrize(
    ("written", "header"),
    [
        ("globs: **/*.ts\nalwaysApply: false", {"globs": "**/*.ts", "alwaysapply": "false"}),
        ("description:\nglobs: *.ts,*.tsx", {"description": "", "globs": "*.ts,*.tsx"}),
        ('globs: ["*.py", "*.pyi"]', {"globs": ["*.py", "*.pyi"]}),
        ("globs: {src,lib}/*.ts", {"globs": "{src,lib}/*.ts"}),
        ("globs:\n  - **/*.ts\n  - 'a/*'", {"globs": ["**/*.ts", "a/*"]}),
        ("created: {{date}}\nTags: [a, no]", {"created": "{{date}}", "tags": ["a", "no"]}),
        ("tags: #ops #db\nstatus: new # for now", {"tags": "#ops #db", "status": "new"}),
        ("title: [WIP] Fix #3: `x`", {"title": "[WIP] Fix #3: `x`"}),
        ('title: "Half" quoted', {"title": '"Half" quoted'}),
        ("description: >\n  One\n  two", {"description": "One two"}),
        ("metadata:\n\ttype: user\n\tx: a: b", {"metadata": {"type": "user", "x": "a: b"}}),
        ("", {}),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_header_is_read_as_people_write_it(written, header, line_end):
    text = f"---\n{written}\n---\nBody"
    found = split_header("\ufeff" + text.replace("\n", line_end))
    assert found == (header, "\n" * text.count("\n") + "Body")


def test_prose_between_two_rules_is_no_header():
    text = "---\nJust a line\n---\nMore"
    assert split_header(text) == ({}, text)


RECORD = "# 4. Use MySQL\n\n{}\n\n## Context\n\nWe need one.\n\n## Decision\n\nMySQL.\n"


@pytest.mark.parametrize(
    "text",
    [
        '---\nstatus: "superseded by ADR-0123"\n---\n# Use MySQL',
        "---\nStatus: [Deprecated]\n---\n# Use MySQL",
        "---\nstatus: accepted\nsuperseded_by: [[ADR 9]]\n---\n# Use MySQL",
        "Use MySQL\n=========\n\nStatus\n------\n\nRejected\n",
        "# Use MySQL\n\n# Status\n\nRejected\n\n# Context\n\nNone.",
        "# Use MySQL\n\n## Context\n\nNone.\n\n## Status\n\nWithdrawn",
        "# [Superseded] Use MySQL\n\nText.",
        *map(
            RECORD.format,
            [
                "Date: 2020-01-01\n\n## Status\n\nSuperceded by [9. Use Postgres](0009.md)",
                "## Status\n\nAccepted\n\nSuperseded by [9](0009.md)",
                "## Status\n\n2020-01-01 accepted\n\n2021-01-01 deprecated",
                "## Status\n\n~~Accepted~~ **Superseded**",
                "## Status\n\n- [ ] Accepted\n- [x] Rejected",
                "## Status: Obsolete",
                "* Status: superseded by [ADR-0005](0005.md) <!-- optional -->",
                "- Status: Accepted (2020-01-01), superseded by ADR 9",
                "**Status:** ❌ Rejected",
                "**Date**: 2020-01-01 | **Status**: Deprecated",
                "**Status**\n\nDeprecated",
                "| Field | Value |\n|---|---|\n| Status | Superseded |\n| Date | 2020 |",
                "| Date | Status |\n|---|---|\n| 2020 | Superseded |",
                "## Metadata\n\n- Status: rejected",
                "> This decision has been superseded by ADR 9.",
                "## 状态\n\n已废弃",
                "Statut : remplacé par ADR 9",
            ],
        ),
    ],
)
def test_a_decision_that_has_ended_is_superseded(text):
    assert is_superseded(*split_header(text))


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: accepted\nsupersedes: ADR-3\nsuperseded_by: null\n---\n# Use MySQL",
        "---\ndeprecated: false\nsuperseded-by: []\n---\n# Use MySQL",
        "# Decisions\n\n| ADR | Status |\n|---|---|\n| 1 | Superseded |\n| 2 | Accepted |",
        "# Decisions\n\n## ADR 1\n\nStatus: superseded\n\n## ADR 2\n\nStatus: accepted",
        "## ADR 1\n\n### Status\n\nRejected\n\n### Context\n\n## ADR 2\n\n### Status\n\nAccepted",
        "# Rules\n\n## The old API\n\nStatus: deprecated\n",
        "# The old API\n\nStatus: deprecated\n\n# Rules\n\nBe brief.",
        *map(
            RECORD.format,
            [
                "## Status\n\nAccepted\n\nSupersedes [3. Use files](0003.md)",
                "## Status\n\nAccepted\n\nDeprecated calls stay for a year.",
                "## Status\n\nPartially superseded by ADR 9",
                "Status: Superseded in part by ADR 9",
                "Status: Accepted (replaces the deprecated ADR 3)",
                "Status: proposed | rejected | accepted",
                "Status: accepted <!-- or rejected -->\nSuperseded by: N/A",
                "Status: accepted\nSuperseded by: -",
                "```\nStatus: rejected\n```",
                "Status: accepted\n\n## Options\n\n### Files\n\nStatus: rejected",
            ],
        ),
    ],
)
def test_a_document_that_only_mentions_such_a_status_is_current(text):
    assert not is_superseded(*split_header(text))
