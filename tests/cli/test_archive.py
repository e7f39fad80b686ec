import signal
from contextlib import closing

from tests.archives import Archives, Watched
from tests.builders import files_holding
from tests.program import Computer, eventually, joined_while_syncing
from tests.replication.storages.loopback import Answer


def test_archiving_forgetting_and_restoring_with_no_service(tmp_path):
    a, folder = Computer(tmp_path, "a1", archive_batch=2), tmp_path / "archive"
    assert "lorelog archive add" in a.refusal("archive", "flush")
    assert "Nothing can be restored without" in a.say("archive", "add", folder, "--include-me")
    key = a.run("recovery-key", "--yes")["key"]
    assert "Nothing can be restored" not in a.say("archive", "add", folder)  # `me` stays included

    doomed = a.run("remember", "wombat", "--team")
    assert a.run("show", doomed["id"])["cid"] is None
    kept = a.run("remember", "numbat", "--team")
    cid = a.run("show", kept["id"])["cid"]
    assert [entry["text"] for entry in a.run("show", cid)["entries"]] == ["wombat", "numbat"]

    assert "gone from the archive" in a.say("forget", doomed["id"])
    assert list(folder.rglob(cid)) == []
    a.run("remember", "personal")
    snapshot = a.run("archive", "snapshot")["cid"]
    assert (a.run("archive", "verify")["ok"], a.run("status")["single_copy"]) == (True, 0)

    x = Computer(tmp_path, "x1")
    assert x.run("restore", "-", "--from", folder, input=key)["snapshot"] == snapshot
    assert x.run("list") == a.run("list")
    assert files_holding(tmp_path, "wombat") == []


def test_a_restore_says_that_a_computer_kept_its_personal_text_out(tmp_path, homes):
    with closing(Archives(homes, Watched(folder := tmp_path / "archive"))) as archives:
        a1, a2 = archives.team("a1", "a2")
        a1.remember("archived")
        archives.of(a1, include_me=True).flush()
        a2.remember("kept out")
        archives.flush(a2)

    done = Computer(tmp_path, "x1").attempt("restore", a1.network.recovery_key(), "--from", folder)

    assert "has 1 entry" in done.stdout and "lacks the text of 1 operation" in done.stderr


def test_a_teammate_joins_and_syncs_through_a_bucket_with_no_port_open(tmp_path, bucket):
    a, b = Computer(tmp_path, "a1"), Computer(tmp_path, "b1")
    a.run("remember", "from a", "--team")
    code = a.run("invite", "--via", bucket)["code"]
    joined_while_syncing(b, code, a)

    b.run("remember", "from b", "--team")
    b.run("sync")

    assert a.run("sync")["received"] == 1
    assert a.texts() == b.texts() == ["from a", "from b"]


def test_bad_credentials_get_one_line_and_configure_nothing(tmp_path, bucket):
    a = Computer(tmp_path, "a1")
    a.variables["AWS_SECRET_ACCESS_KEY"] = "wrong"

    assert "credentials" in a.refusal("archive", "add", bucket)
    assert a.run("config", "get", "archive") == ""


def test_while_the_storage_is_away_writes_succeed_and_a_forget_says_what_is_left(tmp_path):
    a, folder = Computer(tmp_path, "a1", archive_batch=1), tmp_path / "archive"
    a.say("archive", "add", folder)
    doomed = a.run("remember", "wombat", "--team")
    folder.rename(away := tmp_path / "away")

    assert "Not archived yet" in a.attempt("remember", "numbat", "--team").stderr
    assert "The archive may still have it" in a.say("forget", doomed["id"])
    assert "still holds forgotten text" in a.say("status")

    away.rename(folder)
    assert a.run("archive", "flush")["cleansed"] == 1
    (a.home / "archive.db").write_text("damage" * 1000)
    for side in a.home.glob("archive.db-*"):
        side.unlink()
    assert "archive.db is damaged" in a.say("forget", a.run("remember", "bilby")["id"])
    (a.home / "archive.db").unlink()
    assert "remove` first" in a.refusal("archive", "add", tmp_path / "other")
    a.say("archive", "remove")
    assert a.run("status")["archive"] is None


def test_ctrl_c_ends_a_command_whose_storage_hangs(tmp_path, lighthouse):
    a = Computer(tmp_path, "a1")
    a.say("archive", "add", "filecoin")
    fetches = lighthouse.count("/ipfs/")
    lighthouse.fail("/ipfs/", Answer(trickles=True))

    with a.start("archive", "verify") as verify:
        try:
            eventually(lambda: lighthouse.count("/ipfs/") > fetches)
            verify.send_signal(signal.SIGINT)
            assert "Aborted" in verify.communicate(timeout=60)[1]
        finally:
            verify.kill()


def test_removing_a_lost_computer_does_not_void_the_one_restored_in_its_place(tmp_path):
    a, b, x = (Computer(tmp_path, name) for name in ("a1", "b1", "x1"))
    joined_while_syncing(b, a.run("invite", "--via", folder := tmp_path / "archive")["code"], a)
    x.run("restore", b.run("recovery-key")["key"], "--from", folder)

    a.run("remove", "b1", "--yes")

    assert [device["name"] for one in a.run("members") for device in one["devices"]] == ["a1", "x1"]
