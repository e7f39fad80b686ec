from tests.program import Computer


def computer_with_drafts(tmp_path, *texts):
    person = Computer(tmp_path, "a1", agent_drafts="on")
    agent = Computer(tmp_path, "a1", agent_drafts="on")
    agent.variables["CODEX_THREAD_ID"] = "s1"
    return person, [agent.run("remember", text, "--team")["requested"] for text in texts]


def test_an_agents_write_shows_as_a_card_until_it_is_decided(tmp_path):
    person, (kept, dropped) = computer_with_drafts(tmp_path, "Use pnpm", "Use \x1b[2Jnpm")
    cards = person.say("drafts")
    assert "codex suggests, for the team\n    Use pnpm" in cards
    assert ("\x1b" in cards, person.texts()) == (False, [])

    assert "for the team" in person.say("approve", kept[:8], "--team", "--text", "Use pnpm 9")
    person.say("dismiss", dropped)

    assert (person.texts("--team"), person.run("drafts")) == (["Use pnpm 9"], [])


def test_approving_every_draft_takes_a_confirmation(tmp_path):
    person, _ = computer_with_drafts(tmp_path, "Use pnpm", "Use uv")

    assert "approve 2 drafts for the team" in person.refusal("approve", "--all", "--team")
    person.say("approve", "--all", "--yes")

    assert person.texts("--me") == ["Use pnpm", "Use uv"]


def test_a_draft_that_is_refused_is_named_and_holds_up_no_other(tmp_path):
    person, agent = Computer(tmp_path, "a1"), Computer(tmp_path, "a1", agent_drafts="on")
    agent.variables["CODEX_THREAD_ID"] = "s1"
    id = person.run("remember", "port 1")["id"]
    _, stale = (agent.run("edit", id, text)["requested"] for text in ("port 2", "port 3"))
    agent.run("remember", "Use uv")

    assert f"draft {stale[:12]}: the entry has changed" in person.refusal(
        "approve", "--all", "--yes"
    )
    assert person.texts() == ["Use uv", "port 2"]


def test_approving_a_forget_says_what_became_of_the_archives_copy(tmp_path):
    person, agent = Computer(tmp_path, "a1"), Computer(tmp_path, "a1", agent_drafts="on")
    agent.variables["CODEX_THREAD_ID"] = "s1"
    id = person.run("remember", "port 1", "--team")["id"]
    person.say("archive", "add", str(tmp_path / "archive"), "--yes")

    said = person.start("approve", agent.run("forget", id)["requested"]).communicate()[1]

    assert "gone from the archive" in said
