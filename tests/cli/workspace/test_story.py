"""A workspace's life, in real processes: a (its admin), b on two computers, and outsider c."""

import pytest

from tests.builders import files_holding
from tests.program import Computer, eventually
from tests.tokens import github_token
from tests.workspaces import Bot, hosting, session_with_a_lesson, turn


@pytest.fixture
def computers(tmp_path):
    return [Computer(tmp_path, name) for name in ("w1", "a1", "b1", "b2", "c1")]


def test_a_workspace_from_its_invite_to_its_wipe(computers):
    w, a, b, b2, c = computers

    def holders(text):
        return {one.home.name for one in computers if files_holding(one.home, text)}

    def sync(*some):
        for one in some:
            one.run("sync")

    # Joining. a keeps a service, and the others sync when they choose.
    with a.serving():
        for joiner, kind in ((w, "--workspace"), (b, "--teammate"), (c, "--teammate")):
            joiner.run("join", a.run("invite", kind)["code"])
        b.run("remember", "My mascot is a quokka")
        with b.serving():
            b2.run("join", b.run("invite", "--device")["code"], "--yes")
        with hosting(w) as ready:
            eventually(lambda: a.attempt("workspace", "add", "b").returncode == 0)
            assert "not a member" in c.refusal("login")
            a.run("login")
            assert b.run("login", "--upload", "full")["upload"] == "full"
            assert b2.run("login")["upload"] == "off"
            assert "only an admin" in b.refusal("workspace", "token", "create", "bot")
            issued = a.run("workspace", "token", "create", "team bot")
            bot = Bot(ready["url"], issued["token"])
            own = Bot(
                ready["url"], b.run("workspace", "token", "create", "own", "--personal")["token"]
            )

            # Team entries go up, and personal ones do not.
            b.run("remember", "We deploy on Tuesdays", "--team")
            sync(b)
            assert "Tuesdays" in bot.call("recall", query="deploy")
            assert holders("quokka") == {"b1", "b2"}

            # Rooms.
            first = turn(1, f"Nice zeppelin. Staging runs on port 5433. Try {github_token()}")
            bot.tells("ops", first, turn(2, "The cache TTL is 30 seconds."))
            sync(b)
            bot.tells("ops", turn(3, "staging moved to port 6543"))
            own.tells("dm", turn(1, "I prefer wombat themes."), direct=True)
            sync(b, b2, c)
            facts = {e["text"]: e["id"] for e in b2.run("list", "--team")}
            assert facts.keys() == {
                "We deploy on Tuesdays",
                "Staging moved to port 6543",
                "The cache TTL is 30 seconds",
            }
            assert c.texts() == ["We deploy on Tuesdays"] and "c1" not in holders("taging")
            assert (
                holders("zeppelin") == holders(github_token()) == holders(issued["token"]) == set()
            )
            assert holders("wombat") == {"w1"}

            # Uploads, and the drafts that come of them.
            a.run("sessions", "upload", "metadata")
            for one, program in ((a, "ruff"), (b, "pytest"), (b, "mypy"), (b2, "tox")):
                session_with_a_lesson(one.home, program, program)
            sync(a, b, b2)
            assert len(w.run("sessions", "list")) == 3
            for private in ("private prompt", "private reply", "private output", "ruff t", "tox t"):
                assert "w1" not in holders(private)
            assert a.run("drafts") == []
            drafts = {"mypy" in draft["text"]: draft["id"] for draft in b2.run("drafts")}
            b2.run("approve", drafts[False])
            b2.run("approve", drafts[True], "--team")
            sync(b2)
            assert "mypy" in bot.call("recall", query="mypy")
            (lesson,) = (e for e in b.run("workspace", "lessons") if "pytest" in e["text"])
            assert "pytest" in own.call("recall", query="pytest", room="dm")
            assert "pytest" not in own.call("list", room="ops") + bot.call("list", room="dm")
            bot.call("get", id=lesson["id"], room="dm", fails=True)

            # A forget.
            b2.run("forget", facts["Staging moved to port 6543"], "--yes")
            sync(b2, b, a)
            bot.tells("ops", first)
            assert holders("taging") == set()

            # Leaving, and deleting the account.
            b.run("workspace", "remove", "--yes")
            assert own.get("/metrics").status_code == 401
            assert "w1" not in holders("wombat") | holders("pytest")
            assert "mypy" in bot.call("list") and "Tuesdays" in bot.call("list")
            a.run("workspace", "remove", "b", "--delete-account", "--yes")
            assert "w1" not in holders("mypy")

            # A wipe, and revoking.
            a.run("workspace", "wipe", "--yes")
            sync(a, c)
            assert holders("cache TTL") == {"a1", "b1", "b2"}
            assert holders("Tuesdays") == {"a1", "b1", "b2", "c1"}
            assert (bot.call("list"), w.run("sessions", "list")) == ("No entry matches.", [])
            a.run("workspace", "token", "revoke", issued["id"])
            assert bot.post("ops").status_code == 401
