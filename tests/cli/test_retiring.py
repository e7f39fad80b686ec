"""retire, unretire, confirm, activity and tidy, as people and agents' shells run them."""

import os
import pty

from tests.builders import texts
from tests.repositories import git, needs_git, repository


def test_a_fact_is_replaced_brought_back_retired_by_filter_and_forgotten(homes, a):
    old = homes.open("a").remember("We deploy on Tuesdays", scope="team", tags=["ops"])
    assert "--team" in a.refusal("remember", "Releases are daily", "--replaces", old.id[:8])

    new = a.run("remember", "Releases are daily", "--team", "--replaces", old.id[:8])

    assert [hit["id"] for hit in a.run("recall", "deploy")] == [new["id"]]
    assert f"replaced by {new['id'][:12]}: Releases are daily" in a.say("list", "--retired")
    assert a.run("unretire", old.id)[0]["retired"] is False
    assert "add --yes" in a.refusal("retire", "--tag", "ops")
    assert len(a.run("retire", "--tag", "ops", "--reason", "No more releases", "--yes")) == 2
    a.run("forget", new["id"])
    assert "forgotten by a" in a.refusal("show", new["id"])
    latest = a.run("activity")[0]
    assert (latest["action"], latest["id"], latest["text"]) == ("forgot", new["id"], None)
    assert "reason: No more releases" in a.say("activity", "--since", "1h")


def test_an_agents_shell_disputes_and_asks_for_a_pin_and_a_person_confirms(homes, a):
    memory = homes.open("a")
    old = memory.remember("Use npm", scope="team", pinned=True)
    a.variables["CODEX_THREAD_ID"] = "s1"

    said = a.say("remember", "Use pnpm", "--team", "--pin", "--replaces", old.id)

    assert "shows as disputed" in said and "The pin waits" in said
    assert "an agent" in a.refusal("confirm", old.id)
    del a.variables["CODEX_THREAD_ID"]
    assert f"retires {old.id[:12]}" in a.say("confirm", memory.list()[0].id)
    assert texts(memory) == texts(memory, pinned=True) == ["Use pnpm"]


@needs_git
def test_a_running_service_names_related_entries_and_marks_missing_files(a, tmp_path):
    a.cwd = repository(tmp_path / "shop", origin="https://example.org/acme/shop")
    (a.cwd / "prices.py").write_text("VAT = 19\n")
    git(a.cwd, "add", "-A")
    git(a.cwd, "commit", "-m", "Add prices")

    with a.serving():
        old = a.run("remember", "The VAT rate is 19 percent", "--path", "./prices.py")
        assert a.texts("--path", "prices.py") == [old["text"]]
        git(a.cwd, "mv", "prices.py", "tax.py")
        said = a.say("remember", "The VAT rate is 21 percent")

    assert old["id"][:12] in said and "Missing here: prices.py, renamed to tax.py" in said


def test_tidy_gives_commands_and_at_a_terminal_does_only_what_is_answered(homes, a):
    memory = homes.open("a")
    facts = ["Sessions expire after {} minutes", "The pool has {} connections", "Keep {} backups"]
    memory.remember_many({"text": fact.format(n)} for n in (5, 9) for fact in facts)
    found = a.run("tidy")
    assert [one["kind"] for one in found] == ["contradiction"] * 3 and len(memory.list()) == 6

    ours, theirs = pty.openpty()
    with a.start("tidy", stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.write(ours, b"r\nk\n\n")
        assert process.wait(timeout=60) == 0
    os.close(ours)
    os.close(theirs)

    states = [memory.get(one["ids"][0]) for one in found]
    assert [(e.retired, e.confirmed) for e in states] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    a.say(*found[2]["command"].split()[1:])
    assert a.say("tidy") == "Nothing to tidy.\n"
