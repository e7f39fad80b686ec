from tests.hooks import Agent


def test_evaluating_leaves_a_draft_with_its_evidence_once(a):
    assert a.run("sessions", "evaluate") == []
    for session in ("s1", "s2"):
        agent = Agent(a.home, session)
        agent.send("PostToolUseFailure", tool_name="Bash", tool_input={"command": "npm test"})
        agent.calls("Bash", {"command": "pnpm test"})

    card = a.say("sessions", "evaluate")

    assert "a lesson from your sessions" in card
    assert "> npm test (failed), then pnpm test (worked)" in card
    assert a.say("sessions", "evaluate") == "No new lesson was found.\n"
    assert a.texts() == []
    a.say("approve", card.split()[0])
    assert a.texts() == ["`npm test` fails; use `pnpm test`."]
