"""The facts that bear on a prompt, a task or a failure."""

import pytest

from lorelog.entries.filters import Filter
from lorelog.memory.internals import search_of
from lorelog.search.prompts import queries_in
from tests.core.search.stores import FACTS, remember_all
from tests.vectors import Cheap

MIGRATIONS = "Database migrations must be reversible"
BUSY = "If pytest fails with 'address already in use', stop the old server"
TRACEBACK = "\n".join(f'  File "/app/m{n}.py", line {n}, in run\n    step({n})' for n in range(40))
CHATTER = "The marketing page has a long history of redesigns and arguments. " * 40


def given(memory, text, *, by_meaning=True):
    hits = search_of(memory).bearing_on(text, Filter(retired=False), 4, by_meaning=by_meaning)
    return [hit.entry.text for hit in hits]


@pytest.fixture
def memory(opened, default_model):
    memory = opened(embedder=default_model)
    remember_all(memory, [MIGRATIONS, BUSY, *FACTS])
    memory.update_views()
    return memory


@pytest.mark.parametrize("by_meaning", [True, False])
def test_a_prompt_gets_the_fact_that_bears_on_it_and_most_get_nothing(memory, by_meaning):
    wanted = "write a database migration for the orders table"
    for prompt, facts in {
        wanted: [MIGRATIONS],
        f"{CHATTER}\nAnyway, please {wanted}.": [MIGRATIONS],
        f"pytest\n{TRACEBACK}\nOSError: [Errno 98] Address already in use\n{TRACEBACK}": [BUSY],
        f"pytest\n{TRACEBACK}\nZeroDivisionError: division by zero": [],
        f"test_missing PASSED\n{TRACEBACK}\nError: address already in use\n1 failed": [BUSY],
        "yes, go on": [],
        "thanks, that's all for now": [],
        "rename the variable foo to bar": [],
        "": [],
    }.items():
        assert given(memory, prompt, by_meaning=by_meaning)[:1] == facts


def test_a_replaced_fact_gives_its_successor(memory):
    [old] = (hit.entry for hit in memory.recall(MIGRATIONS, limit=1))
    new = memory.remember("Schema changes only ever go forward", replaces=[old.id])
    assert given(memory, "write a database migration for the orders table") == [new.text]


def test_a_prompt_waits_for_no_backlog_and_never_reaches_a_remote_embedder(opened):
    local, remote = Cheap(), Cheap("remote")
    remote.remote = True
    remember_all(opened(embedder="keyword"), FACTS, scope="team")

    for model in (local, remote):
        assert given(opened(embedder=model), "which port is the staging database on?") == [FACTS[2]]

    assert (local.seen, remote.seen) == (["which port is the staging database on?"], [])


@pytest.mark.parametrize(
    "text", ["x" * 10**6, "error\n" * 10**5, "部署" * 10**5, "a \ud800 b"], ids=len
)
def test_any_text_gives_a_few_short_queries(text):
    queries = queries_in(text)
    assert 1 <= len(queries) <= 3
    assert all(len(query.encode()) <= 1200 for query in queries)
