import os
import signal

import pytest

from tests.program import Computer
from tests.repositories import needs_git, repository
from tests.tokens import github_token


def by_itself(done):
    """With PYTHONPROFILEIMPORTTIME, a command that ran by itself shows that it imported click."""
    return "click.core" in done.stderr


def timed(computer, *arguments, **variables):
    watched = Computer(computer.home.parent, computer.home.name)
    watched.cwd = computer.cwd
    watched.variables = computer.variables | {"PYTHONPROFILEIMPORTTIME": "1"} | variables
    return watched.attempt(*arguments)


@pytest.fixture
def a(tmp_path_factory):
    return Computer(tmp_path_factory.mktemp("e"), "a1")  # A socket's path must be short.


def test_the_service_gives_the_same_answers_from_the_callers_folder_and_shell(a):
    project = repository(a.cwd / "project", origin="https://host.example/o/r")
    (project / "AGENTS.md").write_text("# Ports\n\nThe wombat port is 5433.\n")
    a.say("remember", "elsewhere, a wombat", "--repo", "host.example/o/other")
    commands = [("recall", "wombat port"), ("list", "--json"), ("remember", github_token())]
    commands.append(("activity", "--json"))
    with a.serving():
        a.cwd = project
        done = timed(a, "remember", "caf\u00e9 wombat", CODEX_THREAD_ID="s1")
        assert (by_itself(done), "in host.example/o/r" in done.stdout) == (False, True)
        assert not any(by_itself(timed(a, *command)) for command in commands)
        served = [vars(a.attempt(*command)) for command in commands]

    assert served == [vars(a.attempt(*command)) for command in commands]
    assert [(e["text"], e["agent"], e["session"]) for e in a.run("list")] == [
        ("caf\u00e9 wombat", "codex", "s1")
    ]
    assert not (a.home / "service.socket").exists()


@needs_git
def test_a_command_runs_by_itself_whenever_the_service_could_differ(a):
    with a.serving():
        refused = timed(a, "remember", "fact", "--team", LORELOG_TEAM="off")
        misused = timed(a, "list", "--limit", "none")

        assert (by_itself(refused), refused.returncode) == (True, 1)
        assert (by_itself(misused), misused.returncode) == (True, 2)
        assert by_itself(timed(a, "list", PATH=str(a.cwd)))  # Only one of the two has git.
        assert a.run("remember", "-", input="piped")["text"] == "piped"


@pytest.mark.parametrize("blow", [signal.SIGSTOP, signal.SIGKILL])
def test_a_suspended_or_killed_service_holds_up_no_command(a, blow):
    with a.start("serve", "--json") as service:
        try:
            service.stdout.readline()
            os.kill(service.pid, blow)

            a.say("remember", "fact")

            assert a.texts() == ["fact"]
        finally:
            service.kill()
