from contextlib import closing

import pytest

from lorelog import ArchiveError, NotAllowedError, limits
from lorelog.workspace.requests import SetRole
from lorelog_replication.storages import open_storage
from lorelog_replication.storages.cid import cid_of
from tests.archives import Archives, digests
from tests.builders import files_holding, sync, texts
from tests.storages import KINDS, empty_storage
from tests.workspaces import Office, person_of


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "git-http"])
def test_three_devices_that_never_meet_join_converge_forget_and_restore(kind, homes, request):
    with closing(Archives(homes, open_storage(empty_storage(kind, request)))) as archives:
        a, b, c = team = archives.team("a", "b", "c")
        entries = [one.remember(f"fact {n}", scope="team") for n, one in enumerate(team)]
        archives.flush(a, b, c, a, b)
        b.edit(entries[0].id, "fact 3")
        c.forget(entries[1].id)
        archives.flush(b, c, a, b)

        assert texts(a) == texts(b) == texts(c) == ["fact 2", "fact 3"]
        assert digests(a)["team"] == digests(b)["team"] == digests(c)["team"]
        assert b"fact 1" not in archives.bodies(a)
        assert archives.of(a).verify().problems == []
        assert archives.restored("x", b.network.recovery_key()).list() == b.list()


def test_no_object_shows_a_text_tag_repository_or_name_and_each_is_named_by_its_cid(
    homes, archives, storage
):
    a = homes.open("a")
    a.network.rename(person="quokka", device="quokka-laptop")
    a.remember("wombat " * 20, scope="team", tags=["numbat"], repo="host.example/o/bilby")
    a.remember("a personal wombat")
    archives.of(a, include_me=True).snapshot()
    archives.of(a).invite()

    objects = [path for path in storage.root.rglob("*") if path.is_file()]
    for word in ("wombat", "numbat", "bilby", "quokka"):
        assert files_holding(storage.root, word) == []
    assert all(path.name.endswith(cid_of(path.read_bytes())) for path in objects)
    assert len(objects) == 12  # three blobs, six heads, a snapshot, its pointer, an offer


def test_personal_entries_go_in_only_with_consent_and_no_teammate_can_read_them(archives):
    a, a2, b = archives.team("a", "a2", "b")
    a.remember("a personal wombat")
    archives.flush(a, b)
    assert archives.blobs(a, "me") == []

    archives.of(a, include_me=True)
    archives.flush(a, a2, b)

    assert texts(a2) == ["a personal wombat"]
    assert (texts(b), archives.bodies(b, "me", of=a)) == ([], b"")


def test_a_device_without_that_consent_adds_no_text_but_its_forgets_get_through(archives):
    a, a2 = archives.team("a", "a2")
    doomed, _ = a.remember("wombat"), a.remember("numbat")
    archives.of(a, include_me=True)
    archives.flush(a, a2)

    a2.remember("bilby")
    a2.forget(doomed.id)
    archives.flush(a2, a)

    assert texts(a) == ["numbat"]
    assert [word in archives.bodies(a, "me") for word in (b"wombat", b"numbat", b"bilby")] == [
        False,
        True,
        False,
    ]


def test_a_removed_device_reads_no_later_blob_and_a_later_joiner_all(homes, archives, storage):
    a, b, c = archives.team("a", "b", "c")
    c.remember("before", scope="team")
    archives.flush(c, a, b)
    a.network.remove("c")
    a.remember("after, by a", scope="team")
    archives.flush(a)
    b.remember("after, by b", scope="team")
    archives.flush(b, a)

    problems = archives.of(c).pull().problems
    storage.requests.clear()
    assert (archives.of(c).pull().problems, storage.requests["get"]) == (problems, 0)
    assert (texts(c), b"after" in archives.bodies(c)) == (["before"], False)
    assert "a removed one gets none" in problems[0]

    archives.join(d := homes.open("d"), b)
    assert texts(d) == ["after, by a", "after, by b", "before"]


def test_a_member_who_has_not_heard_of_a_removal_passes_on_no_key_or_text(archives, storage):
    a, b, c = archives.team("a", "b", "c")
    roster_before = set(archives.blobs(a, "roster"))
    a.network.remove("c")
    _, doomed = a.remember_many({"text": text, "scope": "team"} for text in ("after", "doomed"))
    archives.flush(a)
    for name in set(archives.blobs(a, "roster")) - roster_before:
        storage.delete(name)  # as a storage in league with the removed device might

    b.remember("unaware", scope="team")
    archives.of(b).pull()
    b.forget(doomed.id)
    archives.of(b).flush()
    archives.of(c).pull()

    assert "after" in texts(b)
    assert texts(c) == ["unaware"]


def test_what_a_removed_device_flushes_does_not_count_or_bring_back_what_is_forgotten(archives):
    a, c = archives.team("a", "c")
    entry = a.remember("wombat", scope="team")
    archives.flush(a, c)
    a.network.remove("c")
    a.forget(entry.id)
    archives.flush(a)

    c.remember("too late", scope="team")
    archives.of(c).flush()
    assert b"wombat" not in archives.bodies(c)

    archives.of(a).pull()
    assert (texts(a), a.status().awaiting_review) == ([], 1)


def test_a_member_archives_what_a_teammate_without_the_archive_wrote(homes, archives):
    a, b = homes.team("a", "b")
    b.remember("from b", scope="team")
    sync(a, b)

    archives.flush(a)

    assert texts(archives.restored("x", b.network.recovery_key())) == ["from b"]


def test_an_idle_poll_is_one_request_however_long_the_history(archives, storage, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 4)
    a, b = archives.team("a", "b")
    for number in range(3 * limits.MAX_SMALL_BLOBS):
        a.remember(f"fact {number}", scope="team")
        archives.of(a).sync()
    archives.wait_out_grace(a)
    archives.of(b).pull()
    storage.requests.clear()

    assert archives.of(b).pull().received == archives.of(b).sync().sent == 0

    assert storage.requests == {"list": 2}
    assert len(archives.blobs(a)) <= limits.MAX_SMALL_BLOBS
    assert len(b.list()) == 3 * limits.MAX_SMALL_BLOBS


def test_ten_more_rounds_change_nothing_on_the_storage(archives, storage):
    team = archives.team("a", "a2", "b")
    team[0].forget(team[0].remember("gone", scope="team").id)
    team[2].remember("kept", scope="team")
    archives.flush(*team * 3)
    storage.requests.clear()

    archives.flush(*team * 10)

    assert storage.requests.keys() == {"list"}


def test_both_branches_of_a_copied_home_reach_everyone(homes, archives, storage):
    a, b = archives.team("a", "b")
    a.remember_many({"text": f"trunk {n}", "scope": "team"} for n in range(3))
    archives.flush(a)
    copy = homes.copy(a, "z9")
    a.remember("one branch", scope="team")
    copy.remember("another branch", scope="team")

    archives.flush(*(a, copy, b) * 3)
    storage.requests.clear()
    archives.flush(a, copy)

    assert texts(a) == texts(copy) == texts(b)
    assert (len(b.list()), storage.requests.keys()) == (5, {"list"})


def test_the_largest_entry_and_several_blobs_worth_go_through(archives, monkeypatch):
    monkeypatch.setattr(limits, "FULL_BLOB_BYTES", 100 * limits.KIB)
    a, b = archives.team("a", "b")
    a.remember("x" * limits.MAX_TEXT_BYTES, scope="team")
    a.remember_many({"text": f"fact {n} " * 20, "scope": "team"} for n in range(2000))

    archives.flush(a, b)

    assert (digests(a)["team"], len(b.list())) == (digests(b)["team"], 2001)
    assert len(archives.blobs(a)) > 1


def test_an_invite_works_once_and_leaves_no_mail(homes, archives, storage):
    a = homes.open("a")
    code = archives.of(a).invite()
    archives.join(homes.open("b"), a, code=code)

    with pytest.raises(NotAllowedError, match="has been used"):
        archives.join(homes.open("c"), a, code=code)

    archives.of(a).pull()
    assert (storage.list("mail"), archives.of(a).state.notes.invites) == ({}, ())


def test_a_storage_that_fails_at_any_request_loses_nothing(homes, archives, storage):
    a, b = archives.team("a", "b")
    kept = []
    for count in range(100):
        doomed = a.remember(f"wombat {count}", scope="team")
        kept.append(a.remember(f"fact {count}", scope="team").text)
        archives.flush(a)
        a.forget(doomed.id)
        storage.fail_after(count)
        try:
            archives.of(a).flush()
            break
        except ArchiveError:
            assert archives.of(a).status().last_error == "the storage is down"
        finally:
            storage.mend()
            archives.of(b).pull()
            assert set(kept) <= set(texts(b))
    archives.flush(a, b)

    assert 5 < count < 99
    assert (texts(b), b"wombat" in archives.bodies(b)) == (sorted(kept), False)


def test_an_invite_outlasts_the_loss_of_the_state(homes, archives):
    a, b = homes.open("a"), homes.open("b")
    code = archives.of(a).invite()
    with archives.of(a).state.lock("another storage"):
        pass

    archives.join(b, a, code=code)

    assert len(b.network.members()) == 2


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_computer_that_leaves_neither_disturbs_the_other_nor_leads_a_restore(
    archives, is_removed
):
    a, a2 = archives.team("a", "a2")
    shared, _ = a.remember("shared", scope="team"), a.remember("personal")
    archives.of(a, include_me=True)
    archives.of(a2, include_me=True)
    archives.flush(a, a2)
    a2.network.remove("a1") if is_removed else a.network.resign()
    archives.flush(a, a2)
    a.network.leave()

    a.forget(shared.id)
    a.remember("after leaving")
    assert "out of reach" in archives.of(a).confirm_forgets()[1]
    archives.flush(a2, a)

    x = archives.restored("x", a.network.recovery_key())
    assert (archives.last.problems, texts(x)) == ([], ["personal", "shared"])


@pytest.mark.parametrize("has_lost_one", [False, True])
def test_a_forget_after_leaving_unheard_spares_the_other_computers_backup(
    archives, storage, has_lost_one
):
    a, a2, _ = archives.team("a", "a2", "a3")
    if has_lost_one:
        a.network.remove("a3")
    forgotten, _ = a.remember("a wombat"), a.remember("a quokka")
    archives.of(a, include_me=True)
    archives.of(a2, include_me=True)
    archives.flush(a, a2, a)
    a.network.leave()
    archives.flush(a)

    a.forget(forgotten.id)
    archives.flush(a)

    assert [archives.of(one).flush().written for one in (a2, a, a2)] == [[]] * 3
    own = archives.bodies(a, "me")
    assert b"quokka" in own and b"wombat" not in own
    assert texts(archives.restored("x", a.network.recovery_key())) == ["a quokka", "a wombat"]


def test_a_forget_after_leaving_reaches_the_blobs_that_no_other_computer_uses(homes, archives):
    a, _ = homes.team("a", "a2")
    entry = a.remember("a wombat")
    archives.of(a, include_me=True).flush()
    a.network.leave()

    a.forget(entry.id)

    assert archives.of(a).flush().cleansed == 1


def test_the_workspaces_blobs_open_to_those_signed_in_alone(homes, archives):
    with closing(Office(homes, "a", "b", "c")) as office:
        a, b, c = office.people
        office.add_member(a, b)
        a.remember("before", scope="workspace")
        archives.flush(a, b, c)

        office.ask(a, SetRole(person_of(b), None))
        sync(a, office.memory)
        a.remember("after", scope="workspace")
        archives.flush(a, b, c)

        assert (texts(b), archives.bodies(c, "workspace", of=a)) == (["before"], b"")
        assert b"after" not in archives.bodies(b, "workspace", of=a)
