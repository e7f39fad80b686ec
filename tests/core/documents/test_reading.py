"""Which files are documents, and what is read from each."""

import pytest

from lorelog import limits
from lorelog.documents import document, kinds
from tests.tokens import github_token


@pytest.fixture
def read(tmp_path):
    def read(text, path="AGENTS.md", **options):
        (tmp_path / "file").write_text(text, **options)
        return document.read(str(tmp_path / "file"), path, "project")

    return read


def shown(found):
    return list(dict.fromkeys((part.heading, part.context) for part in found.parts.values()))


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("AGENTS.md", kinds.INSTRUCTIONS),
        ("web/app/claude.md", kinds.INSTRUCTIONS),
        (".claude/CLAUDE.md", kinds.INSTRUCTIONS),
        (".cursorrules", kinds.INSTRUCTIONS),
        (".github/copilot-instructions.md", kinds.INSTRUCTIONS),
        ("web/.cursor/rules/ui/forms.mdc", kinds.RULE),
        (".github/instructions/python.instructions.md", kinds.RULE),
        ("CONTRIBUTING", kinds.CONTRIBUTING),
        ("docs/Contributing.rst", kinds.CONTRIBUTING),
        ("doc/adr/0001-use-queues.md", kinds.DECISION),
        ("docs/architecture/decisions/2026/queues.adoc", kinds.DECISION),
        ("docs/decision-records/0004-use-a-template-engine.md", kinds.DECISION),
        ("docs/adr/0005-email-templates.md", kinds.DECISION),
        ("notes/ADR-012-queues.md", kinds.DECISION),
        ("docs/adr/README.md", None),
        ("docs/adr/templates/short.md", None),
        ("src/decisions/requirements.txt", None),
        ("docs/adr/0000-template.md", None),
        ("docs/adr/adr-template-minimal.md", None),
        ("README.md", None),
        ("src/subagents.md", None),
        ("src/quadr/notes.md", None),
        ("node_modules/left-pad/CONTRIBUTING.md", None),
    ],
)
def test_a_file_is_a_document_by_its_path(path, kind):
    assert kinds.kind_of(path) == kind


@pytest.mark.parametrize(
    "text",
    [
        "# Shop\n\n## Tests ##\nRun them first.\n",
        "Shop\n====\n\nTests\n-----\nRun them first.\n",
        "====\nShop\n====\n\nTests\n~~~~~\n\nRun them first.\n",
        "= Shop\n\n== Tests\n\nRun them first.",
        "---\ntags: [[a]]\n---\n# Shop\n<!--\n# Unused\n-->\n## Tests\nRun them first.\n",
    ],
)
def test_headings_are_read_in_each_markup(read, text):
    assert shown(read(text)) == [("Shop > Tests", "Run them first.")]
    saved_on_windows = read(text, encoding="utf-8-sig", newline="\r\n")
    assert saved_on_windows == read(text)


def test_a_rule_under_a_paragraph_or_a_comment_in_code_is_no_heading(read):
    text = "Run them first.\n---\n```sh\n# slow\n```"
    assert shown(read(text)) == [("", text)]


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_every_part_of_a_divided_list_has_the_line_that_governs_it(read, count, gap):
    never = "".join(f"- Force-push to the branch number {n}{gap}" for n in range(count))
    always = "".join(f"{n}. Sign the tag number {n}{gap}" for n in range(count))
    found = read(f"# Git\nNever do any of these.{gap}{never}\nAlways do these:{gap}{always}")

    texts = [text for _, text in shown(found)]
    assert len(texts) > 3
    for text in texts:
        assert "Force-push" not in text or text.startswith("Never do any of these.")
        assert "Sign" not in text or "Always do these:" in text.partition("Sign")[0]
    assert "".join(texts).count("Force-push") == "".join(texts).count("Sign") == count


@pytest.mark.parametrize(
    ("header", "patterns", "always"),
    [
        ("globs: **/*.ts, src/*.{js,jsx}", ("**/*.ts", "src/*.js", "src/*.jsx"), False),
        ('globs: ["*.py", "tools/**"]', ("*.py", "tools/**"), False),
        ("globs:\n  - *.py\n  - ./tools/**", ("*.py", "tools/**"), False),
        ("globs:\nalwaysApply: true", (), True),
        ("applyTo: '**'", ("**",), True),
    ],
)
def test_a_rule_says_which_files_it_governs(read, header, patterns, always):
    found = read(f"---\ndescription: Style\n{header}\n---\nUse tabs.", ".cursor/rules/a.mdc")

    assert (found.patterns, found.always_applies) == (patterns, always)
    assert shown(found) == [("Style", "Use tabs.")]


def test_a_file_of_several_records_keeps_those_that_hold(read):
    text = (
        "# Decisions\n## Use cron\nStatus: superseded\n\nJobs run from cron.\n"
        "## Use timers\n### Status\nDeprecated\n### Decision\nJobs run from timers.\n"
        "## Use a queue\nStatus: accepted\n\nJobs run from a queue.\n"
    )
    assert [heading for heading, _ in shown(read(text, "DECISIONS.md"))] == [
        "Decisions > Use a queue"
    ]


def test_a_record_that_is_only_proposed_says_so_and_supersedes_nothing(read):
    record = "# Use Rust\n## Status\n{}\n\nSupersedes ADR-3 and ADR-4\n## Decision\nWe port it."
    proposed, accepted = (read(record.format(s), "adr/9.md") for s in ("Proposed", "Accepted"))

    assert shown(proposed)[-1] == ("Use Rust > Decision (only proposed)", "We port it.")
    assert (proposed.supersedes, accepted.supersedes) == ((), (3, 4))
    assert read("Supersedes ADR-3 in part.", "adr/9.md").supersedes == ()


def test_secrets_are_masked_and_a_huge_file_is_cut(read):
    found = read(f"Publish with {github_token()}\n\n" + "More words.\n\n" * 100_000)

    assert github_token() not in str(shown(found))
    assert sum(len(text) for _, text in shown(found)) <= limits.MAX_INSTRUCTIONS_BYTES


ITEMS = "".join(f"- Touch the table number {n} by hand\n" for n in range(30))
PROSE = "".join(f"Touch the table number {n} by hand.\n\n" for n in range(30))


@pytest.mark.parametrize(
    "text",
    [
        f"Always:\n- Sign tags\nNever:\n{ITEMS}- Drop orders",
        f"Never do the following.\n\n{PROSE}Drop orders.",
        f"Never:\n\n**Git**\n\n{ITEMS}\n**Data**\n\n{ITEMS}- Drop orders",
        f"**Always**\n\nIn git:\n- Sign tags\n\n**Never**\n\n{PROSE}In SQL:\n{ITEMS}- Drop orders",
        f"{PROSE}- Never run this\n\n```\n{'SELECT 1;' * 70}\nDrop orders\n```",
        f"Never {'ever ' * 99}do this.\n{ITEMS}- Drop orders",
        "# Rules\nNever do any of these:\n## Git\nRebase.\n## Data\nDrop orders.",
    ],
    ids=range(7),
)
def test_a_prohibition_stays_with_what_it_forbids(read, text):
    (part,) = (one for one in read(text).parts.values() if "Drop orders" in one.text)

    assert "Never" in part.context
    assert "Always" not in part.context.partition("Never")[2]


@pytest.mark.parametrize("path", ["AGENTS.md", "adr/1.md"])
def test_a_sentence_that_begins_like_a_date_or_a_status_is_kept(read, path):
    for text in ("Date columns are in UTC.", "Approved vendors only."):
        assert shown(read(text, path)) == [("", text)]


def test_a_heading_with_nothing_under_it_is_an_instruction(read):
    assert shown(read("# Never use npm\n# Tests\nRun them."))[0] == ("Never use npm", "")


@pytest.mark.parametrize(
    ("said", "replaced"),
    [
        (
            "Supersedes [1. Partitions](0001-a.md), [Cron](../old/b.md)",
            ("adr/0001-a.md", "old/b.md"),
        ),
        ("Supersedes [ADR-1](https://example.org/adr/1)", (1,)),
        ("This record supersedes ADR-0001.", (1,)),
        ("**Supersedes:** 1, 2 and 5", (1, 2, 5)),
        ("Supersedes ADR-1 - 3 tiers", (1,)),
        ("Supersedes ADR-1 and 3 older notes", (1,)),
        ("Supersedes 2024-01-03 meeting notes", ()),
        ("Supersedes ADR-1 for phones only", ()),
        ("<!--\nSupersedes ADR-1\n-->", ()),
        ("Status: Proposed (2026-01-02)\n\nSupersedes ADR-1", ()),
        ("Status: Rejected\n\nSupersedes ADR-1", ()),
        ("Status: Superseded by ADR-12\n\nSupersedes ADR-1", (1,)),
    ],
)
def test_a_record_replaces_just_those_that_it_names(read, said, replaced):
    assert read(f"# Queue\n\n{said}\n\n## Decision\nUse one.", "adr/9.md").supersedes == replaced


def test_each_record_in_a_file_has_its_own_standing(read):
    text = (
        "## ADR-1 Cron\nStatus: accepted\n\nUse cron.\n"
        "## ADR-2 Queue\nStatus: accepted\nSupersedes ADR-1\n\nUse a queue.\n"
        "## ADR-3 Rust\nStatus: proposed\nSupersedes ADR-2\n\nUse Rust.\n"
        "## ADR-4 Go\nStatus: rejected\n\nUse Go.\n"
    )
    headings = [heading for heading, _ in shown(read(text, "DECISIONS.md"))]
    assert headings == ["ADR-2 Queue", "ADR-3 Rust (only proposed)"]


def test_a_record_that_was_moved_to_a_folder_for_old_ones_is_superseded(read):
    assert read("# Cron\nStatus: accepted\n\nUse cron.", "adr/superseded/1.md").is_superseded
