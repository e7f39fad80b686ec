from lorelog.agents import briefing
from lorelog.memory.internals import store_of


def test_every_reader_shows_duplicates_once_as_the_newest_that_has_not_expired(memory):
    memory.remember("Deploy on Tuesdays", tags=["old"])
    newest = memory.remember("Deploy on Tuesdays", tags=["new"])
    memory.remember("Deploy on Tuesdays", tags=["expired"], expires_at="2001-01-01")

    (listed,), (hit,) = memory.list(), memory.recall("deploy")
    block = briefing.choose(str(memory.home), None, store_of(memory).clock(), "codex", None)

    assert (listed.id, listed.tags) == (newest.id, ["old", "new"])
    assert hit.entry == listed
    assert ([fact.id for fact in block.facts], block.left_out) == ([newest.id], 0)


def test_going_back_to_an_earlier_text_leaves_a_duplicate_that_never_had_it(memory):
    first, repeat = (memory.remember("Deploy on Mondays") for _ in range(2))
    memory.edit(first.id, "Deploy on Tuesdays")
    other = memory.remember("Deploy on Tuesdays")

    memory.edit(first.id, "Deploy on Mondays")

    now = [memory.get(entry.id).text for entry in (first, repeat, other)]
    assert now == ["Deploy on Mondays", "Deploy on Mondays", "Deploy on Tuesdays"]
