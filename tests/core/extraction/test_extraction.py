from concurrent.futures import ThreadPoolExecutor

import pytest

from lorelog import StoreError, limits
from lorelog.base.times import now_us
from lorelog.memory.internals import replica_of
from lorelog.sessions.waiting import WaitingTable
from tests.builders import files_holding, sync, texts
from tests.hooks import Agent, Keyboard
from tests.repositories import needs_git, repository
from tests.tokens import github_token


def drafted(memory):
    return [draft.text for draft in memory.drafts.pending()]


@pytest.fixture
def keyboard(memory, tmp_path):
    return Keyboard(memory.home, tmp_path)


def test_nothing_is_extracted_by_default_nor_later_from_earlier_prompts(memory, keyboard):
    keyboard.types("I prefer tabs over spaces")
    replica_of(memory).settings.set("extract", "auto")

    assert (drafted(memory), texts(memory)) == ([], [])


def test_review_makes_a_draft_that_quotes_the_turn_and_stays_dismissed(memory, keyboard):
    replica_of(memory).settings.set("extract", "review")
    keyboard.types("fix the build, and btw i prefer pnpm over npm")

    (draft,) = memory.drafts.pending()
    assert (draft.text, draft.source) == ("I prefer pnpm over npm", "extraction")
    assert [(one.quote, one.session) for one in draft.evidence] == [
        ("i prefer pnpm over npm", "s1")
    ]
    assert texts(memory) == []

    memory.drafts.dismiss(draft.id)
    keyboard.types("I prefer pnpm over npm.")
    assert drafted(memory) == []


def test_auto_saves_only_what_the_host_proves_was_typed(memory, keyboard):
    replica_of(memory).settings.set("extract", "auto")
    keyboard.types("I prefer pnpm over npm")
    keyboard.submits("I prefer scripts over clicking", promptSource="sdk")
    Agent(memory.home, "s2").hears("I prefer tea over coffee")
    Agent(memory.home, "s3", host="codex").hears("I prefer tabs over spaces")

    (hit,) = memory.recall("pnpm")

    assert (hit.entry.scope, hit.entry.metadata) == ("me", {"evidence": "I prefer pnpm over npm"})
    assert texts(memory) == ["I prefer pnpm over npm"]
    assert len(drafted(memory)) == 3


def test_a_prompt_typed_under_review_is_not_saved_by_a_later_auto(memory, keyboard):
    replica_of(memory).settings.set("extract", "review")
    keyboard.types("I prefer pnpm over npm")
    replica_of(memory).settings.set("extract", "auto")

    assert (drafted(memory), texts(memory)) == (["I prefer pnpm over npm"], [])


@needs_git
def test_preferences_are_global_and_a_repositorys_rules_are_its_own(memory, tmp_path):
    replica_of(memory).settings.set("extract", "auto")
    shop = repository(tmp_path / "shop", origin="https://example.com/acme/shop.git")
    Keyboard(memory.home, tmp_path, cwd=shop).types("I prefer tabs. Never use lodash in this repo.")
    memory.tend()

    assert {entry.text: entry.repo for entry in memory.list()} == {
        "I prefer tabs": None,
        "Never use lodash in this repo": "example.com/acme/shop",
    }


@pytest.mark.parametrize("mode", ["off", "review", "auto"])
def test_a_request_makes_one_card_in_every_mode_even_with_turns_off(memory, mode):
    replica_of(memory).settings.set("extract", mode)
    replica_of(memory).settings.set("turns", "off")
    agent = Agent(memory.home)
    agent.hears("Look into the zeppelin module")
    agent.hears("Remember this: I prefer tabs. Now fix the zeppelin.")

    assert [(d.text, d.source) for d in memory.drafts.pending()] == [("I prefer tabs.", "prompt")]
    assert files_holding(memory.home, "zeppelin") == []


def test_an_agents_save_settles_the_card_and_is_not_extracted_again(memory, keyboard):
    replica_of(memory).settings.set("extract", "auto")
    keyboard.types("I prefer pnpm over npm. Remember this: staging is on port 5433")

    memory.delegate.remember("The user prefers pnpm over npm", session="s1")
    memory.delegate.remember("Staging listens on port 5433", session="s1")

    assert drafted(memory) == []
    assert texts(memory) == ["Staging listens on port 5433", "The user prefers pnpm over npm"]


def test_a_recalled_sentence_that_comes_back_in_a_prompt_is_no_new_memory(homes, tmp_path):
    a, b = homes.team("a", "b")
    replica_of(a).settings.set("extract", "auto")
    b.remember("Some notes. I prefer tabs over spaces. More later.", scope="team")
    sync(a, b)
    Keyboard(a.home, tmp_path).types("i prefer tabs over spaces")

    assert (drafted(a), len(texts(a))) == ([], 1)


def test_a_sentence_that_only_another_repository_knows_becomes_a_draft(memory, keyboard):
    replica_of(memory).settings.set("extract", "auto")
    memory.remember("I prefer tabs over spaces", repo="example.com/acme/shop")
    keyboard.types("I prefer tabs over spaces")

    assert (drafted(memory), len(texts(memory))) == (["I prefer tabs over spaces"], 1)


def test_a_secret_is_in_no_card_and_no_file(memory, keyboard):
    replica_of(memory).settings.set("extract", "auto")
    token = github_token()
    keyboard.types(f"I always use {token} for pushes. I prefer tabs. Remember this: use {token}")

    assert files_holding(memory.home, token) == []
    assert (drafted(memory), texts(memory)) == ([], ["I prefer tabs"])


@needs_git
def test_nothing_is_heard_in_a_never_capture_repository(memory, tmp_path):
    shop = repository(tmp_path / "shop", origin="https://example.com/acme/shop.git")
    replica_of(memory).settings.set("extract", "review")
    replica_of(memory).settings.set("no_capture", "example.com/acme/shop")
    Agent(memory.home, cwd=shop).hears("I prefer tabs. Remember this: the zeppelin is late")

    assert files_holding(memory.home, "zeppelin") == []
    assert drafted(memory) == []


def test_forgetting_an_extracted_fact_erases_the_turn_that_it_came_from(memory, keyboard):
    replica_of(memory).settings.set("extract", "auto")
    keyboard.types("Fix the zeppelin. I prefer pnpm over npm.")
    keyboard.types("Now the submarine")
    memory.tend()

    memory.forget(memory.list()[0].id)

    assert files_holding(memory.home, "zeppelin") == files_holding(memory.home, "pnpm") == []
    assert files_holding(memory.home, "submarine")


def test_a_forget_reaches_prompts_that_still_wait(memory, keyboard):
    replica_of(memory).settings.set("extract", "review")
    copied = memory.remember("The submarine is yellow")
    Agent(memory.home, "s2").hears("Remember this: the submarine is yellow")
    keyboard.types("I prefer zeppelins over planes")
    saved = memory.remember("Likes airships", session="s1")

    memory.forget(copied.id, saved.id)

    assert files_holding(memory.home, "zeppelin") == files_holding(memory.home, "submarine") == []
    assert drafted(memory) == []


@pytest.mark.parametrize("is_extracted", [False, True])
def test_forgetting_a_session_erases_what_was_heard_in_it(memory, keyboard, is_extracted):
    replica_of(memory).settings.set("extract", "review")
    keyboard.types("I prefer zeppelins over planes. Remember this: zeppelins are slow")
    if is_extracted:
        memory.tend()

    memory.sessions.forget("s1")

    assert files_holding(memory.home, "zeppelin") == []


def test_prompts_wait_while_the_list_of_drafts_is_full(memory, keyboard, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DRAFTS", 1)
    keyboard.types("Remember this: one runner")
    keyboard.types("Remember this: no cache")

    assert list(memory.recall("anything")) == []
    (first,) = memory.drafts.pending()
    memory.drafts.approve(first.id)
    assert drafted(memory) == ["no cache"]


def test_several_openers_at_once_save_each_fact_once_and_in_no_namespace(homes, memory, keyboard):
    replica_of(memory).settings.set("extract", "auto")
    for number in range(10):
        keyboard.types(f"I prefer tool{number} over the rest")
    others = [homes.open("a", namespace=f"app{number}") for number in range(4)]

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda other: other.recall("tool"), others))

    assert drafted(memory) == []
    assert [entry.namespace for entry in memory.list(all_namespaces=True)] == [None] * 10


def test_a_longer_word_or_an_expired_entry_does_not_make_a_fact_known(homes):
    now = [now_us()]
    memory = homes.open("a", clock=lambda: now[0])
    replica_of(memory).settings.set("extract", "review")
    memory.remember("I prefer Java")
    memory.remember("I prefer Golang")
    memory.remember("I prefer tea over coffee", expires_at="1d")
    now[0] += 2 * 86_400 * 10**6

    Agent(memory.home).hears("I prefer Java. I prefer Go. I prefer tea over coffee.")

    assert drafted(memory) == ["I prefer Go", "I prefer tea over coffee"]


def test_the_memory_file_shows_a_fact_only_once_it_is_committed(memory, keyboard, monkeypatch):
    def fail(*_):
        raise StoreError("the disk is full")

    replica_of(memory).settings.set("extract", "auto")
    memory.file.update()
    keyboard.types("I prefer tabs over spaces")
    with monkeypatch.context() as failing:
        failing.setattr(WaitingTable, "discard", fail)
        memory.tend()
    assert "tabs" not in memory.file.path.read_text()

    memory.tend()

    assert memory.file.path.read_text().count("tabs") == 1
