"""A forget erases its text from each file in the folder, or names the file."""

import gzip

import pytest

from lorelog import limits
from tests.builders import sync
from tests.core.memory_file.editors import Editor, holding

FACT = "My old address is 12 Rue Léon, 東京"
WIDE = ["utf-16-le", "utf-16-be", "utf-16", "utf-32-le", "utf-32-be", "utf-32"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", WIDE)
def test_the_file_and_its_backups_are_cleaned_with_or_without_a_mark(memory, encoding, newline):
    old, _ = holding(memory, FACT, "Stays")
    editor = Editor(memory).type(f"# {FACT}", "Typed")
    editor.path.write_text(editor.buffer, encoding, newline=newline)
    editor.path.with_suffix(".bak").write_text(f"{FACT}\n", encoding, newline=newline)
    editor.path.with_name("notes").write_text("Other things\n", encoding, newline=newline)

    gone = memory.forget(old.id)

    left = editor.remove(FACT).change(FACT, "[forgotten]").buffer
    assert (editor.path.read_text(encoding), gone.erasure_pending) == (left, False)
    assert sorted(path.name for path in editor.path.parent.glob("[!.]*")) == ["memory.txt", "notes"]


@pytest.mark.parametrize("padding", [b"", b"\n"])
def test_a_line_appended_in_another_encoding_is_cleaned(memory, padding):
    (old,) = holding(memory, FACT)
    path = Editor(memory).path
    path.write_bytes(path.read_bytes() + padding + f"# {FACT}\r\n".encode("utf-16-le"))

    memory.forget(old.id)

    assert b"address" not in path.read_bytes().replace(b"\0", b"")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("memory.txt.gz", gzip.compress(FACT.encode() * 9, mtime=0)),
        ("old/notes.txt", "私の住所は東京です\n".encode("shift_jis")),
        ("memory.txt", "# 私の住所は東京です\n".encode("shift_jis")),
        ("huge", b"\n" * 5_000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_searched_is_named_until_it_goes(homes, monkeypatch, name, content):
    monkeypatch.setattr(limits, "MAX_MEMORY_FILE_BYTES", 4_000)
    a1, a2 = homes.team("a1", "a2")
    (old,) = holding(a2, FACT)
    sync(a1, a2)
    path = Editor(a1).path.parent / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)

    a2.forget(old.id)
    sync(a1, a2)

    later = homes.open("a1")
    assert (later.erasure_pending, later.unchecked_files) == (True, [str(path)])
    assert path.read_bytes() == content
    path.unlink()
    assert not later.erasure_pending


def test_a_memory_file_that_is_too_large_to_read_is_named(memory, monkeypatch):
    (old,) = holding(memory, FACT)
    editor = Editor(memory).type("#" * 5_000).save()
    monkeypatch.setattr(limits, "MAX_MEMORY_FILE_BYTES", 4_000)

    assert memory.forget(old.id).erasure_pending
    assert memory.unchecked_files == [str(editor.path)]
