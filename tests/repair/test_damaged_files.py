"""Each file of a home, lost or damaged, as the command line meets it."""

import json
import shutil

import pytest

from lorelog import Memory
from lorelog_replication import repair, restore
from tests.builders import files_holding, sync, texts
from tests.damage import flip, overwrite, spoil_run
from tests.hooks import Agent
from tests.program import Computer, eventually

FACT = "We deploy on Tuesdays after lunch"


@pytest.fixture
def a(tmp_path):
    return Computer(tmp_path, "a1")


def lose(path, how):
    if how == "deleted":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: {"emptied": 0, "cut short": 20_000}[how]])


@pytest.mark.parametrize("how", ["deleted", "emptied", "cut short"])
def test_a_lost_database_is_named_and_comes_back_from_the_archive_as_the_same_device(a, how):
    with Memory.open(a.home, embedder="keyword") as memory:
        entry, key = memory.remember(FACT).to_json(), memory.network.recovery_key()
        device = memory.status().device_id
    a.say("archive", "add", a.cwd / "storage", "--include-me")
    lose(a.home / "state.db", how)

    assert "run `lorelog repair`" in a.refusal("list")
    assert a.run("repair")["ok"]

    with Memory.open(a.home, embedder="keyword") as memory:
        assert [one.to_json() for one in memory.list()] == [entry]
        assert (memory.status().device_id, memory.network.recovery_key()) == (device, key)


def test_a_lost_database_comes_back_from_a_peer_and_the_loss_is_named(a, tmp_path):
    b = Computer(tmp_path, "b1")
    with b.serving():
        a.say("join", b.run("invite")["code"])
        a.say("remember", FACT, "--team")
        a.say("sync")
        (a.home / "state.db").unlink()

        assert "cannot be named" in a.say("repair")

    assert a.texts() == [FACT]


def test_without_its_identity_file_it_asks_and_goes_on_as_the_same_person(memory, homes):
    key = memory.network.recovery_key()
    memory.close()
    for name in ("state.db", "keys/identity"):
        (memory.home / name).unlink()

    report = repair(memory.home, confirm=lambda action: "new device" in action)

    assert "lorelog restore" in report.not_saved[0]
    assert homes.open("a").network.recovery_key() == key


def test_a_process_that_has_the_home_open_goes_on_in_the_new_database(homes):
    a, b = homes.team("a", "b")
    a.remember(FACT, scope="team")
    sync(a, b)
    assert a.recall("deploy")
    for name in ("state.db", "state.db-wal", "state.db-shm"):
        (a.home / name).unlink()

    repair(a.home)
    a.remember("written by the older process")
    sync(a, b)

    assert texts(homes.open("a")) == [FACT, "written by the older process"]
    assert [hit.entry.text for hit in a.recall("deploy")] == [FACT]


@pytest.mark.parametrize("length", [100, 16_384, 10**6], ids=["header", "first page", "all"])
def test_a_damaged_local_database_holds_up_no_forget_and_keeps_no_forgotten_text(homes, length):
    a, b = homes.team("a", "b")
    mine, theirs = a.remember(FACT), b.remember("Releases need two approvals", scope="team")
    sync(a, b)
    Agent(a.home).hears(f"Note this. {FACT}. Releases need two approvals.")
    a.propose("an unrelated draft")
    a.tend()
    a.close()
    overwrite(a.home / "local.db", 0, length)
    a = homes.open("a")
    b.forget(theirs.id)
    b.remember("a later team entry", scope="team")

    assert sync(a, b).errors == []
    a.forget(mine.id)

    assert texts(a) == ["a later team entry"]
    assert files_holding(a.home, "two approvals") + files_holding(a.home, "after lunch") == []
    kept = [draft.text for draft in a.drafts.pending()]
    assert kept == ["an unrelated draft"] * (length < 10**6)
    assert any("are lost" in line for line in repair(a.home).earlier) == (not kept)


def test_a_damaged_side_database_is_set_aside_until_the_next_forget(a):
    with Memory.open(a.home, embedder="keyword") as memory:
        entry = memory.remember(FACT)
        memory.propose("a draft")
    overwrite(a.home / "local.db", 0, 100)
    assert "local.db is damaged; run `lorelog repair`" in a.refusal("verify")
    assert a.run("sync") is not None

    assert "local.db.damaged" in a.say("repair")

    assert (a.home / "local.db.damaged").exists()
    a.say("forget", entry.id)
    assert not (a.home / "local.db.damaged").exists()
    assert [draft["text"] for draft in a.run("drafts")] == ["a draft"]


@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_lost_settings_are_refused_and_put_back_with_any_edit_by_hand(a, how):
    a.say("config", "set", "team", "off")
    with (a.home / "config.toml").open("a") as file:
        file.write('never_share = ["example.com/acme/shop"]\n')
    a.say("status")
    before = (a.home / "config.toml").read_text()
    lose(a.home / "config.toml", how)

    refusal = a.refusal("remember", FACT, "--team")

    assert "config.toml" in refusal and "lorelog repair" in refusal
    a.say("repair")
    assert (a.home / "config.toml").read_text() == before


def test_emptied_key_files_are_made_again_and_sync_goes_on(a, tmp_path):
    b = Computer(tmp_path, "b1")
    with b.serving():
        a.say("join", b.run("invite")["code"])
        for path in (*a.home.glob("keys/*.pem"), *a.home.glob("keys/*.key")):
            path.write_bytes(b"")
        assert ".key is damaged (and 2 more faults)" in a.attempt("verify").stderr

        a.say("remember", FACT, "--team")
        a.say("sync")

        assert b.texts() == [FACT]
    a.say("repair")
    assert a.run("verify")["ok"]


def test_the_service_mends_the_log_and_the_files_by_itself(a, tmp_path):
    b = Computer(tmp_path, "b1")
    with b.serving():
        a.say("join", b.run("invite")["code"])
        b.say("remember", FACT, "--team")
        b.say("remember", "Another fact", "--team")
        a.say("sync")
        with Memory.open(a.home, embedder="keyword") as memory:
            memory.propose("a draft")
        spoil_run(a.home, FACT, "signature")
        overwrite(a.home / "local.db", 0, 100)

        with a.serving():
            eventually(lambda: a.attempt("verify").returncode == 0)

    assert a.texts() == ["Another fact", FACT]
    assert "Earlier: " in a.say("repair")
    assert a.say("repair") == "Nothing is damaged.\n"


def test_without_a_terminal_it_gives_up_on_nothing_unless_told_to(a):
    id = a.run("remember", FACT)["id"]
    flip(a.home / "state.db", FACT)

    asked = a.attempt("repair", "--json")
    assert (asked.returncode, json.loads(asked.stdout)["waiting"]) == (1, [id])
    assert "--yes" in asked.stderr

    assert f"Lost, since no good copy was found: 1 entry ({id[:12]})" in a.say("repair", "--yes")


@pytest.mark.parametrize("length", [1, 100, 16_384])
def test_what_is_only_in_the_write_ahead_log_outlasts_damage_to_the_first_page(homes, length):
    homes.open("a").close()
    running = homes.open("a")
    running.remember(FACT)
    shutil.copytree(running.home, crashed := homes.folder / "b1")
    overwrite(crashed / "state.db", 0, length)

    assert repair(crashed).not_saved == []

    assert texts(homes.open("b")) == [FACT]


def test_a_computer_that_has_lost_its_identity_is_restored_and_leaves_the_archive_whole(a, homes):
    with Memory.open(a.home, embedder="keyword") as memory:
        memory.remember(FACT)
        key = memory.network.recovery_key()
    a.say("archive", "add", a.cwd / "storage", "--include-me")
    for name in ("state.db", "keys/identity"):
        (a.home / name).unlink()
    assert "--yes" in a.refusal("repair")

    a.say("repair", "--yes")

    restore(new := homes.open("x"), key, a.cwd / "storage")
    assert a.texts() == texts(new) == [FACT]


def test_a_total_loss_is_called_one(memory):
    memory.remember(FACT)
    memory.close()
    (memory.home / "state.db").unlink()

    assert "Your entries had no other copy" in repair(memory.home).not_saved[0]


@pytest.mark.parametrize("saved", [FACT, "reworded by hand"])
def test_a_line_of_a_damaged_entry_is_kept_as_it_was_saved(homes, memory, saved):
    memory.remember(FACT)
    memory.file.update()
    memory.close()
    file = memory.file.path
    file.write_text(file.read_text().replace(FACT, saved) + "typed by hand\n")
    spoil_run(memory.home, FACT)
    memory = homes.open("a")

    memory.file.update()

    assert texts(memory) == [FACT, "typed by hand"]
    assert saved in file.read_text()
    assert ("its entry is damaged" in file.read_text()) == (saved != FACT)


def test_a_line_saved_in_the_memory_file_outlasts_a_repair(homes, memory):
    memory.remember(FACT)
    memory.file.update()
    memory.close()
    with memory.file.path.open("a") as file:
        file.write("typed by hand\n")
    spoil_run(memory.home, FACT, "signature")

    repair(memory.home)

    assert (texts(homes.open("a")), homes.open("a").drafts.pending()) == (
        [FACT, "typed by hand"],
        [],
    )
