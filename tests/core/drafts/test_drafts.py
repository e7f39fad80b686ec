import pytest

from lorelog import NotAllowedError, NotFoundError, SecretError, limits
from lorelog.drafts.draft import Evidence, Refusal, Source
from lorelog.drafts.likeness import mark_of
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, sync, texts
from tests.hooks import Agent
from tests.tokens import github_token


def waiting(memory):
    return [draft.text for draft in memory.drafts.pending()]


def test_a_proposal_is_neither_recalled_nor_synced_until_it_is_approved(homes):
    a, a2 = homes.team("a", "a2")
    draft = a.propose("Use pnpm", tags=["js"], repo="host.example/o/r", agent="plugin")
    assert (a.recall("pnpm"), a.list(), sync(a, a2).moved) == ([], [], 0)

    entry = a.drafts.approve(draft.id[:6]).entry

    assert (entry.tags, entry.repo, entry.agent) == (["js"], "host.example/o/r", "plugin")
    sync(a, a2)
    assert (texts(a2), waiting(a)) == (["Use pnpm"], [])


def test_only_the_person_makes_a_suggestion_the_teams(memory):
    one, other = memory.propose("Use pnpm", scope="team"), memory.propose("Use uv")

    assert memory.drafts.approve(one.id).entry.scope == "me"
    assert memory.drafts.approve(other.id, team=True).entry.scope == "team"


def test_a_secret_is_refused_in_a_proposal_and_at_approval_and_masked_in_evidence(memory):
    token = github_token()
    with pytest.raises(SecretError):
        memory.propose(f"The token is {token}")
    draft = memory.propose("The token is in the vault", evidence=f"put {token} in the vault")

    with pytest.raises(SecretError):
        memory.drafts.approve(draft.id, text=token)

    assert (waiting(memory), memory.list()) == (["The token is in the vault"], [])
    assert files_holding(memory.home, token) == []


def test_a_suggestion_waits_once_and_not_at_all_if_it_is_known(memory):
    memory.remember("Use uv", scope="team")

    assert memory.propose("Use uv", repo="host.example/o/r") is None
    assert memory.propose("Use pnpm") == memory.propose("use  pnpm.")
    assert waiting(memory) == ["Use pnpm"]


def test_a_dismissed_suggestion_leaves_no_text_and_returns_only_if_the_user_asks(memory):
    memory.drafts.dismiss(memory.propose("Prefers wombats", evidence="I like wombats").id)
    assert files_holding(memory.home, "wombats") == []

    assert memory.propose("prefers wombats.") is None
    assert memory.drafts.suggest("Prefers wombats", Source.PROMPT) is not None


def test_a_forget_takes_the_drafts_that_quote_the_entry_and_the_mark_of_a_dismissal(memory):
    text = "The wombat cluster restarts at noon"
    memory.drafts.dismiss(memory.propose(text).id)
    entry = memory.remember(text)
    memory.propose("Avoid deploys at noon", evidence=f"Since {text.lower()}, wait")

    memory.forget(entry.id)

    assert waiting(memory) == []
    assert files_holding(memory.home, "wombat") == files_holding(memory.home, mark_of(text)) == []


def test_nothing_is_drawn_twice_from_the_same_grounds(memory):
    draft = memory.drafts.suggest("Run make first", Source.LESSON, grounds=["e1", "e2"])
    memory.forget(memory.drafts.approve(draft.id).entry.id)

    assert memory.drafts.suggest("Run make before", Source.LESSON, grounds=["e2", "e3"]) is None


def test_forgetting_a_session_takes_the_drafts_that_quote_it(memory):
    Agent(memory.home, "s1").hears("I like wombats")
    memory.drafts.suggest("Likes them", Source.LESSON, evidence=[Evidence("I like wombats", "s1")])

    memory.sessions.forget("s1")

    assert (waiting(memory), files_holding(memory.home, "wombats")) == ([], [])


def test_a_quotation_from_a_prompt_never_goes_to_the_team(memory):
    def approved(text, team):
        draft = memory.drafts.suggest(text, Source.EXTRACTION, evidence=[Evidence("I said so")])
        return memory.drafts.approve(draft.id, team=team).entry.metadata

    assert approved("Use uv", team=False) == {"evidence": "I said so"}
    assert approved("Use pnpm", team=True) == {}


def test_nor_does_it_when_the_entry_is_shared_later(memory):
    quoted = [Evidence("I like uv, and not my manager")]
    draft = memory.drafts.suggest("Use uv", Source.EXTRACTION, evidence=quoted, session="s1")

    assert memory.share(memory.drafts.approve(draft.id).entry.id)[0].metadata == {}


def test_a_namespace_sees_no_captured_session(homes):
    with pytest.raises(NotAllowedError, match="in no namespace"):
        homes.open("a", namespace="app").sessions.latest()


def test_a_namespace_sees_only_its_own_drafts(homes):
    whole, confined = homes.open("a"), homes.open("a", namespace="app")
    outside = whole.propose("Use uv")
    inside = confined.propose("Use uv")

    assert confined.drafts.pending() == [inside]
    with pytest.raises(NotFoundError):
        confined.drafts.approve(outside.id)
    assert whole.drafts.approve(inside.id).entry.namespace == "app"


def test_there_is_a_limit_to_how_many_drafts_wait(memory, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DRAFTS", 2)
    memory.propose("one"), memory.propose("two")

    with pytest.raises(NotAllowedError, match="2 drafts wait already"):
        memory.propose("three")


def test_with_the_setting_every_write_of_an_agent_waits(memory):
    kept, doomed = memory.remember("port 5433"), memory.remember("Use npm")
    replica_of(memory).settings.set("agent_drafts", "on")

    memory.delegate.remember("Use pnpm", agent="codex")
    memory.delegate.edit(kept.id, "port 6543")
    memory.delegate.forget(doomed.id)
    assert texts(memory) == ["Use npm", "port 5433"]

    assert len(list(memory.drafts.approve_each(memory.drafts.pending()))) == 3
    assert texts(memory) == ["Use pnpm", "port 6543"]


@pytest.mark.parametrize(
    ("saved", "session", "is_settled"),
    [
        ("The staging database listens on port 5433.", "s1", True),
        ("The staging database listens on port 5433.", None, True),
        ("The staging database listens on port 5433.", "s2", False),
        ("The staging database listens on port 6543.", "s1", False),
        ("The staging database isn't on port 5433.", "s1", False),
        ("The production database is on port 5433.", "s1", False),
        ("The database in production is on port 5433.", "s1", False),
        ("The user likes short commits", "s1", False),
    ],
)
def test_an_agents_save_settles_the_card_that_it_restates(memory, saved, session, is_settled):
    memory.drafts.suggest("our staging database is on port 5433", Source.PROMPT, session="s1")

    memory.delegate.remember(saved, session=session)

    assert (waiting(memory) == []) is is_settled


def test_a_save_settles_only_the_card_that_it_is_nearest_to(memory):
    for name in ("billing", "search"):
        Agent(memory.home).hears(f"Remember this: the {name} service deploys on Tuesdays")

    memory.delegate.remember("The billing service deploys on Tuesdays", session="s1")

    assert waiting(memory) == ["the search service deploys on Tuesdays"]


@pytest.mark.parametrize(
    ("asked", "saved"),
    [
        ("always run go test ./... before pushing", "Run go test ./... before pushing"),
        ("I like short commit messages", "The user prefers short commit messages"),
    ],
)
def test_an_ordinary_rewording_settles_a_card(memory, asked, saved):
    memory.drafts.suggest(asked, Source.PROMPT)

    memory.delegate.remember(saved)

    assert waiting(memory) == []


def test_a_save_of_one_part_or_in_another_repository_settles_no_card(memory):
    long = "The nightly export job writes its files to the cold bucket"
    memory.drafts.suggest(f"- {long}\n- refunds wait", Source.PROMPT, session="s1")
    memory.drafts.suggest("CI is slow", Source.PROMPT, session="s1", repo="alpha")

    memory.delegate.remember(long, session="s1")
    memory.delegate.remember("CI is slow", repo="beta")

    assert len(waiting(memory)) == 2


def test_asking_again_gives_a_draft_the_newer_details(memory):
    replica_of(memory).settings.set("agent_drafts", "on")
    first = memory.delegate.remember("The office is closed")

    again = memory.delegate.remember("The office is closed", pinned=True, expires_at="2d")

    entry = memory.drafts.approve(first.id).entry
    assert (again.id, entry.pinned, bool(entry.expires_at)) == (first.id, True, True)


def test_an_agents_repeat_drops_its_own_earlier_details_and_not_a_plugins(memory):
    replica_of(memory).settings.set("agent_drafts", "on")
    memory.propose("The office is closed", pinned=True)
    memory.delegate.remember("The lift is closed", pinned=True)

    again = [memory.delegate.remember(f"The {what} is closed") for what in ("office", "lift")]

    assert [draft.details["pinned"] for draft in again] == [True, False]


def test_a_request_is_stale_once_its_entry_is_said_again_until_it_is_made_again(memory):
    entry = memory.remember("fact", created_at="2999-01-01")
    replica_of(memory).settings.set("agent_drafts", "on")
    memory.delegate.forget(entry.id)
    memory.remember("fact")

    memory.delegate.forget(entry.id)

    assert [draft.is_stale for draft in memory.drafts.pending()] == [True, False]


def test_a_forget_erases_the_turn_that_asked_for_an_edit_and_not_that_of_its_approval(memory):
    entry, agent = memory.remember("I see a doctor"), Agent(memory.home)
    replica_of(memory).settings.set("agent_drafts", "on")
    agent.hears("Update that, it is for my pangolin allergy")
    request = memory.delegate.edit(entry.id, "I see a specialist", session="s1").request
    agent.hears("Now refactor the narwhal parser")
    memory.drafts.approve(request.id)

    memory.forget(entry.id)

    assert files_holding(memory.home, "pangolin") == [] != files_holding(memory.home, "narwhal")


def test_a_forget_spares_a_draft_whose_number_only_starts_the_same(memory):
    wrong = memory.remember("The staging database is on port 543")
    memory.propose("The staging database is on port 5433")

    memory.forget(wrong.id)

    assert waiting(memory) == ["The staging database is on port 5433"]


@pytest.mark.parametrize("copy", ['Run \\"make ocelot\\" before', 'Run "make ocelot"\nbefore'])
def test_a_forget_erases_a_copy_that_is_escaped_or_wrapped(memory, copy):
    entry = memory.remember('Run "make ocelot" before every release build')
    Agent(memory.home).says(f"It says: {copy} every release build")

    memory.forget(entry.id)

    assert files_holding(memory.home, "ocelot") == []


def test_a_save_into_a_namespace_settles_no_card(homes):
    whole = homes.open("a")
    Agent(whole.home).hears("Remember this: staging is on port 5433")

    homes.open("a", namespace="app").delegate.remember("staging is on port 5433")

    assert waiting(whole) == ["staging is on port 5433"]


def test_a_forget_takes_a_draft_that_quotes_the_entry_in_its_metadata(memory):
    entry = memory.remember("The wombat cluster restarts at noon")
    memory.propose("Avoid deploys at noon", metadata={"why": [{"said": entry.text}]})

    memory.forget(entry.id)

    assert files_holding(memory.home, "wombat") == []


def test_a_suggestion_that_has_expired_is_not_taken_for_remembered(homes):
    now = [10**15]
    memory = homes.open("a", clock=lambda: now[0])
    draft = memory.propose("The office is shut today", expires_at="1d")
    now[0] += 2 * 86_400 * 10**6

    with pytest.raises(NotAllowedError, match="expired"):
        memory.drafts.approve(draft.id)


def test_requests_to_forget_are_checked_again_when_approved_together(memory):
    entries = memory.remember_many({"text": text} for text in ("one", "two", "changed", "kept"))
    replica_of(memory).settings.set("agent_drafts", "on")
    requests = [memory.delegate.forget(entry.id).request for entry in entries]
    memory.edit(entries[2].id, "changed since")
    memory.drafts.dismiss(requests[3].id)

    *approved, refused = memory.drafts.approve_each(requests)

    assert (approved, type(refused)) == (requests[:2], Refusal)
    assert texts(memory) == ["changed since", "kept"]
    assert [draft.id for draft in memory.drafts.pending()] == [requests[2].id]


def test_a_better_wording_never_carries_out_a_request_to_forget(memory):
    entry = memory.remember("Use pnpm")
    draft = memory.drafts.request("forget", bytes.fromhex(entry.id), None, {}, Source.AGENT)

    (refusal,) = memory.drafts.approve_each([draft], text="Use pnpm 9")

    assert ("takes no text" in refusal.reason, texts(memory)) == (True, ["Use pnpm"])


@pytest.mark.parametrize(("own", "other"), [("ann", "bob"), ("ann", None), (None, "bob")])
def test_a_forget_leaves_the_drafts_of_other_namespaces(homes, own, other):
    memory, text = homes.open("a"), "The staging database is reset every Friday night"
    memory.propose(text, namespace=own)
    kept = memory.propose(text, namespace=other)
    memory.drafts.dismiss(memory.propose(text, namespace="cy").id)

    memory.forget(memory.remember(text, namespace=own).id)

    left = [d.id for one in (own, other) for d in homes.open("a", namespace=one).drafts.pending()]
    assert left == [kept.id]
    assert memory.propose(text, namespace="cy") is None
