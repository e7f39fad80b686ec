"""The demo's steps. Each line that it prints is something that it has just checked."""

import os
import secrets
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from lorelog import EmbedderError, load_embedder
from lorelog_cli.demo.device import DemoDevice, DemoError

TEAM_FACT = "We deploy to production on Tuesdays, after the quokka checklist is signed off."
RARE_WORD = "quokka"
OLD_FACT = "The staging database listens on port 5433."
NEW_FACT = "The staging database has moved to port 6543."
OTHER_FACT = "Use pnpm, never npm, in the web app."
PROMPT = "Connect to the staging database"
PERSONAL_FACT = "I like my code reviews blunt."
PARAPHRASE = "which day do releases go live?"
KEYWORDS = "when do we deploy?"
PATIENCE_SECONDS = 60

Say = Callable[[str], None]


def tell(say: Say) -> None:
    embedder = _embedder(say)
    with tempfile.TemporaryDirectory(prefix="lorelog-demo-") as folder, ExitStack() as running:
        devices = [DemoDevice(Path(folder), name, embedder) for name in "ABC"]
        for device in devices:
            running.callback(device.stop)
        _Story(say, *devices).play(by_meaning=embedder != "keyword")
    say("\nEvery check passed. The three homes are deleted.")


def _embedder(say: Say) -> str:
    if os.environ.get("LORELOG_EMBEDDER") == "keyword":
        say("LORELOG_EMBEDDER is `keyword`, so recall is by keyword only.")
        return "keyword"
    try:
        load_embedder("local", download=True)
    except EmbedderError as error:
        say(f"Recall is by keyword only: {error}.")
        return "keyword"
    return "local"


class _Story:
    def __init__(self, say: Say, a: DemoDevice, b: DemoDevice, c: DemoDevice) -> None:
        self._say = say
        self._all = self._a, self._b, self._c = a, b, c

    def play(self, *, by_meaning: bool) -> None:
        self._form_a_team()
        id, old_id = self._share_facts(by_meaning)
        self._tell_an_agent()
        self._replace(old_id)
        self._keep_a_personal_fact()
        self._refuse_a_secret()
        self._forget(id)

    def _form_a_team(self) -> None:
        self._say("1. Three teammates, each with a home and a service of their own")
        for device in self._all:
            self._note(f"{device.name} serves on {device.start()}")
        for joiner in (self._b, self._c):
            joiner.run("join", self._a.run("invite")["code"])
        self._expect(
            "B and C joined with invites from A, and each lists 3 members",
            lambda: all(len(device.run("members")) == 3 for device in self._all),
        )

    def _share_facts(self, by_meaning: bool) -> tuple[str, str]:
        """Returns the ids of the fact that will be forgotten, and of the one to be replaced."""
        self._say("\n2. A team fact travels")
        id: str = self._a.run("remember", TEAM_FACT, "--team")["id"]
        old_id: str = self._c.run("remember", OLD_FACT, "--team")["id"]
        self._c.run("remember", OTHER_FACT, "--team")
        self._note(f'A remembers "{TEAM_FACT}", and C two other facts')
        self._expect(
            "all three devices hold all three facts",
            lambda: all(len(device.texts()) == 3 for device in self._all),
        )
        question = PARAPHRASE if by_meaning else KEYWORDS
        hits = self._b.run("recall", question)
        self._expect(f'B asks "{question}"', lambda: bool(hits) and hits[0]["id"] == id, wait=False)
        self._note(
            f'and gets "{hits[0]["text"]}" by {hits[0]["author"]}, score {hits[0]["score"]:.2f}'
        )
        return id, old_id

    def _tell_an_agent(self) -> None:
        self._say("\n3. A fact reaches an agent that did not ask for it")
        self._note(f'B types "{PROMPT}", and the demo calls the hook as Claude Code would')
        self._expect_given(OLD_FACT, "the agent gets C's fact with the prompt")

    def _replace(self, old_id: str) -> None:
        self._say("\n4. An outdated fact is replaced")
        self._a.run("remember", NEW_FACT, "--team", "--replaces", old_id)
        self._note(f'A remembers "{NEW_FACT}" in place of that fact')
        self._expect(
            "the old fact is retired on all three devices",
            lambda: all(device.run("show", old_id)["retired"] for device in self._all),
        )
        self._expect_given(NEW_FACT, "for the same prompt, B's agent now gets only the new fact")

    def _keep_a_personal_fact(self) -> None:
        self._say("\n5. A personal fact stays home")
        self._a.run("remember", PERSONAL_FACT)
        self._a.run("sync")
        self._note(f'A remembers "{PERSONAL_FACT}" and syncs')
        self._expect_on_disk(PERSONAL_FACT, [self._a], "a byte search finds it in A's home only")

    def _refuse_a_secret(self) -> None:
        self._say("\n6. A secret is refused")
        token = "ghp" + "_" + secrets.token_hex(18)
        done = self._b.attempt("remember", f"The release bot's token is {token}", "--team")
        self._expect("B tries to remember a GitHub token", lambda: done.returncode == 1, wait=False)
        self._note(done.stderr.strip())
        self._expect_on_disk(token, [], "the token is in no home")

    def _forget(self, id: str) -> None:
        self._say("\n7. A forget reaches a device that was offline")
        self._c.stop()
        self._b.run("forget", id, "--yes")
        self._note("C goes offline, and B forgets the team fact")
        self._expect_on_disk(RARE_WORD, [self._c], f'"{RARE_WORD}" is now in C\'s home only')
        self._expect(
            "B's status says that C has not confirmed the forget",
            lambda: (
                [p["author"] for p in self._b.run("status")["peers"] if p["unapplied_forgets"]]
                == ["C"]
            ),
        )
        self._c.start()
        self._expect_on_disk(
            RARE_WORD, [], f'C comes back, and "{RARE_WORD}" is in no file of any home'
        )
        self._expect(
            "the other facts are still there, and `verify` passes on all three",
            lambda: all(
                {NEW_FACT, OTHER_FACT} <= set(d.texts()) and d.run("verify")["ok"]
                for d in self._all
            ),
        )

    def _expect_given(self, fact: str, what: str) -> None:
        """A hook gives nothing rather than keep its agent waiting, so this may take a few tries."""
        lines: list[str] = []

        def is_given_alone() -> bool:
            lines[:] = self._b.given_for(PROMPT)
            return len(lines) == 1 and fact in lines[0]

        self._expect(what, is_given_alone)
        self._note(lines[0])

    def _expect_on_disk(self, text: str, holders: list[DemoDevice], what: str) -> None:
        self._expect(what, lambda: [d for d in self._all if d.has_on_disk(text)] == holders)

    def _expect(self, what: str, is_so: Callable[[], bool], *, wait: bool = True) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS * wait
        while not is_so():
            if time.monotonic() > deadline:
                raise DemoError(f"this did not go as it should: {what}")
            time.sleep(0.05)
        self._say(f"   ok  {what}")

    def _note(self, what: str) -> None:
        self._say(f"       {what}")
