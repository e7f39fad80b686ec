import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorelog import InvalidInputError
from lorelog_replication.outside import Mirror, OutsideError
from lorelog_replication.outside.interface import Item, pieces
from tests.builders import files_holding, sync, texts
from tests.core.secrets.test_stored_secrets import store
from tests.replication.outside.agentcore_stand_in import THROTTLED, refusal
from tests.replication.outside.services import agentcore_of, settle
from tests.replication.storages.loopback import lost
from tests.tokens import github_token


def for_team(entry):
    return entry.scope == "team"


@pytest.fixture
def core(aws):
    return agentcore_of(aws)


@pytest.fixture
def mirror(memory, core):
    with Mirror(memory, core, for_team) as mirror:
        yield mirror


def take_in(mirror, core, memory):
    def remember(text, metadata):
        return memory.remember(text, scope="team", metadata=metadata)

    return mirror.take_in(core.extracted(), remember)


def found(mirror, query, **filters):
    return [one.entry.text for one in mirror.search(query, 10, **filters)]


def test_it_follows_adds_edits_and_forgets_from_any_peer(homes, aws, core, clock):
    a, b = homes.team("a", "b", clock=clock)
    port, day = (b.remember(text, scope="team") for text in ("Port 5433", "Deploy on Tuesdays"))
    a.remember("I like tabs")
    sync(a, b)
    with Mirror(a, core, for_team) as mirror:
        settle(mirror, clock)
    assert aws.texts() == ["Deploy on Tuesdays", "Port 5433"]

    b.edit(port.id, "Port 6543")
    b.forget(day.id)
    sync(a, b)
    with Mirror(a, core, for_team) as mirror:
        settle(mirror, clock)

    assert aws.texts() == ["Port 6543"]
    assert files_holding(a.home, "Tuesdays") == []


def test_a_stored_secret_is_not_sent_until_it_is_edited_out(memory, mirror, aws, clock):
    id = store(memory)
    memory.remember("Port 5433", scope="team")
    settle(mirror, clock)
    assert aws.texts() == ["Port 5433"]

    memory.edit(id, "The password is in Vault")
    settle(mirror, clock)
    assert aws.texts() == ["Port 5433", "The password is in Vault"]


def test_a_new_tag_a_rebuild_and_a_second_sync_send_nothing(memory, mirror, aws, clock):
    entry = memory.remember("Port 5433", scope="team")
    settle(mirror, clock)
    aws.requests.clear()

    memory.edit(entry.id, tags=["db"])
    settle(mirror, clock)
    memory.rebuild()
    settle(mirror, clock)

    assert aws.requests == []
    assert [one.entry.tags for one in mirror.search("port", 5)] == [["db"]]


def test_an_edit_that_is_undone_brings_the_first_text_back(memory, mirror, aws, clock):
    entry = memory.remember("Port 5433", scope="team")
    for text in ("Port 6543", "Port 5433"):
        settle(mirror, clock)
        memory.edit(entry.id, text)
    settle(mirror, clock)

    assert aws.texts() == ["Port 5433"]


def test_search_obeys_tombstones_expiry_and_filters_before_any_sync(memory, mirror, aws, clock):
    gone = memory.remember("The old port", scope="team")
    memory.remember("The passing port", scope="team", expires_at="2d")
    memory.remember("The tagged port", scope="team", tags=["db"])
    memory.remember("The plain port", scope="team")
    settle(mirror, clock)

    memory.forget(gone.id)
    clock.skip(3 * 24 * 3600)

    assert sorted(found(mirror, "port")) == ["The plain port", "The tagged port"]
    assert found(mirror, "port", tags=["db"]) == ["The tagged port"]
    settle(mirror, clock)
    assert aws.texts() == ["The plain port", "The tagged port"]

    clock.skip(-3 * 24 * 3600)  # It was only the clock that was wrong.
    settle(mirror, clock)
    assert aws.texts() == ["The passing port", "The plain port", "The tagged port"]


def test_a_retired_entry_is_not_found_and_has_a_copy_only_once_unretired(
    memory, mirror, aws, clock
):
    entry = memory.remember("The old port", scope="team")
    settle(mirror, clock)

    memory.retire(entry.id)
    assert found(mirror, "port") == []
    settle(mirror, clock)
    assert aws.texts() == []

    memory.unretire(entry.id)
    settle(mirror, clock)
    assert aws.texts() == found(mirror, "port") == ["The old port"]


def test_many_entries_get_through_throttling_and_partly_failed_batches(
    memory, mirror, core, aws, clock
):
    memory.remember_many({"text": f"Fact {n}", "scope": "team", "tags": "x"} for n in range(250))
    aws.page_size, aws.failing_items = 30, 7
    aws.fail("batchCreate", THROTTLED, times=9)

    settle(mirror, clock)
    assert sorted(record.text for record in core.list()) == texts(memory)

    aws.failing_items = 7
    memory.forget_matching(tags="x")
    settle(mirror, clock)
    assert aws.texts() == []


def test_it_backs_off_while_writes_are_refused_and_listings_work(memory, mirror, aws, clock):
    memory.remember_many({"text": f"Fact {n}", "scope": "team"} for n in range(101))
    aws.fail("batchCreate", refusal(402, "ServiceQuotaExceededException"), times=2)

    clock.skip(first_wait := mirror.sync())

    assert mirror.sync() > 1.5 * first_wait


def test_a_lost_answer_makes_no_second_record(memory, mirror, aws, clock):
    memory.remember("Port 5433", scope="team")
    aws.fail("batchCreate", lost)

    mirror.sync()

    assert (aws.texts(), mirror.status().mirrored) == (["Port 5433"], 1)


def test_a_write_that_was_never_confirmed_is_still_deleted_by_a_forget(memory, mirror, aws, clock):
    entry = memory.remember("Port 5433", scope="team")
    aws.fail("batchCreate", lost, times=4)
    mirror.sync()
    assert "502" in mirror.status().failure
    aws.unlisted = set(aws.records)

    memory.forget(entry.id)
    clock.skip(10)
    mirror.sync()
    aws.unlisted = set()
    settle(mirror, clock)

    assert (aws.texts(), mirror.status().lingering) == ([], 0)


def test_a_long_text_goes_in_pieces_and_is_found_once(memory, mirror, aws, clock):
    entry = memory.remember("größe " * 9000 + "needle", scope="team")
    settle(mirror, clock)

    assert len(aws.records) > 3
    assert found(mirror, "needle " * 3000) == [entry.text]
    memory.forget(entry.id)
    settle(mirror, clock)
    assert aws.texts() == []


@given(st.text(st.sampled_from("aé𝄞 \n")), st.integers(4, 20))
def test_pieces_fit_and_lose_only_blanks(text, size):
    parts = pieces(text, size)

    assert all(part.strip() and len(part.encode()) <= size for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_an_extracted_record_becomes_one_entry_and_does_not_echo(memory, mirror, core, aws, clock):
    memory.remember("Deploy on Tuesdays", scope="team")
    settle(mirror, clock)
    for text in ("Staging is on port 6543", f"Use {github_token()}"):
        aws.store(text, "/lorelog/w1/extracted/")

    (entry,) = take_in(mirror, core, memory)
    settle(mirror, clock)

    assert take_in(mirror, core, memory) == []
    assert aws.texts() == texts(memory) == ["Deploy on Tuesdays", "Staging is on port 6543"]
    assert found(mirror, "staging")[0] == entry.text

    lagging = list(core.extracted())
    memory.forget(entry.id)
    settle(mirror, clock)
    assert aws.texts() == ["Deploy on Tuesdays"]
    assert mirror.take_in(lagging, lambda text, _: memory.remember(text)) == []


def test_a_listing_that_lags_does_not_revive_what_was_edited_and_then_forgotten(
    memory, mirror, core, aws, clock
):
    aws.store("Port 5433", "/lorelog/w1/extracted/")
    (entry,), lagging = take_in(mirror, core, memory), list(core.extracted())
    memory.edit(entry.id, "Port 6543")
    settle(mirror, clock)
    memory.forget(entry.id)
    settle(mirror, clock)

    assert mirror.take_in(lagging, lambda text, _: memory.remember(text)) == []


def test_a_crash_while_taking_in_neither_repeats_nor_echoes(memory, mirror, core, aws, clock):
    aws.store("Staging is on port 6543", "/lorelog/w1/extracted/")

    def crashing(text, metadata):
        memory.remember(text, scope="team", metadata=metadata)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mirror.take_in(core.extracted(), crashing)
    settle(mirror, clock)

    assert take_in(mirror, core, memory) == []
    assert len(aws.records) == 1


def test_an_adopted_record_gives_way_to_an_edit(memory, mirror, aws, clock):
    entry = memory.remember("Port 5433", scope="team")
    mirror.adopt(entry, aws.store("Port 5433", "/lorelog/w1/extracted/"))
    settle(mirror, clock)
    assert aws.count("batchCreate") == 0

    memory.edit(entry.id, "Port 6543")
    settle(mirror, clock)

    assert aws.texts() == aws.texts("/lorelog/w1/mirrored/") == ["Port 6543"]


def test_workspaces_and_people_with_like_names_stay_apart(aws, core):
    places = {
        "w1": core,
        "w10": agentcore_of(aws, "w10"),
        "a": core.part("a"),
        "ab": core.part("ab"),
    }
    for name, place in places.items():
        place.put([Item(name, f"Note of {name}")])

    for name, place in places.items():
        assert [record.text for record in place.list()] == [f"Note of {name}"]
        assert [record.text for record in place.search("note", 10)] == [f"Note of {name}"]


def test_a_deletion_names_each_records_own_namespace(core, aws):
    [put] = core.put([Item("key", "Port 5433")])
    [root] = {one["namespaces"][0].removesuffix("mirrored/") for one in aws.records.values()}
    extracted = [aws.store("Port 6543", f"{root}extracted/{below}") for below in ("", "session/")]

    assert core.delete([put, *extracted]) == {put, *extracted}
    assert aws.texts() == []


def test_a_wipe_takes_all_of_one_workspace(core, aws):
    for place in (core, core.part("a")):
        place.put([Item("1", "An entry")])
    aws.events["w1", "room-1"] = {"1#ab"}
    aws.store("A fact", "/lorelog/w1/extracted/")
    agentcore_of(aws, "w10").put([Item("1", "Another workspace's")])

    core.wipe()

    assert aws.texts() == ["Another workspace's"]
    assert not any(aws.events.values())


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"aws_access_key_id": "other"}, "check the AWS credentials"),
        ({"memory_id": "another-0123456789"}, "no such memory"),
        ({"memory_id": "not a memory's id"}, "malformed"),
    ],
)
def test_a_wrong_setting_is_named(aws, options, advice):
    with pytest.raises(OutsideError, match=advice):
        agentcore_of(aws, **options).search("port", 1)


def test_an_id_cannot_reach_into_another_namespace(aws, core):
    with pytest.raises(InvalidInputError, match="letters, digits"):
        agentcore_of(aws, "w1/parts")
    with pytest.raises(InvalidInputError, match="letters, digits"):
        core.part("*")
