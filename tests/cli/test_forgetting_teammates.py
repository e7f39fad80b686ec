"""`lorelog forget` and `approve`, on entries that other people wrote."""

import os
import pty

import pytest

from tests.builders import sync, texts


@pytest.fixture
def member(homes):
    """b's home, with eleven entries by the admin a."""
    admin, member = homes.team("a", "b")
    admin.remember_many({"text": f"fact {n}", "scope": "team", "tags": "x"} for n in range(11))
    sync(admin, member)
    return member


def test_one_entry_is_shown_and_needs_a_yes_though_ones_own_does_not(b, member):
    theirs, own = member.list()[0], member.remember("mine", scope="team")

    asked = b.attempt("forget", theirs.id, own.id)

    assert (asked.returncode, "fact 10" in asked.stdout, len(member.list())) == (1, True, 12)
    assert "erase 1 entry for good, written by a" in asked.stderr
    assert b.run("forget", own.id)["ids"] == [own.id]
    assert b.run("forget", theirs.id, "--yes")["ids"] == [theirs.id]


@pytest.mark.parametrize("command", ["forget", "approve"])
@pytest.mark.parametrize("answer", ["n", "y"])
def test_at_a_terminal_the_entry_is_shown_and_the_answer_decides(b, member, command, answer):
    entry = member.list()[0]
    id = entry.id if command == "forget" else member.delegate.forget(entry.id).request.id
    screen, terminal = pty.openpty()
    os.write(screen, f"{answer}\n".encode())

    with b.start(command, id, "--json", stdin=terminal, stderr=terminal) as process:
        process.communicate(timeout=120)

    assert b"fact 10" in os.read(screen, 4096)
    assert (entry in member.list()) == (answer == "n")
    os.close(screen)
    os.close(terminal)


def test_a_teammates_copy_behind_ones_own_entry_is_shown_too(b, member):
    own = member.remember("fact 3", scope="team", tags="mine")

    for named in ([own.id], ["--tag", "mine"]):
        asked = b.attempt("forget", *named)
        assert (asked.returncode, "team · a ·" in asked.stdout) == (1, True)
        assert "written by a" in asked.stderr
    assert "fact 3" in texts(member)


@pytest.mark.parametrize("yes", [[], ["--yes"]])
def test_many_are_refused_in_the_same_words_by_ids_and_by_filter(b, member, yes):
    by_ids = b.refusal("forget", *(entry.id for entry in member.list()), *yes)

    assert "only an admin" in by_ids and "--yes" not in by_ids
    assert b.refusal("forget", "--tag", "x", *yes) == by_ids
    assert len(member.list()) == 11


def test_approving_all_of_an_agents_requests_shows_them_and_obeys_the_limit(b, member):
    for entry in member.list():
        member.delegate.forget(entry.id, agent="codex")

    assert "fact 7" in b.attempt("approve", "--all").stderr
    assert "only an admin" in b.refusal("approve", "--all", "--yes")
    assert len(member.list()) == 11
