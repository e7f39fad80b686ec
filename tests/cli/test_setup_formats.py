"""Editing other programs' settings, as text."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorelog.base.home import Home
from lorelog_cli.setup.agents import known_agents
from lorelog_cli.setup.installation import Installation
from lorelog_cli.setup.jsonc import JsoncDocument


def contents(scripts="/opt/bin", home="/srv/memory"):
    agents = known_agents(Installation(Path(scripts), Home(Path(home))))
    return {target.name: target.content for agent in agents for target in agent.targets}


GEMINI, CLAUDE, CURSOR = "Gemini CLI: server and hooks", "Claude Code: hooks", "Cursor: hooks"
CODEX = "Codex: server"
THEIR_GROUP = '{"hooks": [{"type": "command", "command": "other-tool"}]}'


def there_and_back(name, original):
    content = contents()[name]
    added = content.added_to(original)
    assert added != original
    assert content.added_to(added) == added
    assert content.removed_from(added, content.found_in(original)) == original
    moved = contents("/new place", "/another home")[name]
    mended = moved.added_to(added)
    assert "/opt/bin" not in mended
    assert "/srv/memory" not in mended
    assert moved.removed_from(mended, content.found_in(original)) == original
    return added


@pytest.mark.parametrize("name", [GEMINI, CLAUDE, CURSOR, "Cursor: server"])
@pytest.mark.parametrize(
    "original",
    [
        None,
        "",
        "\n",
        "// nothing yet",
        "{}",
        "{ }\n",
        "{\n  // nothing yet\n}\n",
        '{"version": 1}',
        '{"hooks": {}, "mcpServers": {\n}}',
        '{"hooks": {"SessionStart": [ ], "sessionEnd": [/* none */]}}',
        '\ufeff{\r\n\t"theme": "dark" // mine\r\n}\r\n',
        '{\n    "url": "https://example.com/*,]", /* } */\n    "list": [1, 2,],\n}',
        '{"hooks": {"Stop": []}, "hooks": {"SessionStart": [' + THEIR_GROUP + "]}}",
    ],
)
def test_json_comes_back_byte_for_byte(name, original):
    there_and_back(name, original)


@st.composite
def untidy(draw, value):
    """JSON for a value, with space, comments and trailing commas wherever they may go."""

    def gap():
        return draw(st.sampled_from(["", "", " ", "\n", "\n\t", ' // a, "b"]\n', "/* , } */"]))

    def spell(value):
        if isinstance(value, dict):
            items = [f"{json.dumps(k)}{gap()}:{gap()}{spell(v)}" for k, v in value.items()]
        elif isinstance(value, list):
            items = [spell(item) for item in value]
        else:
            return json.dumps(value)
        inside = ",".join(gap() + item + gap() for item in items)
        inside += "," * (bool(items) and draw(st.booleans())) + gap()
        return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"

    return gap() + spell(value) + gap()


THEIRS = {
    "note": 'a // b \\" ,}',
    "mcpServers": {"other": {"command": "x"}},
    "hooks": {"SessionStart": [json.loads(THEIR_GROUP)], "AfterTool": []},
}


@given(untidy(THEIRS))
def test_json_in_any_layout_gains_only_ours_and_comes_back(original):
    settings = JsoncDocument(there_and_back(GEMINI, original)).get(())

    assert list(settings["mcpServers"]) == ["other", "lorelog"]
    assert settings["note"] == THEIRS["note"]
    assert settings["hooks"]["SessionStart"][:-1] == THEIRS["hooks"]["SessionStart"]


@given(untidy({"a": 1, "b": 2, "c": 3}), st.sampled_from("abc"))
def test_removing_any_member_keeps_the_others(text, key):
    document = JsoncDocument(text)

    document.remove((key,))

    assert document.get(()) == {k: v for k, v in {"a": 1, "b": 2, "c": 3}.items() if k != key}


def test_what_is_added_follows_the_layout_of_the_file():
    added = contents()["Cursor: server"].added_to('{\r\n\t"a": 1 // mine\r\n}\r\n')

    assert added.startswith('{\r\n\t"a": 1, // mine\r\n\t"mcpServers": {\r\n\t\t"lorelog": {\r\n')
    assert "\n" not in added.replace("\r\n", "")


def test_a_handler_that_was_put_in_our_group_stays_when_ours_goes():
    content = contents()[CLAUDE]
    settings = json.loads(content.added_to(None))
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "other-tool"})

    left = content.removed_from(json.dumps(settings), {})

    assert json.loads(left) == {"hooks": {"Stop": [json.loads(THEIR_GROUP)]}}


def test_a_hook_that_the_person_split_by_tool_and_a_cache_variable_survive_another_run():
    hooks, server = contents()[CLAUDE], contents()["Cursor: server"]
    settings, servers = json.loads(hooks.added_to(None)), json.loads(server.added_to(None))
    (group,) = settings["hooks"]["PostToolUse"]
    settings["hooks"]["PostToolUse"] = [group | {"matcher": tool} for tool in ("Bash", "Edit")]
    servers["mcpServers"]["lorelog"]["env"]["XDG_CACHE_HOME"] = "/data"

    assert json.loads(hooks.added_to(json.dumps(settings))) == settings
    assert json.loads(server.added_to(json.dumps(servers))) == servers


def test_a_command_that_only_mentions_our_hook_is_not_ours():
    commands = ["lorelog-hook cursor && notify", "echo lorelog-hook", "it's", ""]
    there_and_back(
        CURSOR, json.dumps({"hooks": {"sessionEnd": [{"command": c} for c in commands]}})
    )


def test_doubles_of_ours_and_ours_on_other_events_are_taken_out():
    content = contents()[CURSOR]
    settings = json.loads(tidy := content.added_to(None))
    settings["hooks"]["stop"] = settings["hooks"]["sessionEnd"] = (
        settings["hooks"]["sessionEnd"] * 2
    )

    assert json.loads(content.added_to(json.dumps(settings))) == json.loads(tidy)


def test_cursor_keeps_its_version_while_it_has_hooks():
    content = contents()[CURSOR]
    settings = json.loads(content.added_to(None))
    settings["hooks"]["stop"] = [{"command": "other-tool"}]

    left = json.loads(content.removed_from(json.dumps(settings), {}))

    assert left == {"version": 1, "hooks": {"stop": [{"command": "other-tool"}]}}


@pytest.mark.parametrize(
    "text",
    ["{", "[]", "{,}", '{"a": 1} /* open', '{"hooks": null}', '{"hooks": {"AfterTool": {}}}'],
)
def test_json_of_the_wrong_shape_is_refused(text):
    with pytest.raises(ValueError):
        contents()[GEMINI].added_to(text)


@pytest.mark.parametrize(
    "original",
    [
        None,
        "",
        'model = "m" # mine',
        '\ufeffmodel = "m"\r\n\r\n',
        "[mcp_servers]\n",
        '[mcp_servers.other]\ncommand = "x"\n\n# about the next\n[tui]\nlimit = nan\n# the end\n',
        'mcp_servers.other.command = "x"\n',
        'mcp_servers = {other = {command = "x"}}\n',
        "mcp_servers = {}\n",
        'note = """\n[mcp_servers.lorelog]\n"""\n',
        "note = '''\none\ntwo''' # mine\n",
    ],
)
def test_toml_comes_back_byte_for_byte(original):
    settings = tomllib.loads(there_and_back(CODEX, original).removeprefix("\ufeff"))

    assert settings["mcp_servers"]["lorelog"]["args"] == ["mcp", "--agent", "codex"]


def test_comments_and_tables_after_ours_stay_when_it_goes():
    content = contents()[CODEX]
    ours = '\n[mcp_servers.lorelog.tools.recall]\napproval_mode = "approve"\n'
    theirs = "\n# about the next\n[tui]\nlist = [\n  1,\n]\n"

    assert (
        content.removed_from(content.added_to("a = 1\n") + ours + theirs, {}) == "a = 1\n" + theirs
    )


def test_what_the_person_added_to_our_server_survives_a_move():
    text = (
        contents()[CODEX]
        .added_to(None)
        .replace("env = {", 'tool_timeout_sec = 9\nenv = {A = "b", ')
    )

    server = tomllib.loads(contents("/new", "/moved")[CODEX].added_to(text))["mcp_servers"][
        "lorelog"
    ]

    assert (server["command"], server["tool_timeout_sec"]) == ("/new/lorelog", 9)
    assert (server["env"]["A"], server["env"]["LORELOG_HOME"]) == ("b", "/moved")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CODEX, '[mcp_servers.lorelog]\nurl = "http://127.0.0.1:1/mcp"\n'),
        ("Cursor: server", '{"mcpServers": {"lorelog": {"url": "http://127.0.0.1:1/mcp"}}}'),
        (CODEX, '[mcp_servers.lorelog]\ncommand = "wrapper"\nargs = ["mcp", "--agent", "codex"]\n'),
    ],
)
def test_a_server_of_our_name_that_the_person_wrote_is_kept_and_named(name, text):
    content = contents()[name]

    assert content.added_to(text) == content.removed_from(text, {}) == text
    assert "setup did not write" in content.hindrances(text)[0]


def test_comments_are_named_only_where_the_agent_cannot_read_them():
    assert "comments" in contents()[CLAUDE].hindrances("// mine\n{}")[0]
    assert contents()[CLAUDE].hindrances('{"a": "// mine"}') == []
    assert contents()[GEMINI].hindrances("// mine\n{}") == []
