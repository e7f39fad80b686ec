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

    assert "approve 2 drafts" in person.refusal("approve", "--all")
    person.say("approve", "--all", "--yes")

    assert person.texts("--me") == ["Use pnpm", "Use uv"]
