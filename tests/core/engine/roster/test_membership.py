import io

import pytest

from lorelog import AmbiguousError, InvalidInputError, NotAllowedError
from tests.builders import RefusedError, files_holding, join, sync, sync_all, texts


def devices(memory):
    return sorted(device.name for person in memory.network.members() for device in person.devices)


def admins(memory):
    return [person.name for person in memory.network.members() if person.admin]


def test_the_founder_is_the_only_admin_and_any_member_may_invite(homes):
    a, b = homes.team("a", "b")
    c = homes.open("c")

    join(c, b)
    sync_all(a, b, c)

    assert [(p.name, p.admin, p.you) for p in c.network.members()] == [
        ("a", True, False),
        ("b", False, False),
        ("c", False, True),
    ]


def test_a_joiner_keeps_personal_entries_and_earlier_team_entries_stay_home(homes):
    a, b = homes.open("a"), homes.open("b")
    b.remember("personal")
    earlier = b.remember("from the last team", scope="team")

    join(b, a)
    sync(a, b)
    assert (texts(a), texts(b)) == ([], ["from the last team", "personal"])

    b.share(earlier.id)
    sync(a, b)
    assert (texts(a), texts(b)) == (["from the last team"], ["from the last team", "personal"])


def test_a_new_device_brings_its_personal_entries_to_its_person(homes):
    a, laptop = homes.open("a"), homes.open("x")
    a.remember("from the desktop")
    entry = laptop.remember("a wombat from the laptop", tags=["t"])

    join(laptop, a, device=True)
    sync(a, laptop)
    assert a.list() == laptop.list()
    assert [(e.text, e.author) for e in a.list(tags=["t"])] == [(entry.text, "a")]

    a.forget_matching(tags=["t"])
    sync(a, laptop)
    assert files_holding(homes.folder, "wombat") == []


def test_a_persons_other_device_follows_them_into_a_new_network(homes):
    a, (b, b2) = homes.open("a"), homes.team("b", "b2")
    a.remember("team fact", scope="team")
    b2.remember("personal")

    join(b, a)
    sync(b, b2)
    sync_all(a, b, b2)

    assert devices(a) == ["a1", "b1", "b2"]
    assert (texts(a), texts(b)) == (["team fact"], ["personal", "team fact"])


def test_an_admin_removes_only_juniors_and_others_only_their_own(homes):
    a, b, c, c2 = homes.team("a", "b", "c", "c2")
    with pytest.raises(NotAllowedError, match="only an admin"):
        b.network.remove("c")
    with pytest.raises(NotAllowedError, match="only an admin"):
        b.network.set_admin("b", True)
    a.network.set_admin("b", True)
    sync_all(a, b, c, c2)

    with pytest.raises(NotAllowedError, match="after them"):
        b.network.remove("a")
    with pytest.raises(NotAllowedError, match="leave"):
        c.network.remove("c1")
    c.network.remove("c2")
    sync(b, c)
    assert devices(b) == ["a1", "b1", "c1"]
    b.network.remove("c")
    sync(a, b)
    assert devices(a) == ["a1", "b1"]


def test_a_demoted_admins_concurrent_removal_does_not_count(homes):
    a, b, c = homes.team("a", "b", "c")
    a.network.set_admin("b", True)
    sync_all(a, b, c)

    a.network.set_admin("b", False)
    b.network.remove("c")
    sync(a, b)

    assert (devices(b), admins(b)) == (["a1", "b1", "c1"], ["a"])
    with pytest.raises(NotAllowedError, match="needs an admin"):
        a.network.set_admin("a", False)


@pytest.mark.parametrize("with_key", [False, True])
def test_mutual_removal_goes_to_the_senior_device_unless_the_key_is_used(homes, with_key):
    senior, junior, b, c = homes.team("a", "a2", "b", "c")
    key = senior.network.recovery_key()
    senior.network.discard_recovery_key()

    senior.network.remove("a2")
    junior.network.remove("a1", recovery_key=key.upper() if with_key else None)
    sync(senior, b)
    sync(junior, c)
    sync(b, c)

    assert devices(b) == devices(c) == ["a2" if with_key else "a1", "b1", "c1"]


def test_what_a_stolen_admin_device_does_after_its_removal_is_void(homes):
    stolen, spare, b, c, d = homes.team("a", "a2", "b", "c", "d")
    spare.network.remove("a1")
    sync(spare, b)

    stolen.network.remove("d")
    join(homes.open("x"), stolen)
    sync(stolen, c)
    sync_all(b, c, d)

    assert devices(c) == devices(d) == ["a2", "b1", "c1", "d1"]
    assert [(held.kind, held.text) for held in c.network.reviews.pending()] == [("admission", "x1")]


def test_the_recovery_key_makes_a_new_computer_the_persons(homes):
    a, lost, other = homes.team("a", "b", "b2")
    key = lost.network.recovery_key()
    other.remember("personal")
    new = homes.open("x")

    with pytest.raises(RefusedError, match="not a member"):
        join(new, a, key=homes.open("y").network.recovery_key())
    with pytest.raises(InvalidInputError, match="typing mistake"):
        join(new, a, key=key[:-1] + ("a" if key[-1] != "a" else "b"))
    join(new, a, key=key)
    new.network.remove("b1", recovery_key=key)
    sync_all(a, new, other)

    assert devices(a) == ["a1", "b2", "x1"]
    assert (texts(new), texts(a)) == (["personal"], [])


def test_a_removed_persons_recovery_key_opens_nothing(homes):
    a, b = homes.team("a", "b")
    a.network.remove("b")

    with pytest.raises(RefusedError):
        join(homes.open("x"), a, key=b.network.recovery_key())


def test_a_removed_device_cannot_come_back_as_its_person_through_a_teammate(homes):
    a, b, stolen = homes.team("a", "b", "b2")
    b.network.remove("b2")
    sync(a, b)

    with pytest.raises(RefusedError, match="leave"):
        join(stolen, a)
    stolen.network.leave()
    with pytest.raises(RefusedError, match="--device"):
        join(stolen, a)


def test_after_leaving_entries_stay_and_one_can_be_invited_again(homes):
    a, b = homes.team("a", "b")
    a.remember("from a", scope="team")
    b.remember("from b", scope="team")
    b.remember("personal")
    sync(a, b)

    b.network.resign()
    sync(a, b)
    b.network.leave()
    assert (devices(a), len(devices(b))) == (["a1"], 1)
    assert (texts(a), texts(b)) == (["from a", "from b"], ["from a", "from b", "personal"])

    join(b, a)
    b.remember("back", scope="team")
    sync(a, b)
    assert texts(a) == texts(b, scope="team") == ["back", "from a", "from b"]


def test_leaving_with_erase_drops_the_teams_entries_here_and_nowhere_else(homes):
    a, b = homes.team("a", "b")
    a.remember("a team wombat", scope="team")
    b.remember("personal")
    sync(a, b)

    b.network.leave(erase=True)
    assert (texts(b), files_holding(b.home, "wombat"), b.verify()) == (["personal"], [], [])

    join(b, a)
    sync(a, b)
    assert texts(a) == texts(b, scope="team") == ["a team wombat"]


def test_tidying_up_while_away_does_not_touch_the_team_on_return(homes):
    (a, b), c = homes.team("a", "b"), homes.open("c")
    one, two, three = a.remember_many({"text": t, "scope": "team"} for t in ("one", "two", "three"))
    b.remember("from b", scope="team")
    sync(a, b)
    b.network.leave()
    b.forget(one.id)
    b.edit(two.id, "a private wombat")
    join(b, c)
    (copy,) = b.share(three.id)
    sync(b, c)
    c.forget(copy.id)
    sync(b, c)

    b.network.leave()
    join(b, a)
    sync(a, b)

    assert texts(a) == texts(b) == ["from b", "one", "three", "two"]
    assert files_holding(a.home, "wombat") == a.verify() == b.verify() == []


def test_an_export_from_before_becoming_anothers_device_revives_nothing(homes):
    a, laptop, file = homes.open("a"), homes.open("x"), io.StringIO()
    doomed, draft = laptop.remember_many({"text": text} for text in ("doomed", "draft"))
    laptop.export(file)
    laptop.forget(doomed.id)
    laptop.edit(draft.id, "final")

    join(laptop, a, device=True)
    laptop.import_file(io.StringIO(file.getvalue()))

    assert texts(laptop) == ["final"]


def test_the_last_admin_to_leave_hands_over(homes):
    a, b, _ = homes.team("a", "b", "c")

    a.network.resign()
    sync(a, b)

    assert admins(b) == ["b"]


def test_namesakes_are_told_apart_and_a_bare_name_picks_neither(homes):
    a, b = homes.team("a", "b")
    entry = b.remember("fact", scope="team")
    b.network.rename(person="A", device="laptop")
    sync(a, b)

    shown = a.get(entry.id)
    assert (shown.author[:2], shown.device) == ("A#", "laptop")
    with pytest.raises(AmbiguousError):
        a.network.remove("a")
    a.network.remove(shown.author)
    assert devices(a) == ["a1"]


def test_a_computer_keeps_its_plain_name_after_leaving_and_in_its_next_team(homes):
    _, b = homes.team("a", "b")
    b.network.leave()
    assert b.remember("alone").device == "b1"

    join(b, c := homes.open("c"))

    assert devices(c) == ["b1", "c1"]
