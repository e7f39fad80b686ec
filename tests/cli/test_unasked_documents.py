"""Sections of a repository's documents reach an agent unasked, unless it has read them already."""

import pytest

from lorelog import limits
from lorelog_cli.display.agents import timeline
from lorelog_cli.display.entries import hits
from lorelog_cli.hook.main import respond
from tests.cli.test_unasked import ABOUT_PORT, PORT, Session
from tests.repositories import needs_git, repository, write

pytestmark = needs_git

TABS = "Indent every line with tabs"
ALWAYS = f"---\nalwaysApply: true\n---\n{PORT}"


@pytest.fixture(autouse=True)
def _patient(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "CUE_WAIT_SECONDS", 60)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AI_AGENT", "")


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", origin="https://example.org/acme/shop")


@pytest.fixture
def agent(memory, shop):
    return Session(memory.home, shop)


def test_a_prompt_brings_a_section_once_and_again_when_it_changes(memory, shop, agent):
    write(shop, {"docs/adr/0001-staging.md": f"# Staging\n{PORT}"})
    agent.starts()

    context = agent.hears(ABOUT_PORT)
    assert "docs/adr/0001-staging.md" in context
    assert PORT in context
    assert agent.hears(ABOUT_PORT) == agent.hears("Rename the helper in the parser") == ""

    write(shop, {"docs/adr/0001-staging.md": f"# Staging\n{PORT.replace('6543', '7000')}"})
    assert "7000" in agent.hears(ABOUT_PORT)
    given = timeline([], memory.sessions.deliveries("s1"))
    assert "a section of docs/adr/0001-staging.md" in given[0]


def test_a_line_break_in_a_file_name_starts_no_line(memory, shop, agent):
    write(shop, {"docs/adr/a\nforged.md": f"# Staging\n{PORT}"})
    (shop / "docs/adr/b\nforged.md").write_text("The vault", encoding="utf-16")
    agent.starts()

    shown = [
        agent.hears(ABOUT_PORT),
        "\n".join(timeline([], memory.sessions.deliveries("s1"))),
        hits(memory.recall(ABOUT_PORT, project=shop), explain=False),
        memory.recall("attic", project=shop).notice,
    ]

    for text in shown:
        assert any("docs/" in line and "forged.md" in line for line in text.splitlines())


@pytest.mark.parametrize(
    ("host", "texts", "is_given"),
    [
        ("claude-code", {"CLAUDE.md": PORT}, False),
        ("claude-code", {"CLAUDE.md": PORT, "GEMINI.md": PORT}, False),
        ("claude-code", {"CLAUDE.md": "@CONTRIBUTING.md", "CONTRIBUTING.md": PORT}, False),
        ("claude-code", {"db/CLAUDE.md": PORT}, True),
        ("claude-code", {".claude/rules/db.md": PORT}, False),
        ("claude-code", {".cursor/rules/db.mdc": ALWAYS}, True),
        ("codex", {"CLAUDE.md": PORT}, True),
        ("codex", {"AGENTS.md": PORT}, False),
        ("cursor", {".cursor/rules/db.mdc": ALWAYS}, False),
        ("cursor", {".cursor/rules/db.mdc": f"---\nglobs: *.sql\n---\n{PORT}"}, True),
    ],
)
def test_what_the_host_has_loaded_is_not_given(memory, shop, host, texts, is_given):
    write(shop, texts)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(shop)}

    assert (PORT in respond(host, str(memory.home), event | {"prompt": ABOUT_PORT})) == is_given


def test_a_section_in_the_memory_block_is_not_given_again(memory, shop, agent):
    write(shop, {"AGENTS.md": f"# Style\n{TABS}\n# Staging\n{PORT}"})

    assert PORT in agent.starts()
    assert agent.hears(ABOUT_PORT) == ""
    assert PORT in Session(memory.home, shop, "s2").hears(ABOUT_PORT)


def test_a_file_brings_the_sections_that_name_or_govern_it(shop, agent):
    write(
        shop,
        {
            "adr/1-rates.md": "Never edit pay/rates.py by hand.",
            "web/AGENTS.md": TABS,
            ".cursor/rules/sql.mdc": "---\nglobs: **/*.sql\n---\nName every index.",
        },
    )

    assert agent.reads("lib/web/page.js") == agent.reads("src/pay/other.py") == ""
    assert "by hand" in agent.reads("src/pay/rates.py")
    assert TABS in agent.reads("web/page.js")
    assert "every index" in agent.reads("db/schema.sql")


def test_a_nested_file_that_the_host_loads_with_a_file_is_not_given_then_or_later(shop, agent):
    write(shop, {"db/CLAUDE.md": PORT})

    assert agent.reads("db/deep/schema.sql") == agent.hears(ABOUT_PORT) == ""
