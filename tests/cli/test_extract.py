import json

import pytest

from tests.hooks import run_hook
from tests.tokens import github_token

EVENTS = {"claude-code": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}


def prompt(computer, text, host="claude-code"):
    name = EVENTS.get(host, "beforeSubmitPrompt")
    key = "conversation_id" if host == "cursor" else "session_id"
    printed = run_hook(computer.home, host, {"hook_event_name": name, key: "s1", "prompt": text})
    return json.loads(printed or "null")


@pytest.mark.parametrize("host", EVENTS)
def test_a_request_is_announced_to_the_user_and_the_agent(a, host):
    output = prompt(a, "Remember this: staging is on port 5433", host)

    assert output["hookSpecificOutput"]["hookEventName"] == EVENTS[host]
    assert "port 5433" in output["hookSpecificOutput"]["additionalContext"]
    assert "lorelog drafts" in output["systemMessage"]
    assert [draft["text"] for draft in a.run("drafts")] == ["staging is on port 5433"]


def test_cursor_gets_the_card_without_an_announcement(a):
    assert prompt(a, "Remember this: staging is on port 5433", "cursor") == {"continue": True}
    assert len(a.run("drafts")) == 1


def test_a_request_with_a_secret_is_refused_without_repeating_it(a):
    output = prompt(a, f"Remember this: the token is {github_token()}")

    assert "looks like a secret" in output["systemMessage"]
    assert github_token() not in json.dumps(output)
    assert a.run("drafts") == []


def test_extraction_is_off_until_it_is_turned_on(a):
    assert a.run("extract") == {"extract": "off", "extractor": "builtin"}
    prompt(a, "I prefer tea over coffee")

    assert "become drafts" in a.say("extract", "review")
    assert prompt(a, "I prefer tabs over spaces") is None

    assert [draft["text"] for draft in a.run("drafts")] == ["I prefer tabs over spaces"]


def test_each_remote_extractor_needs_its_own_consent(a):
    one, other = (f"remote:small@http://127.0.0.1:1/{path}" for path in ("one", "other"))

    assert "remote:MODEL@" in a.refusal("extract", "review", "--extractor", "biultin")
    assert "--yes" in a.refusal("extract", "review", "--extractor", one)
    assert a.run("extract") == {"extract": "off", "extractor": "builtin"}
    assert a.run("extract", "review", "--extractor", one, "--yes")["extractor"] == one
    assert a.run("extract", "auto")["extract"] == "auto"

    a.say("config", "set", "extractor", other)
    assert "/other; add --yes" in a.refusal("extract", "review")
    assert a.run("extract", "off")["extract"] == "off"
