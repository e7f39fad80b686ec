from tests.builders import files_holding

FACT = "The staging cluster is rebuilt on every second Sunday"


def test_a_forget_erases_its_text_from_a_request_about_another_entry(homes):
    memory = homes.open("a", namespace="app")
    doomed, other = memory.remember(FACT), memory.remember("Another entry")
    memory.settings.set("agent_drafts", True)
    assert memory.delegate.edit(other.id, f"{FACT} now", agent="codex").request

    memory.forget(doomed.id)

    assert files_holding(memory.home, "second Sunday") == []
