import os
import shutil
from pathlib import Path

import pytest

from tests.program import eventually
from tests.tokens import github_token


def append(path, text):
    with Path(path).open("a") as file:
        file.write(f"{text}\n")


def test_the_file_is_made_edited_and_turned_off(a):
    a.say("remember", "I like tea")
    a.say("remember", "I use vim")
    a.variables["VISUAL"] = "sed -i.bak -e s/tea/coffee/ -e /vim/d"

    report = a.run("file", "--edit")

    assert (report["edited"], report["removed"]) == (1, 1)
    assert a.texts() == ["I like coffee", "I use vim"]
    assert "the memory file asks to forget" in a.say("drafts")
    assert a.say("file") == f"{report['path']}\n"
    a.say("file", "--off")
    assert not Path(report["path"]).parent.exists()


def test_a_bad_line_or_encoding_is_named(a):
    path, token = Path(a.run("file")["path"]), github_token()

    append(path, f"Use {token}\nFine")
    done = a.attempt("file")
    assert (done.returncode, token in done.stderr, a.texts()) == (1, False, ["Fine"])
    assert "Line 5 is not saved: this looks like a secret" in done.stderr

    path.write_bytes(path.read_bytes() + b"Caf\xe9\n")
    assert "line 7 of the memory file is not UTF-8" in a.refusal("file")


def test_a_read_only_home_is_still_read_and_keeps_a_save_for_later(a):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root writes anywhere, and setpriv is not installed")
    a.say("remember", "Held")
    append(a.run("file")["path"], "Typed")
    modes = {path: path.stat().st_mode for path in (a.home, *a.home.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    if os.geteuid() == 0:
        a.prefix = ("setpriv", "--bounding-set", "-dac_override")

    try:
        assert (a.texts(), "read-only" in a.refusal("file")) == (["Held"], True)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
    assert a.texts() == ["Held", "Typed"]


def test_the_service_applies_a_save_with_no_other_call(a):
    path = Path(a.run("file")["path"])

    with a.serving():
        append(path, "Typed")
        eventually(lambda: "Typed  [id:" in path.read_text())
