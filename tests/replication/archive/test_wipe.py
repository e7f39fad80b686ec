from contextlib import closing

import pytest

from lorelog.workspace.requests import Wipe
from tests.builders import files_holding, texts
from tests.workspaces import Office


@pytest.fixture
def office(homes):
    with closing(Office(homes, "a")) as office:
        office.add_member(*office.people)
        yield office


@pytest.mark.parametrize("scope", ["workspace", "team"])
@pytest.mark.parametrize("change", [{"tags": ["ops"]}, {"pinned": True}, {"text": "a wombat!"}])
def test_no_edit_sends_a_wiped_entry_back(office, scope, change):
    (a,) = office.people
    entry = a.remember("a wombat", scope=scope)
    office.sync()
    office.ask(a, Wipe())

    a.edit(entry.id, **change)
    office.sync()

    assert (texts(office.memory), files_holding(office.memory.home, "wombat")) == ([], [])
    assert (office.memory.verify(), office.memory.status().wanted) == ([], 0)


def test_a_wipe_empties_an_archive_that_the_workspace_has_to_itself(office, archives):
    server, scopes = office.memory, ("workspace", "team", "me")
    for scope in scopes:
        server.remember("a wombat", scope=scope)
    archives.of(server, include_me=True).flush()

    office.ask(office.people[0], Wipe())
    server.remember("a numbat", scope="workspace")
    archives.of(server).tend()

    assert [scope for scope in scopes if b"wombat" in archives.bodies(server, scope)] == []
    assert b"numbat" in archives.bodies(server, "workspace")


def test_members_put_no_wiped_entry_back_and_keep_the_teams_backup(office, archives, storage):
    (a,), server = office.people, office.memory
    entry = server.remember("a wombat", scope="workspace")
    a.remember("a numbat", scope="team")
    archives.flush(server, a, server, a)

    office.ask(a, Wipe())
    a.edit(entry.id, tags=["before hearing"])
    archives.flush(server, a)
    a.edit(entry.id, tags=["after hearing"])
    archives.flush(a, server, a)
    storage.requests.clear()
    archives.flush(server, a)

    assert storage.requests.keys() == {"list"}
    assert b"wombat" not in archives.bodies(a, "workspace")
    assert b"numbat" in archives.bodies(a)
    assert (texts(server), texts(a)) == ([], ["a numbat", "a wombat"])
