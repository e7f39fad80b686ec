import pytest

from lorelog.memory.internals import replica_of
from lorelog_replication.outside.engine import Engine
from tests.hooks import Agent
from tests.replication.outside.services import settle
from tests.repositories import needs_git, remember_in, repository, set_url


@needs_git
@pytest.mark.usefixtures("relayer")
def test_memwal_gets_nothing_of_a_never_share_repository_by_any_name(
    homes, relayer, clock, tmp_path
):
    memory = homes.open("a", clock=clock)
    shop = repository(tmp_path / "shop", origin="git@ssh.github.com:acme/shop")
    replica_of(memory).settings.set("never_share", ["github.com/acme/shop"])
    Agent(memory.home, "s1", cwd=shop).hears("hello")
    memory.tend()
    remember_in(memory, shop, "Before")
    set_url(shop, "https://github.com/acme/store")
    remember_in(memory, shop, "After")
    memory.remember("From its session", session="s1")
    memory.remember("Unrelated")

    with Engine(memory) as engine:
        engine.turn_on(personal=True, history=True)
        settle(engine.mirror, clock)
        assert "never-share" in engine.recall("plans", repo="github.com/acme/store").notice
        assert "never-share" in engine.recall("plans", project=shop).notice

    assert relayer.texts() == ["Unrelated"]
