"""Markdown, by itself and in the folders of other tools."""

import pytest

from lorelog import InvalidInputError
from tests.builders import files_holding, texts
from tests.core.import_export.files import DATE, folder_of, load, lvis_note
from tests.repositories import needs_git, repository
from tests.tokens import github_token, random_password

CLAUDE_CODE = {
    "MEMORY.md": "# Index\n\n- [Commits](commits.md) - how to split\n- Tests need a database\n",
    "commits.md": "---\nname: Commits\ndescription: Rule: keep `git` tidy\nmetadata:\n"
    f"  type: feedback\n  originSessionId: s1\n  modified: {DATE}\n---\n"
    "\nSmall.\n\n**Why:** reverts.\n",
    "bare.md": "# Flakes\n\nBlame the clock.\n",
}


def test_markdown_is_cut_at_headings_and_top_level_bullets(memory):
    load(
        memory,
        "# CLAUDE.md\n<!-- a comment -->\n## Build\nRun:\n"
        "```\n# not a heading\n- nor a bullet\n```\n"
        "### Release\n1. Tag\n2. Push\n\n## Rules\nNever:\n"
        "- force-push\n  - not even alone\n- guess\n",
    )

    assert texts(memory) == [
        "Build > Release: 1. Tag\n2. Push",
        "Build: Run:\n```\n# not a heading\n- nor a bullet\n```",
        "Rules: Never: force-push\n- not even alone",
        "Rules: Never: guess",
    ]


def test_no_heading_or_sentence_of_a_note_is_lost(memory):
    load(
        memory,
        "# Live\n## Ports\n- 80\n## Never deploy on Fridays\n## Empty\n"
        "# The test servers\n## Ports\n<!-- a --> 81 <!-- b -->\n\n# Ask Sam first\n",
    )

    assert texts(memory) == [
        "Ask Sam first",
        "Live > Ports: 80",
        "Live: Never deploy on Fridays",
        "The test servers > Ports: <!-- a --> 81 <!-- b -->",
    ]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_claude_code_s_memory_belongs_to_the_repository_of_the_import(memory, tmp_path, saved):
    folder = folder_of(tmp_path / "memory", {n: saved(text) for n, text in CLAUDE_CODE.items()})

    report = memory.import_file(folder, current_repo="h.org/a/b")

    assert (report.formats, report.repos) == (["claude-code"], {"h.org/a/b": 3})
    assert texts(memory) == [
        "Commits: Small.\n\n**Why:** reverts.",
        "Flakes: Blame the clock.",
        "Index: Tests need a database",
    ]
    (entry,) = memory.list(tags=["feedback"])
    assert (entry.to_json()["created_at"], entry.session) == (DATE, "s1")
    assert {entry.agent for entry in memory.list()} == {"claude-code"}


def test_the_memory_of_several_projects_is_not_filed_under_one(memory, tmp_path):
    for project in "xy":
        folder_of(tmp_path / "projects" / project / "memory", CLAUDE_CODE)

    with pytest.raises(InvalidInputError, match="several projects"):
        memory.import_file(tmp_path / "projects", current_repo="h.org/a/b")


def test_basic_memory_gives_observations_relations_and_prose(memory, tmp_path):
    note = (
        "---\ntitle: Tea\npermalink: tea\ntags: drinks, no\n---\n# Tea\nWe drink a lot.\n"
        "## Observations\n- [tip] Steep #green tea briefly #brewing (two minutes)\n- [ ] Buy more\n"
        "## Relations\n- pairs_with [[Cake]]\n"
    )

    memory.import_file(folder_of(tmp_path / "notes", {"deep/Tea.md": note}))

    assert {entry.text: entry.tags[2:] for entry in memory.list(tags=["drinks", "no"])} == {
        "Tea: We drink a lot.": [],
        "Tea: Steep #green tea briefly (two minutes)": ["tip", "green", "brewing"],
        "Tea: [ ] Buy more": [],
        "Tea pairs with Cake": [],
    }


def test_an_lvis_home_gives_its_active_notes(memory, tmp_path):
    files = {
        "memories/MEMORY.md": "## Urgent Memory\nCall back\n"
        "## Saved Memories\n- [Hours](./a.md) - x\n",
        "memories/a.md": lvis_note("Hours", "After noon", kind="preference", pinned=True),
        "memories/b.md": lvis_note("Hobby", "Perhaps chess", state="candidate"),
        "memories/c.md": lvis_note("Overview", "In short", derivation={"v": 1}),
        "memories/d.md": "<!-- lvis:kind=memory -->\n<!-- lvis:project-name: app -->\n"
        "# Old\n\nNote\n",
        "user-preferences.md": "- Short answers\n",
        "AGENTS.md": "Instructions\n",
    }

    report = memory.import_file(folder_of(tmp_path / "home", files), current_repo="h.org/a/app")

    assert (report.left_out, report.repos) == (
        {"unconfirmed": 1, "generated": 1},
        {"h.org/a/app": 1},
    )
    assert texts(memory) == [
        "Hours: After noon",
        "Old: Note",
        "Short answers",
        "Urgent Memory: Call back",
    ]
    (entry,) = memory.list(tags=["preference"])
    assert (entry.pinned, entry.to_json()["created_at"]) == (True, DATE)


def test_a_problem_in_a_folder_names_file_and_line_and_costs_no_other_note(memory, tmp_path):
    files = {
        "a/keys.md": f"---\ntags: [x]\n---\n- fine\n- key {github_token()}\n",
        "binary.md": b"\x89PNG\0\0",
        "header.md": "---\ntags: [unclosed\n---\ntext\n",
    }

    report = memory.import_file(folder_of(tmp_path / "notes", files))

    places = sorted(str(problem).split(":")[0] for problem in report.problems)
    assert places == ["a/keys.md, line 5", "binary.md, line 1"]
    assert texts(memory) == ["fine", "text"]


def test_a_walk_follows_no_link_and_enters_no_hidden_folder(memory, tmp_path):
    outside = folder_of(tmp_path / "outside", {"private.md": "private"})
    folder = folder_of(tmp_path / "notes", {"a.md": "kept", ".git/b.md": "hidden", "c.png": b"\0"})
    (folder / "link").symlink_to(outside)
    (folder / "link.md").symlink_to(outside / "private.md")

    report = memory.import_file(folder)

    assert texts(memory) == ["kept"] and "not read: 1." in report.remarks[0]
    assert "not followed: 2." in report.remarks[1]


@pytest.mark.parametrize("header", ["", "type: note", "type: project\ndescription: Chores"])
def test_a_plain_note_is_not_taken_for_another_tool_s(memory, header):
    report = load(memory, f"---\n{header}\n---\n# Work\n- [WIP] Move DNS #ops\n")

    assert (report.formats, texts(memory)) == (["markdown"], ["Work: [WIP] Move DNS #ops"])
    assert ["YAML header" in remark for remark in report.remarks] == [True] * bool(header)


@pytest.mark.parametrize("lead", ["**Never:**", "**Never**:", "**Never**"])
def test_a_bullet_keeps_a_lead_in_bold(memory, lead):
    load(memory, f"{lead}\n- force-push\n", format="markdown")

    assert texts(memory) == [f"{lead} force-push"]


def test_an_empty_heading_gets_a_word_and_hides_no_sentence_above_it(memory):
    report = load(memory, "# Never deploy on Fridays\n## Why\n# The old way\n<!-- x -->\nFTP\n")

    assert texts(memory) == ["Never deploy on Fridays", "The old way: FTP"]
    assert "Headings" in report.remarks[0]


def test_an_index_by_itself_keeps_the_notes_under_a_link_and_names_the_rest(memory, tmp_path):
    folder_of(tmp_path, {"MEMORY.md": "- [A](a.md) - one\n- [B](b.md)\n  - Needs a VPN\n"})

    report = memory.import_file(tmp_path / "MEMORY.md")

    assert texts(memory) == ["[B](b.md)\n- Needs a VPN"]
    assert "import the folder" in report.remarks[0]


@pytest.mark.parametrize(
    ("globs", "paths"),
    [
        ("**/*.ts", ["**/*.ts"]),
        ("*.py, src/**/*.{js,jsx}", ["*.py", "src/**/*.js", "src/**/*.jsx"]),
        ('["**/*"]', []),
        ("*.ts\nalwaysApply: true", []),
        ("", []),
    ],
)
def test_a_cursor_rule_is_tied_to_the_files_that_it_is_for(memory, tmp_path, globs, paths):
    rule = f"---\ndescription: Style: types\nglobs: {globs}\n---\n- Be strict\n"

    report = memory.import_file(folder_of(tmp_path / "rules", {"ts.mdc": rule}))

    assert [(e.text, sorted(e.paths)) for e in memory.list()] == [
        ("Style: types: Be strict", paths)
    ]
    assert report.problems == report.remarks == []


@pytest.mark.parametrize(
    ("header", "tags"),
    [
        ("tags: [[project]]\ncreated: {{date}}", ["project"]),
        ("tags: [[a]], [[b]]\ncreated: <% tp.file.creation_date() %>", ["a", "b"]),
        ("tags: #a #b\ncreated: Monday, some day\ntitle: {{title}}", ["a", "b"]),
        ('tags:\n  - "[[a]]"\n  - [[b]]\n  -\ncreated:\ntitle:\n  k: v', ["a", "b"]),
    ],
)
def test_an_obsidian_header_never_costs_the_note(memory, header, tags):
    report = load(memory, f"---\n{header}\n---\n# Work\n- Call back\n")

    assert report.problems == []
    assert [(e.text, e.tags) for e in memory.list()] == [("Work: Call back", tags)]


def test_superseded_decisions_are_skipped_and_counted(memory, tmp_path):
    files = {
        "1.md": "---\nstatus: superseded\n---\n# Use MySQL\nIt is quick.\n",
        "2.md": "# Use files\n\nStatus: Rejected\n\n## Decision\nFiles.\n",
        "log.md": "# Log\n## ADR 3\nStatus: deprecated\n### Why\nOld.\n## ADR 4\nUse Postgres.\n",
    }

    report = memory.import_file(folder_of(tmp_path / "notes", files))

    assert (texts(memory), report.left_out) == (["Log > ADR 4: Use Postgres."], {"superseded": 3})


def test_several_paths_go_in_but_for_what_is_excluded_or_unreadable(memory, tmp_path, monkeypatch):
    names = ("n/a.md", "n/drafts/b.md", "n/x/c.old.md", "n/x/y/d.md", "n/x/e.md", "f.md", "g.md")
    monkeypatch.chdir(folder_of(tmp_path, {name: f"- {name}" for name in names}))
    exclude = ["drafts/", "*.old.md", "./n/**/x/y", tmp_path.name, str(tmp_path / "g.md")]

    report = memory.import_file("n", "gone.md", "f.md", "g.md", "n/a.md", exclude=exclude)

    assert (texts(memory), report.duplicates) == (["f.md", "n/a.md", "n/x/e.md"], 0)
    assert [problem.file for problem in report.problems] == ["gone.md"]


def test_secrets_can_be_masked_so_that_their_notes_go_in(memory, tmp_path):
    token, body = github_token(), random_password(length=64)
    begin, end = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
    files = {
        "ci.md": f"---\nname: CI\ndescription: {token}\ntype: user\n---\nPush with {token}\n",
        "MEMORY.md": f"# Keys\n- {token[:12]}\n- {token[12:]}\n- {begin}\n- {body}\n- {end}",
    }
    folder = folder_of(tmp_path / "notes", files)

    report = memory.import_file(folder, mask_secrets=True)

    assert report.problems == [] and "CI: Push with [GitHub token]" in texts(memory)
    assert files_holding(memory.home, token[12:]) == files_holding(memory.home, body) == []
    assert memory.import_file(folder, mask_secrets=True).imported == 0


@needs_git
def test_codex_s_lessons_go_to_the_repositories_in_which_they_were_learnt(memory, tmp_path):
    app = repository(tmp_path / "app", origin="https://h.org/a/app")
    files = {
        "MEMORY.md": f"# Task Group: CI\n\nscope: builds\napplies_to: cwd={app}; reuse_rule=any\n\n"
        "## Task 1: Mend the build\n\n### rollout_summary_files\n\n- rollout_summaries/a.md (x)\n\n"
        "### keywords\n\n- ci, make\n\n## Reusable knowledge\n\n- Run make twice [Task 1]\n",
        "memory_summary.md": "v1\n\n## User preferences\n\n- Short answers\n\n"
        "## What's in Memory\n\n### app\n\n- CI: make\n",
        "raw_memories.md": "- raw",
        "rollout_summaries/a.md": "- a session",
    }

    memory.import_file(folder_of(tmp_path / "memories", files))

    assert {entry.text: entry.repo for entry in memory.list()} == {
        "CI > Reusable knowledge: Run make twice": "h.org/a/app",
        "User preferences: Short answers": None,
    }


@pytest.mark.parametrize(
    "link",
    ["- [A](/home/me/a.md): one", "- `a.md` - one", "1. [[a]]", "|F|D|\n|-|-|\n|[A](a.md)|x|"],
)
def test_gemini_s_notes_belong_to_the_repository_and_its_links_are_none(memory, tmp_path, link):
    files = {"MEMORY.md": f"# Index\n\n{link}\n", "a.md": "The port is 81."}
    folder = folder_of(tmp_path / ".gemini/tmp/app/memory", files)

    report = memory.import_file(folder, current_repo="h.org/a/app")

    assert (report.formats, report.repos) == (["gemini"], {"h.org/a/app": 1})
