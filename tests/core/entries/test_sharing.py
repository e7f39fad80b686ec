import pytest

from lorelog import NotAllowedError
from tests.builders import files_holding, sync, sync_all, texts


def test_a_shared_entry_shows_once_and_reaches_the_team(homes):
    a, a2, b = homes.team("a", "a2", "b")
    personal = a.remember("Use pnpm", tags=["js"], created_at="2025-01-01")

    (shared,) = a.share(personal.id)
    sync_all(a, a2, b)

    assert a.list() == a2.list() == b.list() == [shared]
    assert (shared.scope, shared.tags, shared.created_at) == ("team", ["js"], personal.created_at)
    assert a2.get(personal.id) == shared
    assert a.share(personal.id, shared.id) == [shared, shared]
    assert files_holding(b.home, bytes.fromhex(personal.id)) == []


@pytest.mark.parametrize("who", ["owner by the old id", "owner by the new id", "teammate"])
def test_either_id_forgets_both(homes, who):
    a, b = homes.team("a", "b")
    personal = a.remember("The mascot is a quokka")
    (shared,) = a.share(personal.id)
    sync(a, b)

    (b if who == "teammate" else a).forget(personal.id if "old" in who else shared.id)
    sync(a, b)

    assert files_holding(homes.folder, "quokka") == []


def test_forgetting_on_one_device_while_sharing_on_another_forgets_both(homes):
    a, a2 = homes.team("a", "a2")
    personal = a.remember("The mascot is a quokka")
    sync(a, a2)

    a.share(personal.id)
    a2.forget(personal.id)
    sync(a, a2)

    assert files_holding(homes.folder, "quokka") == []


def test_with_team_off_nothing_is_written_for_the_team_but_it_still_arrives(homes):
    a, b = homes.team("a", "b")
    theirs = b.remember("from b", scope="team")
    mine = a.remember("mine")
    a.replica.settings.set("team", "off")
    sync(a, b)

    for write in (
        lambda: a.remember("x", scope="team"),
        lambda: a.share(mine.id),
        lambda: a.edit(theirs.id, "changed"),
    ):
        with pytest.raises(NotAllowedError, match="team on"):
            write()
    assert texts(a) == ["from b", "mine"]


def test_a_never_share_repository_keeps_its_entries_personal(memory):
    memory.replica.settings.set("never_share", ["git@host.org:client/app.git"])
    entry = memory.remember("client fact", repo="host.org/client/app")

    with pytest.raises(NotAllowedError, match="never-share"):
        memory.share(entry.id)
    with pytest.raises(NotAllowedError, match="never-share"):
        memory.remember("x", scope="team", repo="https://host.org/client/app")
    assert memory.remember("x", scope="team", repo="host.org/ours/app").scope == "team"
