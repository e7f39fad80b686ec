import json

import pytest

from tests.desktop import Desktop


@pytest.fixture
def desktop(tmp_path):
    return Desktop(tmp_path, agents=(".claude", ".codex"))


def unwell(desktop, state):
    done = desktop.attempt("doctor", "--json")
    diagnosis = json.loads(done.stdout)
    assert done.returncode == (0 if diagnosis["ok"] else 1)
    assert all(check["remedy"] for check in diagnosis["checks"] if check["state"] != "ok")
    return [
        f"{check['subject']}: {check['finding']}: {check['remedy']}"
        for check in diagnosis["checks"]
        if check["state"] == state
    ]


def test_before_setup_each_missing_part_is_a_fault_that_setup_mends(desktop):
    desktop.variables["LORELOG_EMBEDDER"] = "local"

    faults = unwell(desktop, "fault")
    desktop.say("setup", "--no-model")

    subjects = [fault.partition(":")[0] for fault in faults]
    assert subjects == ["Claude Code", "Claude Code", "Codex", "Codex", "model", "service"]
    assert all("lorelog setup" in fault for fault in faults)
    assert unwell(desktop, "fault") == []


def test_last_events_troubles_in_hooks_and_an_unsaved_key_are_shown(desktop):
    desktop.say("setup")
    desktop.start_session()
    desktop.fire("Stop", "junk")

    shown = desktop.say("doctor")

    assert "Claude Code   last event" in shown
    assert "Codex         no event has come from it" in shown
    assert "/hooks" in shown
    assert "not JSON" in shown
    assert "lorelog recovery-key" in shown


def test_a_broken_file_another_home_and_hooks_turned_off_are_each_named(desktop, tmp_path):
    (desktop.user / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in desktop.say("setup")
    (desktop.user / ".codex/hooks.json").write_text("{")
    desktop.variables["LORELOG_HOME"] = str(tmp_path / "another")

    shown = desktop.attempt("doctor").stdout

    assert "hooks.json cannot be parsed" in shown
    assert "for another installation or home" in shown
    assert "Remove `disableAllHooks`" in shown


def test_a_store_that_cannot_be_opened_does_not_hide_the_other_checks(desktop):
    desktop.home.mkdir()
    (desktop.home / "state.db").write_bytes(b"not a database" * 1000)

    subjects = {fault.partition(":")[0] for fault in unwell(desktop, "fault")}

    assert subjects == {"Claude Code", "Codex", "store"}
