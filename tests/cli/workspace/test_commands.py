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
