from random import Random

import pytest

from lorelog.base import system
from tests.builders import files_holding, join, sync, texts
from tests.core.memory_file.editors import Editor, holding, requests, shown


def test_a_stale_copy_undoes_nothing_and_revives_nothing(memory):
    edited, forgotten, _ = holding(memory, "Port is 80", "My old address", "Removed since")
    stale = Editor(memory)
    memory.edit(edited.id, "Port is 81")
    memory.forget(forgotten.id)
    memory.remember("Added since")
    Editor(memory).remove("Removed").save()
    assert requests(memory) == ["Removed since"]

    stale.change("address", "address, upstairs").type("Typed").save()

    assert texts(memory) == ["Added since", "Port is 81", "Removed since", "Typed"]
    assert (requests(memory), files_holding(memory.home, "old address")) == (["Removed since"], [])


def test_a_line_changed_on_both_sides_is_contested_until_it_is_changed_again(memory):
    (port,) = holding(memory, "Port is 80")
    stale = Editor(memory)
    memory.edit(port.id, "Port is 81")

    stale.change("is 80", "is 90").save()
    assert (memory.get(port.id).contested, texts(memory)) == (True, ["Port is 81\nPort is 90"])
    stale.save()
    assert len(memory.history(port.id)) == 3

    Editor(memory).change("Port is 81↵", "").save()
    assert (memory.get(port.id).contested, texts(memory)) == (False, ["Port is 90"])


def test_an_editor_that_never_reloads_can_go_on_with_its_own_lines(memory):
    holding(memory, "I like tea")
    editor = Editor(memory).change("tea", "green tea").type("I use").save()
    assert texts(memory) == ["I like green tea", "I use"]

    editor.change("green tea", "green tea, hot").change("I use", "I use vim").save()

    assert (texts(memory), requests(memory)) == (["I like green tea, hot", "I use vim"], [])


def test_a_typed_line_reworded_without_a_reload_asks_to_forget_the_first_wording(memory):
    editor = Editor(memory).type("We deploy on Tusdays").save()
    memory.tend()

    editor.change("Tusdays", "Tuesdays").save()

    assert (requests(memory), shown(memory)) == (
        ["We deploy on Tusdays"],
        ["We deploy on Tuesdays"],
    )


def test_a_typed_line_saved_again_neither_doubles_nor_returns_unless_it_is_meant_to(memory):
    editor = Editor(memory).type("My old address", "Port is 80").save()
    ids = {entry.text: entry.id for entry in memory.list()}
    memory.forget(ids["My old address"])
    memory.edit(ids["Port is 80"], "Port is 81")

    editor.type("Another line").save()
    assert texts(memory) == ["Another line", "Port is 81"]
    assert files_holding(memory.home, "old address") == []

    Editor(memory).type("My old address").save()
    assert "My old address" in texts(memory)


def test_a_line_that_may_be_a_forgotten_one_changed_is_neither_saved_nor_lost(memory):
    editor = Editor(memory).type("My old address").save()
    memory.forget(memory.list()[0].id)

    editor.change("My old address", "Something else entirely").save()

    assert texts(memory) == []
    assert "type it again): Something else entirely" in editor.path.read_text()


def test_a_forget_that_syncs_in_clears_the_folder_and_keeps_unapplied_edits(homes):
    a1, a2 = homes.team("a1", "a2")
    old, _ = holding(a2, "My old address in Leeds", "I like tea")
    sync(a1, a2)
    editor = Editor(a1).type("# Is my old address in Leeds still right?").save()
    a1.tend()
    for name in (".memory.txt.swp", "memory.txt~"):
        editor.path.with_name(name).write_bytes(b"\xff\0" + editor.buffer.encode())
    editor.path.with_name("notes").write_text("Nothing of that")
    editor.change("tea", "coffee").type("Typed").save()

    a2.forget(old.id)
    sync(a1, a2)

    assert files_holding(a1.home, "old address") == []
    assert (shown(a1), files_holding(a1.home, "of that")) == (["I like coffee", "Typed"], ["notes"])


def test_an_edit_to_a_line_shared_since_is_kept_as_a_comment_until_that_is_forgotten(memory):
    (entry,) = holding(memory, "Port is 80")
    editor = Editor(memory)
    memory.share(entry.id)

    editor.change("is 80", "is 90").save()
    assert (texts(memory), "Port is 90" in editor.path.read_text()) == (["Port is 80"], True)

    memory.forget(entry.id)
    assert files_holding(memory.home, "Port is") == []


@pytest.mark.parametrize("upto", ["", "copy 000", "Caf", "1 is go", "shut  [id", "]\n", "A new"])
def test_a_save_in_two_steps_loses_nothing(memory, upto):
    holding(memory, *(f"Café number {n} is good" for n in range(6)))
    editor = Editor(memory).change("3 is good", "3 is shut").type("A new line")
    content = editor.buffer.encode()
    cut = content.index(upto.encode()) + len(upto)

    with editor.path.open("wb", buffering=0) as file:
        file.write(content[:cut])
        memory.remember("Meanwhile")
        file.write(content[cut:])

    cafes = [f"Café number {n} is {'shut' if n == 3 else 'good'}" for n in range(6)]
    assert (texts(memory), requests(memory)) == (["A new line", *cafes, "Meanwhile"], [])
    assert sorted(shown(memory)) == texts(memory)


def test_half_a_changed_line_taken_for_a_new_one_is_offered_for_forgetting(memory):
    holding(memory, "Port is 80")
    editor = Editor(memory).change("is 80", "was 90")
    editor.path.write_text(editor.buffer.partition(" 90")[0])
    memory.tend()

    editor.save()

    assert (requests(memory), shown(memory)) == (["Port was"], ["Port was 90"])


@pytest.mark.parametrize("by_renaming", [False, True])
def test_a_save_at_the_instant_of_a_rewrite_loses_nothing(memory, monkeypatch, by_renaming):
    editor, exchange = Editor(memory).type("Typed"), system.trade_places

    def save_first(new, place):
        monkeypatch.setattr(system, "trade_places", exchange)
        if by_renaming:
            place.rename(place.with_name("memory.txt~"))
        editor.save()
        exchange(new, place)

    monkeypatch.setattr(system, "trade_places", save_first)
    memory.remember("Remembered")

    assert (shown(memory), requests(memory)) == (["Typed", "Remembered"], [])


@pytest.mark.parametrize("seed", range(8))
def test_editors_and_writers_in_any_order_lose_nothing_and_revive_nothing(homes, seed):
    """Each change adds a word that is used once. It must last exactly as long as its entry."""
    random, (a1, a2) = Random(seed), homes.team("a1", "a2")
    editors = [Editor(a1), Editor(a1)]
    unsaved = [[], []]
    words = {}  # by the first word of their entry
    forgotten = set()
    for step in range(70):
        word, which = f"word{step}{'x' * step}.", random.randrange(2)
        editor, writer = editors[which], random.choice([a1, a2])
        action = random.choice(["load", "type", "change", "save", "save", "add", "edit", "forget"])
        marked = [s for s in editor.buffer.split("\n") if s.startswith("w") and "[id:" in s]
        if action == "load":
            editors[which], unsaved[which] = Editor(a1), []
        elif action == "type":
            editor.type(word)
            unsaved[which].append((word, word))
        elif action == "change" and marked:
            line = random.choice(marked)
            editor.change(line, line.replace("  [id:", f" {word}  [id:"))
            unsaved[which].append((line.split()[0], word))
        elif action == "save":
            editor.save()
            a1.tend()
            for first, added in unsaved[which]:
                words.setdefault(first, set()).add(added)
        elif action == "add":
            words[writer.remember(word).text] = {word}
        elif action in ("edit", "forget") and (held := writer.list()):
            entry = random.choice(held)
            first = entry.text.split()[0]
            if action == "edit":
                writer.edit(entry.id, f"{entry.text} {word}")
                words[first].add(word)
            else:
                writer.forget(entry.id)
                forgotten.add(first)
        if random.random() < 0.3:
            sync(a1, a2)
    sync(a1, a2)

    assert sorted(shown(a1)) == texts(a1) == texts(a2)
    held = {text.split()[0]: set(text.split()) for text in texts(a1)}
    doubted = {s.split()[-1] for s in editors[0].path.read_text().split("\n") if "Not saved" in s}
    expected = {first: all for first, all in words.items() if first not in forgotten | doubted}
    assert (held, len(held), requests(a1)) == (expected, len(texts(a1)), [])
    assert [name for word in forgotten for name in files_holding(a1.home, word)] == []


def test_a_change_in_a_copy_from_before_a_join_is_kept_until_its_entry_is_forgotten(homes):
    a, x = homes.open("a"), homes.open("x")
    holding(x, "Likes wombats", "Uses uv")
    editor = Editor(x)
    join(x, a, device=True)

    editor.change("Likes wombats", "Likes wombats a lot").save()

    assert (x.file.update().refused, requests(x)) == (1, [])
    assert sorted(shown(x)) == texts(x) == ["Likes wombats", "Uses uv"]
    assert "wombats a lot" in x.file.path.read_text()
    x.forget(x.recall("wombats")[0].entry.id)
    assert files_holding(x.home, "wombats") == files_holding(x.home, "a lot") == []


@pytest.mark.parametrize("first", ["5433", "6001"])
def test_a_word_corrected_twice_without_a_reload_reads_as_last_saved(memory, first):
    holding(memory, "Staging port is 5432")
    editor = Editor(memory).change("is 5432", f"is {first}").save()
    memory.tend()

    editor.change(f"is {first}", "is 5434").save()

    assert texts(memory) == ["Staging port is 5434"]


def test_two_editors_that_make_one_change_alike_lose_none_of_their_others(memory):
    holding(memory, "Stagng runs on port 5432, and deploys on Tuesdays")
    one, other = (Editor(memory).change("Stagng", "Staging") for _ in range(2))
    one.change("port 5432", "port 6543").save()
    memory.tend()

    other.change("Tuesdays", "Fridays").save()

    (text,) = texts(memory)
    assert "6543" in text and "Fridays" in text
