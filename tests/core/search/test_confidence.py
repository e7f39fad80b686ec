"""How sure each hit is, and what is left out, with the default model."""

from dataclasses import replace

import pytest

from lorelog.search import ranking
from tests.core.search.stores import FACTS, remember_all, texts

RUSSIAN = ["Логи хранятся 30 дней", "Платежи проходят через Stripe", "Тесты запускает pytest"]


@pytest.fixture
def usual_model(default_model):
    return default_model


def test_an_answer_is_sure_and_the_rest_is_weak(opened):
    memory = opened()
    remember_all(memory, FACTS)

    best, *rest = memory.recall("which port does the staging database use?")

    assert (best.entry.text, best.is_weak) == (FACTS[2], False)
    assert 0.8 < best.confidence <= 1
    assert all(hit.is_weak for hit in rest)


def test_a_fact_about_another_name_is_a_weak_match(opened):
    memory = opened()
    memory.remember("The search team owns the Bedrock adapter")

    assert [hit.is_weak for hit in memory.recall("who owns the Groq adapter?")] == [True]
    assert [hit.is_weak for hit in memory.recall("who owns the Bedrock adapter?")] == [False]


def test_a_shared_language_is_no_match(opened):
    memory = opened()
    remember_all(memory, RUSSIAN)
    assert texts(memory, "рецепт борща") == []


def test_a_question_finds_its_answer_in_another_language(opened):
    memory = opened()
    remember_all(memory, [*RUSSIAN, *FACTS[:4]])
    assert texts(memory, "how long are logs kept?")[0] == RUSSIAN[0]
    assert texts(memory, "预发布数据库监听哪个端口")[0] == FACTS[2]


def test_a_current_fact_is_surer_than_the_one_that_it_outdates(opened):
    memory = opened()
    memory.remember("The on-call team is Payments")
    memory.remember("The on-call team is now Platform")

    newer, older = memory.recall("which team is on call")

    assert older.confidence < 0.5 < newer.confidence


def test_a_day_with_a_capital_is_not_another_name(opened):
    memory = opened()
    memory.remember(FACTS[0])
    assert [hit.is_weak for hit in memory.recall("can we deploy on Friday?")] == [False]


def test_entries_that_differ_in_several_numbers_do_not_outdate_one_another(opened):
    memory = opened(embedder="keyword")
    for number in range(12):
        memory.remember(f"Service {number} listens on port {7000 + number}")
    assert not any(hit.possibly_outdated_by for hit in memory.recall("which port has service 3"))


def test_a_million_entries_do_not_hide_an_answer_that_three_thousand_show(opened, monkeypatch):
    memory, gather = opened(), ranking.gather
    remember_all(memory, FACTS)

    def found_among(entries):
        monkeypatch.setattr(ranking, "gather", lambda *a: replace(gather(*a), entries=entries))
        return memory.recall("which day is the release?")

    assert found_among(3_000)[0].entry.text == FACTS[0]
    assert found_among(1_000_000) == found_among(3_000)
