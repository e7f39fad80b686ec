import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.program import Computer


def test_settings_are_listed_changed_and_checked(a):
    assert a.run("config")["team"] is True

    a.run("team", "off")
    assert "lorelog team on" in a.refusal("remember", "x", "--team")
    a.say("config", "unset", "team")
    a.run("config", "set", "device-name", "laptop")

    assert a.run("remember", "x", "--team")["device"] == "laptop"
    assert "no setting" in a.refusal("config", "set", "colour", "red")
    assert "on or off" in a.refusal("config", "set", "mdns", "maybe")
    assert "no embedder" in a.refusal("config", "set", "embedder", "banana")


def test_verify_fails_and_names_the_operation_after_damage(a):
    entry = a.run("remember", "a rare wombat")
    assert a.run("verify")["ok"] and a.run("rebuild")["entries"] == 1
    path = a.home / "state.db"
    path.write_bytes(path.read_bytes().replace(b"wombat", b"wombal"))

    assert entry["id"] in a.refusal("verify")


def test_a_mistyped_command_is_guessed(a):
    assert "Did you mean 'recall'?" in a.attempt("recal").stderr


def test_every_command_has_help(a):
    listed = [line.split()[0] for line in a.say("--help").splitlines() if line.startswith("  ")]

    assert {"remember", "import", "serve", "recovery-key", "demo"} <= set(listed)
    assert not a.home.exists()


def test_a_read_only_home_recalls_and_says_why_it_cannot_remember(a, tmp_path):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root writes anywhere, and setpriv is not installed")
    a.variables["LORELOG_EMBEDDER"] = "local"
    entry = a.run("remember", "We deploy on Tuesdays")
    paths = [a.home, *a.home.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    if os.geteuid() == 0:
        a.prefix = ("setpriv", "--bounding-set", "-dac_override")

    try:
        assert a.run("recall", "when is the release?")[0]["id"] == entry["id"]
        assert a.run("verify")["ok"] and a.run("status")["entries"] == 1
        for write in (("remember", "x"), ("forget", entry["id"]), ("team", "off"), ("sync",)):
            assert "read-only" in a.refusal(*write)
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)


@contextmanager
def small_disk(folder):
    """Yields a command prefix under which `folder` is a disk of 3 MB."""
    folder.mkdir()
    script = 'mount -t tmpfs -o size=3m none "$0" && echo mounted && exec cat'
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("mount namespaces are not available")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, folder], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("mount namespaces are not available")
        yield ("nsenter", "--mount", "--target", str(holder.pid))


def test_a_full_disk_gets_one_line_and_loses_nothing(tmp_path):
    with small_disk(tmp_path / "disk") as prefix:
        a = Computer(tmp_path / "disk", "a1", prefix=prefix)
        entry = a.run("remember", "before the disk filled")
        filler = tmp_path / "disk" / "filler"
        subprocess.run(
            [*prefix, "dd", "if=/dev/zero", f"of={filler}", "bs=4k"], capture_output=True
        )

        assert "full" in a.refusal("remember", "-", input="word " * 40_000)
        assert a.run("list") == [entry]
        assert a.run("recall", "disk")[0]["id"] == entry["id"]

        subprocess.run([*prefix, "rm", filler], check=True)
        a.run("remember", "after")
        assert len(a.texts()) == 2 and a.run("verify")["ok"]
