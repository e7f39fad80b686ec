import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lorelog import InvalidInputError, NotAllowedError, limits
from lorelog.memory.internals import replica_of
from lorelog.memory_file import lines
from lorelog.memory_file.table import LineStatus, LineTable, Slot
from tests.builders import files_holding, sync, texts
from tests.core.memory_file.editors import Editor, holding, requests, shown
from tests.tokens import github_token, random_password

AWKWARD = [
    "two\nlines\r\n",
    "# no comment",
    "\\# nor this",
    "C:\\new\\table \\u{41}",
    "ends like a mark  [id:0123abcd]",
    "  spaces ↵ and a tab\t",
    "long " * 50_000,
]


def test_the_file_follows_every_write_and_sync_and_has_only_personal_entries(homes):
    a1, a2 = homes.team("a1", "a2")
    tea, _ = holding(a1, "I like tea", "I use vim")
    a1.remember("We deploy on Tuesdays", scope="team")
    a1.file.update()

    homes.open("a1").edit(tea.id, "I like coffee")
    a2.remember("I live upstairs")
    sync(a1, a2)
    assert shown(a1) == ["I like coffee", "I use vim", "I live upstairs"]

    a1.share(tea.id)
    a1.rebuild()
    assert (requests(a1), shown(a1)) == ([], ["I use vim", "I live upstairs"])


def test_a_large_file_grows_in_place_and_a_copy_from_before_asks_for_nothing(memory):
    holding(memory, *(f"Fact {n} " + "x" * 100 for n in range(1000)))
    editor = Editor(memory)
    inode = editor.path.stat().st_ino

    memory.remember("The latest")
    assert (shown(memory)[-1], editor.path.stat().st_ino) == ("The latest", inode)

    editor.save()
    assert requests(memory) == []
    Editor(memory).remove("The latest").save()
    assert requests(memory) == ["The latest"]


def test_new_and_changed_lines_apply_at_the_next_call(memory):
    tea = memory.remember("I like tea", tags=["drink"], repo="example.com/shop")

    Editor(memory).change("tea", "tee").type("C:\\new is empty", "#ops is the channel").save()

    assert texts(memory) == ["#ops is the channel", "C:\\new is empty", "I like tee"]
    assert (memory.get(tea.id).tags, memory.get(tea.id).repo) == (["drink"], "example.com/shop")


@given(st.text(st.sampled_from("\\#u{}5c[id:] \t\n\r↵\u2028\xa0\x85a\0")).filter(str.strip))
@example("-----BEGIN X-----\nab\n-----END X-----")
def test_any_text_comes_back_from_its_line(text):
    line = lines.entry_line("0123abcd", "", text, "odd ]\rname", None, False)

    (read,) = lines.read(lines.written(1, [line])).lines[1:]

    assert (lines.is_comment(read), lines.parse(0, read).text) == (False, text)


@pytest.mark.parametrize("text", AWKWARD, ids=lambda text: text[:12])
def test_an_edit_changes_only_what_was_typed(memory, text):
    entry = memory.remember(f"{text}!")

    Editor(memory).change("!  [id:", "?  [id:").save()

    assert (memory.get(entry.id).text, len(memory.list())) == (f"{text}?", 1)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", " \t\n\n"),
        lambda text: text.rstrip("\n"),
        lambda text: "\n".join(reversed(text.split("\n"))),
        lambda text: text.partition("\n\n")[2],
    ],
    ids=["crlf", "bom", "blanks", "no last newline", "reversed", "no heading"],
)
def test_how_an_editor_saves_makes_no_difference(memory, resave):
    entries = holding(memory, *AWKWARD[:-1])
    editor = Editor(memory).type("New")

    editor.path.write_bytes(resave(editor.buffer).encode())

    assert (texts(memory), requests(memory)) == (sorted([*AWKWARD[:-1], "New"]), [])
    assert all(len(memory.history(entry.id)) == 1 for entry in entries)


def test_the_users_order_and_comments_stay(memory):
    holding(memory, "One", "Two")
    editor = Editor(memory)
    one = editor.line("One")

    editor.remove("One").type("", "# Later", one).save()
    memory.remember("Three")

    assert shown(memory) == ["Two", "One", "Three"]
    assert f"\n\n# Later\n{one}\n" in editor.path.read_text()


def test_a_line_copied_with_its_mark_and_changed_is_a_new_entry_in_the_same_place(memory):
    first = memory.remember("Port is 80", repo="example.com/shop")
    editor = Editor(memory)
    line = editor.line("Port")

    editor.change(line, f"{line.replace('Port is 80', 'Host is b')}\n{line}\n{line}").save()

    assert texts(memory, repo="example.com/shop") == ["Host is b", "Port is 80"]
    assert memory.get(first.id).text == "Port is 80"


def test_words_after_a_mark_count_and_a_lost_mark_changes_nothing(memory):
    tea, vim = holding(memory, "I like tea", "I use vim")
    editor = Editor(memory)

    editor.change(editor.line("I use"), "I use vim")
    editor.change(editor.line("I like"), editor.line("I like") + " with milk").save()

    assert {e.id: e.text for e in memory.list()} == {
        tea.id: "I like tea with milk",
        vim.id: vim.text,
    }
    assert requests(memory) == []


def test_duplicates_share_a_line_and_lines_may_trade_texts(memory):
    holding(memory, "Left", "Left", "Right")
    editor = Editor(memory)
    assert shown(memory) == ["Left", "Right"]

    editor.change("Right", "Left").change("Left", "Right").save()

    assert (texts(memory), shown(memory)) == (["Left", "Right"], ["Right", "Left"])


def test_a_removed_line_whose_text_another_has_taken_is_not_asked_for(memory):
    holding(memory, "Left", "Right")

    Editor(memory).remove("Left").change("Right", "Left").save()

    assert (requests(memory), shown(memory)) == ([], ["Left"])


def test_ids_that_start_alike_get_different_marks(memory):
    memory.file.update()
    table, ids = LineTable(replica_of(memory).db), [bytes([0, 0, 0, 0, n]) * 6 for n in range(3)]

    with replica_of(memory).db.write():
        table.put([Slot(ids[0], "00000000", "", LineStatus.GONE, since=1)])
        marks = table.marks_for(ids)

    assert [marks[id] for id in ids] == ["00000000", "000000000", "0000000002"]


def test_an_expired_entry_leaves_the_file_and_no_copy_brings_it_back(homes):
    now = [1_800_000_000_000_000]
    memory = homes.open("a", clock=lambda: now[0])
    memory.remember("On call this week", expires_at="7d")
    editor = Editor(memory)

    now[0] += 8 * 86_400_000_000
    assert (texts(memory), shown(memory)) == ([], [])

    editor.save()
    assert (texts(memory), shown(memory), requests(memory)) == ([], [], [])


def test_a_removed_line_waits_and_returns_when_its_request_is_dismissed(memory):
    holding(memory, "Keep", "Drop")
    editor = Editor(memory).remove("Keep").remove("Drop").save()
    keep, drop = memory.drafts.pending()
    assert (texts(memory), shown(memory)) == (["Drop", "Keep"], [])

    memory.drafts.approve(drop.id)
    memory.drafts.dismiss(keep.id)
    assert shown(memory) == ["Keep"]

    editor.save()
    assert (texts(memory), requests(memory)) == (["Keep"], [])


def test_putting_a_line_back_withdraws_its_request(memory):
    holding(memory, "Pasted", "Retyped")
    line = Editor(memory).line("Pasted")
    Editor(memory).remove("Pasted").remove("Retyped").save()
    assert requests(memory) == ["Pasted", "Retyped"]

    Editor(memory).type(line, "Retyped").save()

    assert (requests(memory), shown(memory)) == ([], ["Pasted", "Retyped"])


def test_an_emptied_file_loses_nothing_even_past_the_limit_on_drafts(memory, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DRAFTS", 2)
    holding(memory, "1", "2", "3", "4", "5")

    Editor(memory).path.write_text("")

    assert (requests(memory), len(texts(memory)), shown(memory)) == (["1", "2"], 5, ["3", "4", "5"])
    assert "3 removed lines are back" in memory.file.path.read_text()


def test_a_deleted_file_is_written_again(memory):
    holding(memory, "One")

    Editor(memory).path.unlink()

    assert (requests(memory), shown(memory)) == ([], ["One"])


def test_a_secret_is_refused_in_the_file_itself_and_the_rest_apply(memory):
    token, body = github_token(), random_password(length=64)
    key = ["-----BEGIN {} KEY-----".format("PRIVATE"), body, body, "-----END PRIVATE KEY-----"]
    holding(memory, "The CI token")
    editor = Editor(memory).change("CI token", f"CI token is {token}")

    editor.type(f"Use {token}", *key, "Fine").save()
    report = memory.file.update()

    assert texts(memory) == ["Fine", "The CI token"]
    assert (report.added, report.refused, requests(memory)) == (1, 3, [])
    assert ["secret" in problem.reason for problem in report.problems] == [True] * 3
    assert files_holding(memory.home, token) == files_holding(memory.home, body) == []


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_file_that_is_not_utf8_changes_nothing_but_still_loses_what_is_forgotten(
    memory, encoding
):
    old, _ = holding(memory, "My old address", "Stays")
    editor = Editor(memory).type("Café at nine")
    editor.path.write_text(editor.buffer, encoding, "replace")

    with pytest.raises(InvalidInputError, match="not UTF-8"):
        memory.file.update()
    memory.forget(old.id)

    assert texts(memory) == ["Stays"]
    editor.buffer = editor.path.read_text(encoding)
    assert "old address" not in editor.buffer
    editor.save()
    assert (texts(memory), requests(memory)) == (["Café at nine", "Stays"], [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_forgotten_text_goes_from_comments_and_backups_in_any_encoding(memory, encoding):
    (old,) = holding(memory, "Café \u2013 my old address")
    editor = Editor(memory).type(f"# {old.text}")
    stray = b"\xff\n" * (encoding == "utf-8")
    for path in (editor.path, editor.path.with_suffix(".bak")):
        path.write_bytes(editor.buffer.encode(encoding, "replace") + stray)

    memory.forget(old.id)

    assert [path.name for path in editor.path.parent.glob("memory*")] == ["memory.txt"]
    assert "old address" not in editor.path.read_text(encoding, "replace")


def test_a_confined_memory_keeps_the_whole_file_current_and_cannot_reach_it(homes, memory):
    holding(memory, "Mine")
    Editor(memory).type("Typed").save()
    confined = homes.open("a", namespace="app")

    confined.remember("The app's")

    assert (texts(confined), shown(memory)) == (["The app's"], ["Mine", "Typed", "The app's"])
    with pytest.raises(NotAllowedError):
        confined.file.update()


def test_turning_it_off_applies_the_last_save_and_removes_it(memory):
    editor = Editor(memory).type("Last words").save()

    memory.file.turn_off()
    memory.remember("After")

    assert (texts(memory), editor.path.parent.exists()) == (["After", "Last words"], False)
    memory.file.update()
    assert shown(memory) == ["Last words", "After"]


def test_a_forget_in_an_unreadable_file_spares_another_entrys_line(memory):
    short, long = holding(memory, "We use pnpm", "We use pnpm 9 in CI")
    editor = Editor(memory).type("Café")
    editor.path.write_text(editor.buffer, "cp1252", "replace")

    memory.forget(short.id)
    editor.path.write_text(editor.path.read_text("cp1252"))

    assert texts(memory) == ["Café", long.text]


def test_an_unreadable_file_is_told_of_though_another_process_met_it_first(homes, caplog):
    first = homes.open("a")
    Editor(first).path.write_bytes(b"caf\xe9\n")
    first.tend()
    caplog.clear()

    homes.open("a").list()

    assert "`lorelog file` says why" in caplog.text


def test_it_stays_on_while_it_holds_a_line_that_another_process_refused(memory):
    Editor(memory).type("Stray  [id:0123abcd]").save()
    memory.tend()

    with pytest.raises(InvalidInputError, match="were not saved"):
        memory.file.turn_off()


def test_a_removed_lines_request_does_not_take_what_was_said_again_since(memory):
    holding(memory, "I like tea", "Stays")
    Editor(memory).remove("I like tea").save()
    memory.tend()
    memory.remember("I like tea")

    list(memory.drafts.approve_each(memory.drafts.pending()))

    assert "I like tea" in texts(memory)


def test_a_forget_in_an_unreadable_file_takes_a_line_that_borrowed_anothers_id(memory):
    holding(memory, "Stays")
    editor = Editor(memory)
    editor.type(editor.line("Stays").replace("Stays", "The quokka merger")).save()
    new = memory.list()[0]
    editor.path.write_text(editor.type("Café").buffer, "cp1252", "replace")

    memory.forget(new.id)

    assert b"quokka" not in editor.path.read_bytes()
