"""AgentCore is the stand-in on loopback, reached through real boto3."""

import pytest

from lorelog import NotAllowedError
from lorelog.memory.internals import replica_of
from lorelog.workspace.reading import WorkspaceReader
from lorelog.workspace.requests import SetRole, Wipe
from lorelog_replication.outside import OutsideError
from lorelog_replication.workspace.backend import AgentCoreBackend
from tests.builders import texts
from tests.program import Computer, eventually
from tests.replication.outside.agentcore_stand_in import AgentCoreService, refusal
from tests.workspaces import Bot, hosting, person_of, turn

MEMORY = "lorelog-0123456789"
SHARED, OWN, THEIRS = "Staging runs on port 5433", "The retry limit is 5", "Billing is on Postgres"


@pytest.fixture
def aws(monkeypatch):
    with AgentCoreService() as aws:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in aws.options.items():
            name = name.removeprefix("aws_").replace("region_name", "default_region")
            monkeypatch.setenv(f"AWS_{name.upper()}", value)
        yield aws


@pytest.fixture
def personal(office):
    """b's token, once a shared room and b's direct one have each given a fact."""
    token, _ = office.token(office.people[1], personal=True)
    office.hear(token, "ops", turn(1, SHARED))
    office.hear(token, "dm", turn(1, OWN), direct=True)
    return token


def tended(office):
    """A back end that has just started, and has done what was due."""
    (backend := AgentCoreBackend(office.workspace_host, MEMORY)).run_pending()
    return backend


def recalled(office, backend, token, room):
    hits = WorkspaceReader(office.workspace_host, token, room).recall(
        "port limit", 10, search=backend.search
    )
    return {hit.entry.text for hit in hits}, hits.notice


def test_each_part_is_mirrored_under_its_own_namespace_and_asked_on_recall(office, aws, personal):
    office.memory.remember("The operator's own note")
    backend = tended(office)
    root = f"/lorelog/{backend.actor}"

    assert aws.texts() == [SHARED, OWN]
    assert aws.texts(f"{root}/parts/{personal.issuer}/") == [OWN]
    assert recalled(office, backend, personal, "ops")[0] == {SHARED}
    assert aws.count("/retrieve")
    assert recalled(office, backend, personal, "dm")[0] == {SHARED, OWN}

    aws.fail("/retrieve", refusal(500, "ServiceException"))
    found, notice = recalled(office, backend, personal, "dm")
    assert found == {SHARED, OWN} and "AgentCore did not answer" in notice


def test_what_agentcore_extracts_is_one_entry_with_no_echo_until_it_is_forgotten(office, aws):
    aws.store(THEIRS, f"/lorelog/{tended(office).actor}/extracted/")
    aws.store("Another workspace's", "/lorelog/other/extracted/")

    for _ in range(2):
        tended(office)
    (entry,) = office.memory.list(scope="workspace")
    assert aws.texts() == ["Another workspace's", THEIRS]

    office.memory.forget(entry.id)
    tended(office)
    assert (aws.texts(), texts(office.memory, all_namespaces=True)) == (["Another workspace's"], [])


def test_a_persons_part_leaves_the_teams_extracted_records_alone(office, aws, personal):
    aws.store(THEIRS, f"/lorelog/{tended(office).actor}/extracted/")

    for _ in range(2):
        tended(office)

    assert THEIRS in aws.texts()


def test_an_extracted_record_waits_while_team_writes_are_off(office, aws):
    aws.store(THEIRS, f"/lorelog/{tended(office).actor}/extracted/")
    replica_of(office.memory).settings.set("team", False)
    with pytest.raises(NotAllowedError, match="team on"):
        tended(office)

    replica_of(office.memory).settings.set("team", True)
    tended(office)

    assert aws.texts() == texts(office.memory, all_namespaces=True) == [THEIRS]


def test_a_part_that_fails_does_not_hold_up_a_forget_of_the_teams(office, aws, personal):
    backend = tended(office)
    office.hear(personal, "dm", turn(2, "The batch limit is 9"), direct=True)
    office.memory.forget(office.memory.list(scope="workspace")[0].id)
    aws.fail("batchCreate", refusal(402, "ServiceQuotaExceededException"))

    with pytest.raises(OutsideError, match="quota"):
        backend.run_pending()
    assert aws.texts() == [OWN]


def test_a_running_back_end_follows_a_part_across_a_rebuild(office, aws, personal):
    backend = tended(office)
    office.memory.rebuild()
    backend.run_pending()

    office.memory.forget(office.memory.list(scope="me", all_namespaces=True)[0].id)
    backend.run_pending()

    assert aws.texts() == [SHARED]


def test_a_leaving_and_a_wipe_reach_agentcore_even_if_the_service_was_stopped(
    office, aws, personal
):
    a, b = office.people
    actor = tended(office).actor
    office.ask(b, SetRole(person_of(b), None))
    tended(office)
    assert aws.texts() == [SHARED]

    aws.store(THEIRS, f"/lorelog/{actor}/extracted/")
    office.ask(a, Wipe())
    office.memory.remember("After the wipe", scope="workspace")
    tended(office)
    assert aws.texts() == texts(office.memory, all_namespaces=True) == ["After the wipe"]


def test_a_wipe_that_keeps_failing_holds_up_no_mirror(office, aws, personal):
    backend = tended(office)
    aws.store(THEIRS, f"/lorelog/{backend.actor}/extracted/")
    office.ask(office.people[0], Wipe())
    office.memory.remember("After the wipe", scope="workspace")
    aws.fail("/sessions", refusal(403, "AccessDeniedException"))

    with pytest.raises(OutsideError, match="denies access"):
        backend.run_pending()
    assert aws.texts() == ["After the wipe", THEIRS]

    writes = aws.count("batchCreate")
    backend.run_pending()
    assert aws.texts() == texts(office.memory, all_namespaces=True) == ["After the wipe"]
    assert aws.count("batchCreate") == writes


def test_the_setting_chooses_the_back_end_of_a_running_workspace(office, aws, tmp_path):
    wrong = Computer(tmp_path, "w1", workspace_backend="agentcore")
    assert "agentcore:MEMORY_ID" in wrong.refusal("workspace", "serve")

    with hosting(Computer(tmp_path, "w1", workspace_backend=f"agentcore:{MEMORY}")) as ready:
        bot = Bot(ready["url"], office.token(office.people[0])[1])
        bot.tells("ops", turn(1, SHARED))
        eventually(lambda: aws.texts() == [SHARED])
        assert SHARED in bot.call("recall", query="staging") and aws.count("/retrieve")

        office.memory.forget(office.memory.list(all_namespaces=True)[0].id)
        eventually(lambda: not aws.records)
