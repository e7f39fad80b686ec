import json
import tracemalloc

import pytest
import zstandard

from lorelog import limits
from lorelog.agent_files import Holdings
from lorelog.sessions.capture import Capture
from tests import agent_files as files
from tests.agent_files import claude, claude_line, codex, gemini, gemini_message
from tests.repositories import needs_git, repository

pytestmark = needs_git

FACT = "staging is on port 5433."
ASKED = f"Remember this: {FACT}"
STRAY = "Remember this: the moon is made of cheese."


def drafts(memory):
    return sorted(draft.text for draft in memory.drafts.pending())


@pytest.mark.parametrize("agent", [claude, codex, files.older_codex, gemini, files.older_gemini])
def test_this_repositorys_sessions_give_drafts_only(memory, user, shop, take, agent):
    memory.settings.set("extract", "auto")
    commands = [("npm test", 1), ("pnpm test", 0)]
    agent(user, shop, "one", [ASKED, *commands])
    agent(user, shop / "src", "two", ["I prefer tabs over spaces.", *commands])
    agent(user, repository(shop / "vendored"), "three", [STRAY])
    taken = take()
    assert drafts(memory) == [
        "I prefer tabs over spaces",
        "`npm test` fails in this repository; use `pnpm test`.",
        FACT,
    ]
    assert (taken.drafts, taken.skipped, memory.list()) == (3, [], [])
    assert Holdings(memory).transcripts == []


def test_what_a_host_wrote_is_no_prompt(memory, user, shop, take):
    marks = ("isMeta", "isSidechain", "isCompactSummary")
    result = {"type": "tool_result", "tool_use_id": "t", "content": STRAY}
    notice = {"type": "text", "text": f"<system-reminder>{STRAY}</system-reminder>"}
    claude_steps = [
        *(claude_line(shop, "user", STRAY, **{mark: True}) for mark in marks),
        claude_line(shop, "user", [result]),
        claude_line(shop, "user", f"<bash-stdout>{STRAY}</bash-stdout>"),
        claude_line(shop, "user", [notice, {"type": "text", "text": ASKED}, notice]),
    ]
    claude(user, shop, "a", claude_steps)
    sent = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": STRAY}]}
    codex(user, shop, "b", [files.stamped(type="response_item", payload=sent)])
    codex(user, shop, "c", [STRAY], source={"subagent": "review"})
    block, rewound = f"<hook_context>{STRAY}</hook_context>", gemini_message("user", content=STRAY)
    after = f"{block}\n\nRemember this: builds run at noon.{block}"
    gemini(user, shop, "d", [rewound, STRAY, {"$rewindTo": rewound["id"]}, after])
    take()
    assert drafts(memory) == ["builds run at noon.", FACT]


def test_a_forked_session_does_not_repeat_a_correction(memory, user, shop, take):
    memory.settings.set("extract", "off")
    steps = ["Add a test", "No, use pnpm, not npm"]
    first = claude(user, shop, "one", steps)
    for fork in ("two", "three"):
        files.write(first.with_stem(fork), first.read_text())
    take()
    assert drafts(memory) == []
    codex(user, shop, "four", steps)
    gemini(user, shop, "five", steps)
    take()
    assert [draft.source for draft in memory.drafts.pending()] == ["lesson"]


def test_decided_drafts_do_not_come_back(memory, user, shop, take):
    claude(user, shop, "one", [ASKED, "I prefer tabs over spaces."])
    take()
    asked, found = memory.drafts.pending()
    memory.drafts.dismiss(asked.id)
    memory.drafts.approve(found.id)
    memory.forget(memory.list()[0].id)
    claude(user, shop, "two", [ASKED])
    take()
    assert drafts(memory) == []


def test_captured_and_forgotten_sessions_are_not_read(memory, user, shop):
    claude(user, shop, "one", [ASKED])
    event = {"agent": "claude-code", "session": "one", "kind": "start"}
    Capture(str(memory.home), [str(shop)]).record(event)
    assert Holdings(memory).transcripts == []
    memory.sessions.forget("one")
    assert Holdings(memory).transcripts == []


def test_the_capture_settings_hold(memory, user, shop, tmp_path, take):
    private = repository(tmp_path / "private", origin="https://example.org/acme/private.git")
    claude(user, shop, "one", [STRAY, claude_line(private, "user", "Look here")])
    claude(user, shop, "two", [ASKED])
    memory.repos.mark("no_capture", str(private))
    memory.repos.mark("no_capture")
    assert Holdings(memory).transcripts == []
    memory.repos.unmark("no_capture")
    memory.settings.set("turns", False)
    assert take().drafts == 0
    memory.settings.set("turns", True)
    take()
    assert drafts(memory) == [FACT]


def test_codex_is_believed_about_a_folders_remote(memory, user, shop, tmp_path, take):
    ours, theirs = ({"repository_url": f"git@example.org:acme/{n}.git"} for n in ("shop", "old"))
    codex(user, tmp_path / "removed", "one", [ASKED], git=ours)
    codex(user, shop, "two", [STRAY], git=theirs)
    take()
    assert drafts(memory) == [FACT]


def test_no_secret_is_stored(memory, user, shop, take):
    key = "ghp_" + "aB3dE6" * 6
    commands = [
        (f"PGPASSWORD=hunter22 {run}pytest", code) for run, code in (("", 1), ("uv run ", 0))
    ]
    claude(user, shop, "one", [f"Remember this: the token is {key}", ASKED, *commands])
    take()
    assert FACT in drafts(memory)
    stored = b"".join(path.read_bytes() for path in memory.home.rglob("*") if path.is_file())
    assert key.encode() not in stored
    assert b"hunter22" not in stored


def test_damage_is_named_and_the_rest_goes_on(memory, user, shop, take):
    path = claude(user, shop, "one", [ASKED])
    odd = json.dumps(claude_line(shop, "user", 7))
    lines = [odd, "not JSON", *path.read_text().splitlines(), '{"type":"user","mess']
    path.write_text("\ufeff" + "\r\n".join(lines))
    path.with_stem("binary").write_bytes(bytes(range(256)))
    files.write(user / ".codex/sessions/rollout-bad.jsonl.zst", "not compressed")
    files.write(files.gemini_folder(user, shop) / "chats/session-cut.json", '{"messages": [')
    skipped = {path.name: reason for path, reason in take().skipped}
    assert skipped.keys() == {
        "one.jsonl",
        "binary.jsonl",
        "rollout-bad.jsonl.zst",
        "session-cut.json",
    }
    assert skipped["one.jsonl"].startswith("3 of its records")
    assert drafts(memory) == [FACT]


def test_a_compressed_transcript_with_a_huge_line_is_streamed(
    memory, user, shop, take, monkeypatch
):
    codex(user, shop, "small", ["I prefer tabs over spaces."])
    take()  # Modules are loaded before memory is measured.
    monkeypatch.setattr(limits, "MAX_TRANSCRIPT_LINE_BYTES", limits.MIB)
    path = codex(user, shop, "huge", ["x" * 20 * limits.MIB, ASKED])
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    tracemalloc.start()
    try:
        take()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert FACT in drafts(memory)
    assert peak < 8 * limits.MIB


def test_a_long_history_is_suggested_in_parts(memory, user, shop, take, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEW_PAST_FACTS", 2)
    claude(user, shop, "one", [f"Remember this: shard {n} is on port 54{n}." for n in range(3)])
    assert [(one.drafts, one.has_more_drafts) for one in (take(), take())] == [
        (2, True),
        (1, False),
    ]


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00"])
def test_a_record_with_an_impossible_time_is_passed_over(memory, user, shop, take, time):
    path = claude(user, shop, "one", [claude_line(shop, "user", STRAY, timestamp=time), ASKED])
    assert [skipped for skipped, _ in take().skipped] == [path]
    assert drafts(memory) == [FACT]
