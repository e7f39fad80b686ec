import json

import pytest

from lorelog import ExtractorError, InvalidInputError, NotAllowedError, NotFoundError, SecretError
from lorelog.base.times import now_us
from lorelog.memory.internals import replica_of
from lorelog.workspace.extraction_worker import ExtractionWorker
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.reading import WorkspaceReader
from lorelog.workspace.requests import SetRole, Wipe
from lorelog.workspace.rooms import Posted
from lorelog.workspace.turn_table import TurnTable
from tests.builders import files_holding, sync, texts
from tests.core.search.embedders.conftest import stand_in as stand_in
from tests.tokens import github_token
from tests.workspaces import person_of, turn

OLD, NEW = "Staging runs on port 5433", "Staging moved to port 6543"


@pytest.fixture
def b(office):
    office.add_member(office.people[0], office.people[1])
    return office.people[1]


@pytest.fixture
def shared(office, b):
    return office.token(office.people[0])[0]


@pytest.fixture
def personal(office, b):
    return office.token(b, personal=True)[0]


def test_a_persons_fact_becomes_an_entry_and_the_rest_of_the_turns_is_erased(office, shared, b):
    office.hear(
        shared,
        "ops",
        turn(1, f"Nice zeppelin. {OLD}.", repo="shop"),
        turn(2, "The cache TTL is 30 seconds.", role="assistant"),
    )
    office.sync()

    (entry,) = b.list(scope="team")
    assert (entry.text, entry.scope, entry.repo) == (OLD, "workspace", "shop")
    assert entry.metadata.items() >= {"evidence": OLD, "speaker": "b", "room": "ops"}.items()
    assert files_holding(office.memory.home, "zeppelin") == []
    assert files_holding(office.memory.home, "30 seconds") == []


@pytest.mark.parametrize(
    ("posts", "versions"),
    [
        ([[(OLD, 1)], [(NEW, 2)]], [OLD, NEW]),
        ([[(NEW, 2), (OLD, 1)]], [OLD, NEW]),
        ([[(NEW, 2)], [(OLD, 1)]], [NEW]),
        ([[(OLD, 1)], [(OLD, 3)], [(NEW, 2)]], [OLD]),
        ([[(OLD, 1), (NEW, 2), (OLD, 3)]], [OLD, NEW, OLD]),
    ],
)
def test_an_entry_says_what_was_last_said_in_whatever_order_turns_come(
    office, shared, posts, versions
):
    for post in posts:
        office.hear(shared, "ops", *(turn(n, text, time=f"2026-03-0{n}") for text, n in post))
        office.extraction_worker = ExtractionWorker(office.workspace_host)  # as after a restart

    (entry,) = office.memory.list()
    assert [version.text for version in office.memory.history(entry.id)] == versions


def test_each_repository_has_its_own_subjects_and_no_date_puts_one_beyond_correction(
    office, shared
):
    office.hear(shared, "ops", turn(1, OLD, repo="shop"), turn(2, OLD, time="2999-01-01"))
    office.hear(shared, "ops", turn(3, NEW))

    assert {e.repo: e.text for e in office.memory.list()} == {"shop": OLD, None: NEW}


def test_a_members_correction_yields_only_to_something_new_that_is_said_later(office, shared, b):
    office.hear(shared, "ops", turn(1, OLD, time="2026-03-01"))
    office.sync()
    b.edit(b.list()[0].id, "Staging runs on port 5434")
    office.sync()

    office.hear(shared, "ops", turn(2, NEW, time="2026-03-02"), turn(3, OLD))
    assert texts(office.memory, all_namespaces=True) == ["Staging runs on port 5434"]
    office.hear(shared, "ops", turn(4, NEW))
    assert texts(office.memory, all_namespaces=True) == [NEW]


def test_a_new_fact_does_not_vanish_into_an_entry_that_has_expired(office, shared, monkeypatch):
    office.hear(shared, "ops", turn(1, OLD))
    office.memory.edit(office.memory.list()[0].id, expires_at="1d")
    monkeypatch.setattr(replica_of(office.memory), "clock", lambda: now_us() + 2 * 86_400 * 10**6)

    office.hear(shared, "ops", turn(2, NEW))

    assert texts(office.memory, all_namespaces=True) == [NEW]


def test_all_and_global_are_no_repositories_names(office, shared):
    office.hear(shared, "ops", turn(1, OLD, repo="shop"), turn(2, NEW, repo="Global"))
    reading = WorkspaceReader(office.workspace_host, shared, None)

    assert {entry.repo for entry in reading.newest(9, repo="all")} == {"shop", None}
    assert [entry.text for entry in reading.newest(9, repo="global")] == [NEW]


def test_a_clone_url_with_credentials_names_its_repository(office, shared):
    token = github_token()

    for number, user in enumerate((token, f"ci:{token}")):
        url = f"https://{user}@git.example/acme/shop.git"
        office.hear(shared, "ops", turn(number, OLD, repo=url))

    assert [entry.repo for entry in office.memory.list()] == ["git.example/acme/shop"]
    assert files_holding(office.memory.home, token) == []


def test_a_forgotten_fact_leaves_no_trace_and_does_not_come_from_the_same_turn(office, shared, b):
    office.hear(shared, "ops", turn(1, OLD))
    office.sync()
    b.forget(b.list()[0].id)
    office.sync()

    assert office.post(shared, "ops", turn(1, OLD)) == Posted(accepted=0, repeated=1)
    assert not office.extraction_worker.extract_here()
    assert files_holding(office.memory.home, "taging") == []
    office.hear(shared, "ops", turn(2, OLD))
    assert texts(office.memory, all_namespaces=True) == [OLD]


def test_a_crash_between_the_two_databases_brings_no_forgotten_fact_back(
    office, shared, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(TurnTable, "settle", lambda *_: 1 / 0)
        office.hear(shared, "ops", turn(1, OLD))
    office.memory.forget(office.memory.list()[0].id)

    assert not ExtractionWorker(office.workspace_host).extract_here()
    assert files_holding(office.memory.home, "taging") == []


def test_a_secret_in_any_field_is_never_stored_and_our_own_token_is_one(office, shared):
    _, ours = office.token(office.people[0])
    one, two = github_token(1), github_token(2)

    posted = office.post(
        shared, one, turn(one, f"Use {ours}", speaker=one, repo=one), turn(two, f"Or {two}")
    )

    assert posted.accepted == 2
    assert [files_holding(office.memory.home, secret) for secret in (one, two, ours)] == [[]] * 3
    with pytest.raises(SecretError, match="workspace token"):
        office.people[0].remember(f"Use {ours}")


def test_one_bad_turn_stores_none(office, shared):
    with pytest.raises(InvalidInputError, match="not a date"):
        office.post(shared, "ops", turn(1, OLD), turn(2, NEW, time="soon"))

    assert office.post(shared, "ops", turn(1, OLD)).accepted == 1


def test_a_room_is_shared_or_direct_for_good(office, shared, personal):
    office.post(shared, "ops")
    office.post(personal, "dm", direct=True)

    with pytest.raises(NotAllowedError, match="--personal"):
        office.post(shared, "new", direct=True)
    with pytest.raises(NotAllowedError, match="a shared room"):
        office.post(personal, "ops", direct=True)
    for token in (shared, personal):
        with pytest.raises(NotAllowedError, match="a direct room"):
            office.post(token, "dm", turn(1, OLD))


def test_an_own_part_is_read_only_with_its_persons_token_in_their_direct_room(
    office, shared, personal
):
    others, _ = office.token(office.people[0], personal=True)
    office.hear(shared, "ops", turn(1, OLD))
    office.hear(personal, "dm", turn(1, NEW), direct=True)
    office.post(others, "dm", direct=True)
    operators = office.memory.remember("Staging is the operator's secret garden")
    office.sync()
    own = next(entry for entry in office.memory.list(all_namespaces=True) if entry.text == NEW)

    def seen(token, room):
        reading = WorkspaceReader(office.workspace_host, token, room)
        found = {hit.entry.text for hit in reading.recall("staging", 10)}
        assert found == {entry.text for entry in reading.newest(10)}
        for entry in (own, operators):
            if entry.text in found:
                assert reading.get(entry.id[:12]) == entry
            else:
                with pytest.raises(NotFoundError, match="no entry has that id"):
                    reading.get(entry.id)
        return found

    assert seen(personal, "dm") == {OLD, NEW}
    for token, room in ((personal, None), (personal, "ops"), (shared, "dm"), (others, "dm")):
        assert seen(token, room) == {OLD}
    assert [files_holding(person.home, "6543") for person in office.people] == [[]] * 4


def test_a_leaving_takes_direct_rooms_and_what_waits_in_them(office, shared, personal, b):
    office.hear(personal, "zeppelin", turn(1, OLD), direct=True)
    office.post(personal, "zeppelin", turn(2, "The quokka timeout is 5 seconds"), direct=True)
    office.post(personal, "ops", turn(1, NEW))

    office.ask(b, SetRole(person_of(b), None))
    office.extraction_worker.extract_here()

    assert texts(office.memory, all_namespaces=True) == [NEW]
    assert [files_holding(office.memory.home, w) for w in ("zeppelin", "quokka", OLD)] == [[]] * 3


@pytest.fixture
def remote(office, stand_in):
    name = f"remote:small@{stand_in.url}/v1"
    for setting, value in {"extract": "auto", "extractor": name, "extract_remotely": name}.items():
        replica_of(office.memory).settings.set(setting, value)
    return stand_in


def answer_with(text):
    said = json.dumps({"facts": [{"kind": "setting", "text": text, "quote": text}]})
    return 200, {}, json.dumps({"choices": [{"message": {"content": said}}]}).encode()


def test_turns_wait_for_a_remote_extractor_which_gets_no_direct_room(
    office, shared, personal, remote
):
    sent = []
    office.hear(shared, "ops", turn(1, OLD))
    office.hear(personal, "dm", turn(1, NEW), direct=True)
    with pytest.raises(ExtractorError, match="500"):
        office.extraction_worker.extract_remotely()
    assert texts(office.memory, all_namespaces=True) == [NEW]

    remote.answer = lambda path, body: sent.append(body.decode()) or answer_with(OLD)
    assert (
        office.extraction_worker.extract_remotely()
        and not office.extraction_worker.extract_remotely()
    )

    assert texts(office.memory, all_namespaces=True) == [NEW, OLD]
    assert [(OLD in body, NEW in body) for body in sent] == [(True, False)]


def test_no_turn_is_sent_without_consent(office, shared, remote):
    replica_of(office.memory).settings.set("extract_remotely", None)
    office.post(shared, "ops", turn(1, OLD))

    with pytest.raises(ExtractorError, match="may not be sent"):
        office.extraction_worker.extract_remotely()
    assert remote.requests == []


@pytest.mark.parametrize("by", ["an admin's call", "another process"])
def test_a_wipe_takes_even_the_turn_that_is_being_extracted(homes, office, shared, remote, by):
    def wipe_and_answer(path, body):
        if by == "another process":
            with WorkspaceHost(homes.open("w")) as workspace_host:
                workspace_host.wipe()
        else:
            office.ask(office.people[0], Wipe())
        return answer_with(OLD)

    office.post(shared, "ops", turn(1, OLD), turn(2, NEW))
    remote.answer = wipe_and_answer
    office.extraction_worker.extract_remotely()

    assert office.post(shared, "ops", turn(1, OLD)).accepted == 0
    assert files_holding(office.memory.home, "taging") == []


def test_5000_facts_reach_a_member_on_the_first_sync_and_a_second_moves_nothing(office, shared, b):
    turns = [turn(n, f"The svc{n} service runs on port {10_000 + n}.") for n in range(5_000)]
    for start in range(0, 5_000, 1_000):
        office.hear(shared, "ops", *turns[start : start + 1_000])

    assert sync(b, office.memory).moved == 5_000
    assert len(b.list(scope="team")) == 5_000
    assert sync(b, office.memory).moved == 0
