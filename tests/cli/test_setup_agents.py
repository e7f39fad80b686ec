"""Setting up every agent that setup knows, in this process."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from lorelog.base.home import Home
from lorelog_cli.setup.agents import known_agents
from lorelog_cli.setup.diagnosis import diagnose
from lorelog_cli.setup.editing import Editor, EditOutcome
from lorelog_cli.setup.installation import Installation
from lorelog_cli.setup.jsonc import JsoncDocument
from lorelog_cli.setup.procedure import Procedure
from tests.hooks import HOOK

COMMENTED = '// mine\n{\n  "theme": "dark", /* } */\n  "mcp": { },\n}\n'
SERVERS = {
    "Copilot CLI": (".copilot/mcp-config.json", "mcpServers"),
    "VS Code": (".config/Code/User/mcp.json", "servers"),
    "OpenCode": (".config/opencode/opencode.jsonc", "mcp"),
    "Claude Desktop": (".config/Claude/claude_desktop_config.json", "mcpServers"),
    "Windsurf": (".codeium/windsurf/mcp_config.json", "mcpServers"),
    "Cline": (".cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    "Zed": (".config/zed/settings.json", "context_servers"),
}
NODE = shutil.which("node")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the paths are those of Linux")


class User:
    def __init__(self, folder, home):
        self.folder = folder
        self.installation = Installation(HOOK.parent, Home(home))

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def set_up(self):
        procedure = Procedure(self.installation, dry_run=False)
        outcome = procedure.set_up(model=False, script_for=str)
        assert outcome.failures == []
        return outcome

    def undo(self):
        assert Procedure(self.installation, dry_run=False).undo().failures == []

    def unwell(self, title):
        checks = diagnose(self.installation, str).checks
        return [check for check in checks if check.subject == title and check.state != "ok"]


@pytest.fixture
def user(tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("PATH", str(tmp_path / "no programs"))
    for name in ("XDG_CONFIG_HOME", "CLINE_DATA_DIR", "SHELL"):
        monkeypatch.delenv(name, raising=False)
    return User(tmp_path / "user", tmp_path / 'it\'s a "home"')


@pytest.mark.parametrize("title", SERVERS)
def test_only_the_installed_agent_is_set_up_and_undo_is_exact(user, title):
    path, key = SERVERS[title]
    user.write(path, COMMENTED)
    before = user.files()

    first, second = user.set_up(), user.set_up()

    assert {change.owner for change in first.changes} == {title, "Lorelog"}
    assert second.changes == []
    server = JsoncDocument((user.folder / path).read_text()).get((key, "lorelog"))
    words = server["command"] if title == "OpenCode" else [server["command"], *server["args"]]
    assert words == [str(user.installation.program), "mcp", "--agent", *first.agents]
    assert "LORELOG_HOME" in server["environment" if title == "OpenCode" else "env"]
    user.undo()
    assert user.files() == before


def test_copilots_command_line_and_vs_code_share_one_file_of_hooks(user):
    user.write(".copilot/config.json", "{}")
    user.write(".config/Code/User/settings.json", "{}")
    before = user.files()

    outcome = user.set_up()

    hooks = json.loads((user.folder / ".copilot/hooks/lorelog.json").read_text())["hooks"]
    assert outcome.agents == ["copilot"]
    assert all([one["type"] for one in handlers] == ["command"] for handlers in hooks.values())
    user.undo()
    assert user.files() == before


def test_doctor_awaits_no_event_from_an_agent_without_hooks(user):
    user.write(".config/zed/settings.json", "{}")
    assert [check.state for check in user.unwell("Zed")] == ["fault"]

    user.set_up()

    assert user.unwell("Zed") == []


@pytest.mark.parametrize(
    ("title", "event", "advice"),
    [("Claude Code", "PreToolUse", "`lorelog setup`"), ("Codex", "PostToolUse", "/hooks")],
)
def test_doctor_names_the_hooks_that_an_older_set_up_lacks(user, title, event, advice):
    (agent,) = [one for one in known_agents(user.installation) if one.title == title]
    target = agent.targets[-1]
    user.write(target.path, f'{{"hooks": {{"{event}": [ ]}}}}')
    before = user.files()
    user.installation.home.folder.mkdir()
    fewer = {name: time for name, time in target.content.timeouts.items() if name != event}
    older = replace(target, content=replace(target.content, timeouts=fewer))
    Editor(user.installation.home, EditOutcome(dry_run=False)).add(older)

    check = user.unwell(title)[-1]
    steps = user.set_up().steps

    assert check.finding.endswith(f"lacks the hooks for {event}") and advice in check.remedy
    assert any("/hooks" in step for step in steps) == (title == "Codex")
    assert "fault" not in [check.state for check in user.unwell(title)]
    user.undo()
    assert user.files() == before


# It calls the plug-in as OpenCode does, and prints what the model would be given.
OPENCODE = """
const { Lorelog } = await import(process.argv[1])
const client = { session: { get: async () => ({ data: {} }) } }
const hooks = await Lorelog({ client, directory: process.cwd() })
const parts = [{ id: "p1", type: "text", text: "Hello" }], system = [], result = { output: "x" }
await hooks["chat.message"]({ sessionID: "s1" }, { message: { id: "m1" }, parts })
await hooks["experimental.chat.system.transform"]({ sessionID: "s1" }, { system })
const call = { tool: "bash", sessionID: "s1", callID: "c1", args: { command: "make" } }
await hooks["tool.execute.after"](call, result)
console.log(JSON.stringify([system, parts.length, result.output]))
"""


@pytest.mark.skipif(not NODE, reason="needs Node.js")
def test_opencodes_plug_in_reaches_the_hook_and_does_nothing_once_that_is_gone(user, memory):
    memory.remember("We deploy on Tuesdays")
    user.write(".config/opencode/plugins/package.json", '{"type": "module"}')

    def given_with(scripts):
        user.installation = Installation(scripts, Home(memory.home))
        (agent,) = [one for one in known_agents(user.installation) if one.name == "opencode"]
        (plug_in := agent.targets[-1]).write(plug_in.content.added_to(None))
        command = [NODE, "--input-type=module", "-e", OPENCODE, plug_in.path]
        done = subprocess.run(command, cwd=user.folder, capture_output=True, check=True, timeout=60)
        return json.loads(done.stdout)

    (block,), *_ = given_with(HOOK.parent)

    assert "Tuesdays" in block
    (session,) = memory.sessions.latest()
    assert (session.agent, session.prompts, session.tool_calls) == ("opencode", 1, 1)
    assert given_with(user.folder / "gone") == [[], 1, "x"]
