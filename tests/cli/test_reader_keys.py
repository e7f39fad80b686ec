"""Reader keys, through the commands, the MCP server and hooks."""

import os

import pytest

from lorelog.base import paths
from lorelog_replication import Archive, create_reader_key
from tests.cli.test_mcp import connected
from tests.hooks import run_hook
from tests.program import Computer, eventually
from tests.repositories import git, needs_git

FACT = "We deploy on Tuesdays"


@pytest.fixture
def key(homes, tmp_path):
    memory = homes.open("m")
    memory.remember(FACT, scope="team")
    with Archive.open(memory, tmp_path / "storage") as archive:
        archive.add()
    return create_reader_key(memory, "ci").key


@needs_git
def test_a_key_is_made_used_through_git_and_revoked_beside_a_members_home(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    member = Computer(tmp_path, "laptop")
    member.run("remember", FACT, "--team")
    member.run("remember", "my own diary")
    member.run("archive", "add", f"git+file://{tmp_path}/remote.git")
    reader = Computer(
        tmp_path, "laptop", reader_key=member.run("reader-key", "create", "ci")["key"]
    )

    assert reader.texts() == [FACT]
    assert "can only read" in reader.refusal("remember", "a new fact")
    assert "can only read" in reader.refusal("leave", "--erase", "--yes")
    assert [(one["name"], one["reader"]) for one in member.run("members")][1:] == [("ci", True)]

    reader.variables["HOME"] = str(tmp_path)
    assert {"archive", "store"} <= {
        check["subject"] for check in reader.run("doctor")["checks"] if check["state"] == "ok"
    }

    member.run("reader-key", "revoke", "ci")

    assert "revoked" in reader.refusal("doctor")
    assert "revoked" in reader.refusal("sync")
    assert "revoked" in reader.attempt("list").stderr
    assert member.run("reader-key", "list") == []
    assert member.texts() == [FACT, "my own diary"]


async def test_an_agent_recalls_over_mcp_and_is_told_why_it_cannot_write(key, tmp_path):
    async with connected(Computer(tmp_path, "container", reader_key=key)) as tools:
        assert FACT in await tools.call("recall", query="deploy")
        refusal = await tools.call("remember", text="a new fact", scope="team", fails=True)
        assert "can only read" in refusal


def test_the_first_hook_in_an_empty_home_fetches_the_memory(key, tmp_path):
    home, event = tmp_path / "container", {"hook_event_name": "SessionStart", "session_id": "s"}
    variables = {"READER_KEY": key, "AUTOSTART": "off", "EMBEDDER": "keyword"}

    def start():
        return run_hook(
            home, "claude-code", event, **{f"LORELOG_{k}": v for k, v in variables.items()}
        )

    eventually(lambda: FACT in start())  # A busy computer may not have fetched in time.
    assert "read-only" in start()


def test_the_service_that_hooks_start_ends_once_they_have_stopped(key, tmp_path):
    reader = Computer(tmp_path, "container", reader_key=key)
    used = tmp_path / reader.run("status")["home"] / paths.READER_USE
    used.touch()

    with reader.start_quickly("serve", "--while-used") as service:
        try:
            eventually(lambda: reader.run("status")["serving"])
            os.utime(used, (0, 0))
            service.communicate(timeout=60)
        finally:
            service.kill()

    assert service.returncode == 0


def test_a_readers_service_opens_no_port_and_answers_commands(key, tmp_path):
    reader = Computer(tmp_path, "container", reader_key=key)

    with reader.serving() as address:
        assert address is None
        assert reader.texts() == [FACT]
        assert reader.run("status")["serving"]
        reader.run("verify")
        assert "can only read" in reader.refusal("remember", "a new fact")
