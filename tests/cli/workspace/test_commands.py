from lorelog import limits
from tests.program import Computer
from tests.workspaces import hosting, turn


def test_lessons_lists_the_whole_of_a_large_own_part(office, tmp_path):
    token, _ = office.token(office.people[1], personal=True)
    count = limits.MAX_OFFERED_DRAFTS + 1
    turns = (turn(n, f"The svc{n} service runs on port {10_000 + n}.") for n in range(count))
    office.hear(token, "dm", *turns, direct=True)
    b = Computer(tmp_path, "b1")

    with hosting(Computer(tmp_path, "w1")) as ready:
        b.run("sync", ready["address"])
        listed = b.run("workspace", "lessons")

    assert len({entry["id"] for entry in listed}) == len(listed) == count


def test_adding_an_admin_again_does_not_end_their_tokens_unasked(office, tmp_path):
    _, secret = office.token(office.people[0])

    assert "--yes" in Computer(tmp_path, "w1").refusal("workspace", "add", "a")
    assert office.workspace_host.token(secret)


def test_a_blank_id_is_named_as_such(a):
    assert "the id is blank" in a.refusal("workspace", "token", "revoke", "")
