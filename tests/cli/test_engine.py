from lorelog import Memory
from lorelog_cli import memwal
from lorelog_replication import offsite
from lorelog_replication.outside.engine import Engine
from tests.cli.test_mcp import connected
from tests.program import Computer, eventually
from tests.replication.storages.loopback import Answer


def test_an_entry_goes_to_memwal_is_recalled_and_is_forgotten(a, relayer):
    refused = a.attempt("engine", "on")
    assert (refused.returncode, relayer.requests) == (1, [])
    assert "sees the text" in refused.stderr
    assert "cannot delete" in refused.stderr
    a.run("engine", "on", "--yes")
    entry = a.run("remember", "We deploy on Tuesdays", "--team", "--tag", "ops")
    relayer.synonyms["release"] = "deploy"

    (hit,) = a.run("recall", "release", "--max-distance", "0.5")

    assert (hit["id"], hit["tags"], hit["distance"]) == (entry["id"], ["ops"], 0)
    assert a.run("show", entry["id"])["blob_ids"] == list(relayer.blobs)
    assert a.run("engine", "verify") == {"ok": True, "checked": 1, "missing": []}
    relayer.index.clear()
    assert "does not find 1 entry" in a.refusal("engine", "verify")
    assert "may remain there" in a.say("forget", entry["id"])
    assert a.run("engine", "restore")["restored"] == 1
    assert a.run("recall", "release") == []


def test_turning_it_off_clears_the_namespace_from_the_index_only_if_asked(a, relayer):
    a.run("engine", "on", "--yes")
    entry = a.run("remember", "We deploy on Tuesdays", "--team")
    relayer.store("Another program's", namespace="other")
    assert "--clear-index" in a.say("forget", entry["id"])
    assert "--clear-index" in a.say("engine", "off")
    assert a.attempt("engine", "off", "--clear-index").returncode == 1
    assert len(relayer.index) == 2

    assert a.run("engine", "off", "--clear-index", "--yes") == {"engine": "local", "cleared": 1}

    assert [relayer.blobs[blob][1] for blob in relayer.index] == ["Another program's"]
    assert "stay on Walrus" in a.say("engine", "off", "--clear-index", "--yes")


def test_the_variable_alone_says_once_what_the_relayer_sees(tmp_path, relayer):
    a = Computer(tmp_path, "a1", engine="memwal")

    first = a.attempt("remember", "We deploy on Tuesdays", "--team")
    second = a.attempt("remember", "I like tabs")

    assert "sees the text" in first.stderr
    assert second.stderr == ""
    assert relayer.texts() == ["We deploy on Tuesdays"]


def test_an_outage_fails_no_write_and_sync_catches_up(a, relayer):
    a.run("engine", "on", "--yes", "--include-me")
    relayer.fail("/api/", Answer(503), times=9)

    written, recalled = a.attempt("remember", "I like tabs"), a.attempt("recall", "tabs")

    assert (written.returncode, recalled.returncode) == (0, 0)
    assert "Not sent to MemWal yet" in written.stderr
    assert "MemWal was left out" in recalled.stderr
    assert "I like tabs" in recalled.stdout
    relayer.mend()
    assert a.run("engine", "sync")["mirrored"] == 1


def test_recall_and_forget_work_while_the_mirrors_state_is_damaged(memory, relayer):
    with Engine(memory) as opened:
        opened.turn_on()
    memory.remember("I like tabs")
    for path in memory.home.glob("mirror-*.db*"):
        path.write_text("damage" * 1000)

    hits, _ = offsite.recall(memory, "tabs", 10, None)

    assert len(hits) == 1 and "is damaged" in hits.notice
    assert "may remain in MemWal" in memwal.may_remain(memory, [hits[0].entry.id])


def test_analyze_makes_drafts_and_off_stops_everything(a, relayer):
    a.run("engine", "on", "--yes")
    (draft,) = a.run("engine", "analyze", "Staging is on port 6543.", "--team")
    a.run("approve", draft["id"], "--team")
    assert a.texts() == relayer.texts() == ["Staging is on port 6543"]

    a.run("engine", "off")
    relayer.requests.clear()

    (hit,) = a.run("recall", "staging")
    assert "may_remain" in a.run("forget", hit["id"])["memwal"]
    assert "MemWal's" in a.refusal("recall", "staging", "--max-distance", "0.5")
    assert relayer.requests == []


def test_the_pin_is_the_encrypted_archive(a, relayer, lighthouse):
    assert a.run("engine", "on", "--yes", "--pin", "filecoin")["pin"] == "filecoin"
    entry = a.run("remember", "We deploy on Tuesdays", "--team")
    a.run("archive", "flush")

    assert a.run("show", entry["id"])["cid"]
    assert not any(b"Tuesdays" in request.body for request in lighthouse.requests)


def test_the_service_sends_what_another_program_writes(a, relayer):
    with a.serving():
        a.run("engine", "on", "--yes")
        with Memory.open(a.home, embedder="keyword") as memory:
            memory.remember("We deploy on Tuesdays", scope="team")

        assert eventually(relayer.texts) == ["We deploy on Tuesdays"]


async def test_an_agent_reaches_memwal_through_the_tools(a, relayer):
    a.run("engine", "on", "--yes")
    relayer.synonyms["release"] = "deploy"
    async with connected(a) as tools:
        await tools.call("remember", text="We deploy on Tuesdays", scope="team")
        eventually(relayer.texts)

        assert "Tuesdays" in await tools.call("recall", query="release")
        assert "may remain there" in await tools.call("forget", id=a.run("list")[0]["id"])
