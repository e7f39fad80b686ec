import os
import pty
from contextlib import suppress

import pytest

from tests.core.import_export.files import engram, folder_of
from tests.repositories import needs_git, repository


@pytest.mark.parametrize("format", ["markdown", "csv"])
def test_an_export_goes_through_a_pipe_unchanged(a, b, format):
    a.run("remember", "=one\r\ntwo", "--tag", "t")

    with a.start("export", "--format", format) as export:
        assert b.start("import", "-", stdin=export.stdout, stdout=None, stderr=None).wait() == 0

    assert b.texts("--tag", "t") == ["=one\r\ntwo"]


def test_a_dry_run_says_what_would_happen(a):
    file = engram(
        {"content": "one"}, {"content": "two", "scope": "personal"}, {"deleted_at": "2026-01-01"}
    )

    said = a.say("import", "-", "--team", "--dry-run", input=file)

    assert said == (
        "Would import 2 entries (engram). Skipped 1 that the source marks as deleted. "
        "Kept 1 personal, as in the source.\n"
    )
    assert a.texts() == []


@needs_git
def test_a_folder_is_filed_where_the_command_runs_and_a_bad_note_is_named(a, tmp_path):
    folder = folder_of(tmp_path / "memory", {"MEMORY.md": "- a fact\n", "bad.md": b"caf\xe9"})
    a.cwd = repository(tmp_path / "app", origin="https://h.org/a/app")

    done = a.attempt("import", folder)

    assert done.stdout == "Imported 1 entry (claude-code). Filed 1 under h.org/a/app.\n"
    assert done.returncode == 1 and done.stderr.startswith("lorelog: bad.md, line 1: ")


def test_format_and_repository_can_be_named(a, tmp_path):
    (tmp_path / "facts.log").write_text("a fact\n")

    assert "--format" in a.refusal("import", "facts.log")
    a.run("import", "facts.log", "--format", "lines", "--repo", "h.org/a/app")

    assert a.texts("--repo", "h.org/a/app") == ["a fact"]


def test_a_terminal_shows_how_far_an_import_is(a, tmp_path):
    (tmp_path / "facts.txt").write_text("a fact\n")
    a.variables["TERM"] = "xterm"
    screen, terminal = pty.openpty()
    shown = b""

    with a.start("import", "facts.txt", stderr=terminal), suppress(OSError):
        os.close(terminal)
        while more := os.read(screen, 4096):  # Linux ends a terminal's output with an error.
            shown += more
    os.close(screen)

    assert b"Importing" in shown and b"100%" in shown


def test_several_paths_are_imported_less_what_is_excluded(a, tmp_path):
    folder_of(tmp_path, {"n/a.md": "- one", "n/b.md": "- two", "n/c.md": "- 3", "d.txt": "four"})

    a.run("import", "n", "d.txt", "--exclude", "b.md", "--exclude", "c.*")

    assert sorted(a.texts()) == ["four", "one"]
