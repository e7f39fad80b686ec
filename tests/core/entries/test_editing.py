import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelog import InvalidInputError, SecretError
from lorelog.base.times import now_us
from lorelog.engine.log.operation import Kind
from tests.builders import Homes, files_holding, join, sync, sync_all, texts
from tests.tokens import github_token

YEAR_US = 365 * 86_400 * 10**6


def apart(homes, text, **details):
    """Two teammates who both hold an entry, and its id."""
    a, b = homes.team("a", "b")
    id = a.remember(text, scope="team", **details).id
    sync(a, b)
    return a, b, id


def merged(a, b, id):
    sync(a, b)
    assert a.get(id) == b.get(id)
    assert a.verify() == b.verify() == []
    return a.get(id)


def test_recall_has_only_the_correction_and_history_has_both(homes):
    a, b, id = apart(homes, "staging is on port 5433")

    b.edit(id, "staging is on port 6543", agent="codex")
    entry = merged(a, b, id)

    assert (entry.text, entry.author) == ("staging is on port 6543", "a")
    assert [hit.entry for hit in a.recall("staging port")] == [entry]
    assert a.recall("5433") == []
    assert [(v.text[-4:], v.author, v.agent) for v in a.history(id)] == [
        ("5433", "a", None),
        ("6543", "b", "codex"),
    ]


def test_an_edit_changes_only_what_it_names(memory):
    entry = memory.remember("x", tags=["a", "b"], metadata={"k": 1, "j": 2}, expires_at="30d")

    edited = memory.edit(entry.id, tags=["c"], untag=["a"], metadata={"k": None}, pinned=True)

    assert (edited.text, edited.tags, edited.metadata) == ("x", ["b", "c"], {"j": 2})
    assert (edited.pinned, edited.expires_at) == (True, entry.expires_at)
    assert memory.edit(entry.id, expires_at=None).expires_at is None


def test_an_edit_that_changes_nothing_writes_nothing(memory):
    entry = memory.remember("x", tags=["a"])

    memory.edit(entry.id, "x", tags=["a"])

    assert len(memory.history(entry.id)) == 1


def test_an_edit_is_checked_like_a_new_entry(memory):
    entry = memory.remember("x")

    with pytest.raises(SecretError):
        memory.edit(entry.id, tags=[github_token()])
    with pytest.raises(InvalidInputError):
        memory.edit(entry.id, " ")
    assert memory.get(entry.id) == entry


def test_the_same_line_changed_twice_is_contested_until_one_edit_settles_it(homes):
    a, b, id = apart(homes, "staging\nport 5432\nowner: ops")
    a.edit(id, "staging\nport 5433\nowner: ops")
    b.edit(id, "staging\nport 6543\nowner: ops")

    entry = merged(a, b, id)
    assert (entry.contested, entry.text) == (True, "staging\nport 5433\nport 6543\nowner: ops")
    assert [[(c.text, c.author) for c in claims] for claims in entry.conflicts] == [
        [("port 5433", "a"), ("port 6543", "b")]
    ]

    b.edit(id, "staging\nport 6543\nowner: ops")
    entry = merged(a, b, id)
    assert (entry.contested, entry.text) == (False, "staging\nport 6543\nowner: ops")


@pytest.mark.parametrize(
    ("by_a", "by_b", "result"),
    [
        ("ONE\ntwo\nthree", "one\ntwo\nTHREE", "ONE\ntwo\nTHREE"),
        ("ONE\ntwo\nthree", "one\nTWO\nthree", "ONE\nTWO\nthree"),
        ("zero\none\ntwo\nthree", "one\ntwo\nthree\nfour", "zero\none\ntwo\nthree\nfour"),
        ("one\nthree", "one\ntwo\nTHREE", "one\nTHREE"),
        ("one\nthree", "one\nTWO\nthree", "one\nTWO\nthree"),
        ("one\nTWO\nthree", "one\nTWO\nthree", "one\nTWO\nthree"),
        ("one\ntwo\nthree\nfour", "one\ntwo\nthree\nfour", "one\ntwo\nthree\nfour"),
    ],
)
def test_changes_that_do_not_clash_merge_cleanly(homes, by_a, by_b, result):
    a, b, id = apart(homes, "one\ntwo\nthree")
    a.edit(id, by_a)
    b.edit(id, by_b)

    entry = merged(a, b, id)

    assert (entry.text, entry.contested) == (result, False)


@pytest.mark.parametrize("by_a", ["port 5433", "# staging\nTODO confirm!\nport 5433\nmore"])
def test_a_changed_line_is_known_though_its_neighbours_change_too(homes, by_a):
    a, b, id = apart(homes, "TODO confirm\nport 5432")
    a.edit(id, by_a)
    b.edit(id, "TODO confirm\nport 6543")

    (claims,) = merged(a, b, id).conflicts

    assert [claim.text for claim in claims] == ["port 5433", "port 6543"]


def test_tags_metadata_and_pins_merge_by_key(homes):
    a, b, id = apart(homes, "fact", tags=["old", "kept"], metadata={"x": 1})
    a.edit(id, "better fact", tags=["from-a"], metadata={"y": [2]})
    b.edit(id, tags=["from-b"], untag=["old"], metadata={"x": None}, pinned=True)

    entry = merged(a, b, id)

    assert (entry.text, entry.contested, entry.pinned) == ("better fact", False, True)
    assert (entry.tags, entry.metadata) == (["from-a", "from-b", "kept"], {"y": [2]})


def test_a_correction_from_a_device_whose_clock_is_years_behind_takes_effect(homes):
    a, slow = homes.open("a"), homes.open("b", clock=lambda: now_us() - 9 * YEAR_US)
    join(slow, a)
    id = a.remember("first", scope="team").id
    a.edit(id, "second")
    sync(a, slow)

    slow.edit(id, "third")

    assert merged(a, slow, id).text == "third"
    assert [version.text for version in a.history(id)] == ["first", "second", "third"]


class RefusesDrafts:
    version = 1

    def refusals(self, run):
        bodies = zip(run.columns.kinds, run.columns.bodies, strict=True)
        return {
            i: "draft"
            for i, (k, body) in enumerate(bodies)
            if b"draft" in body and k != Kind.GOVERN
        }


def test_a_missing_version_blocks_no_later_one(homes):
    a, picky = homes.open("a"), homes.open("b", policy=RefusesDrafts())
    join(picky, a)
    id = a.remember("a draft", scope="team").id
    a.edit(id, "another draft")
    a.edit(id, "final")

    sync(a, picky)

    assert (picky.get(id).text, picky.get(id).contested) == ("final", False)


def test_editing_one_duplicate_corrects_them_all(memory):
    memory.remember("port 5433")
    entry = memory.remember("port 5433")

    memory.edit(entry.id, "port 6543")

    assert texts(memory) == ["port 6543"]


def test_forgetting_erases_every_version_even_one_written_meanwhile(homes):
    a, b, id = apart(homes, "wombat one")
    a.edit(id, "wombat two")
    b.edit(id, "wombat three")
    sync(a, b)

    a.forget(id)
    b.edit(id, "wombat four")
    sync(a, b)

    assert texts(a) == texts(b) == []
    assert files_holding(homes.folder, "wombat") == []


_lines = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=5).map("\n".join)
_device = st.integers(0, 2)


@settings(max_examples=15)
@given(st.lists(st.tuples(_device, _lines) | st.tuples(_device, _device), max_size=12))
def test_any_mix_of_edits_and_syncs_ends_the_same_everywhere(tmp_path_factory, steps):
    homes = Homes(tmp_path_factory.mktemp("edits"))
    team = homes.team("a", "b", "c")
    id = team[0].remember("a\nb\nc", scope="team").id
    sync_all(*team)

    for device, step in steps:
        if isinstance(step, str):
            assert team[device].edit(id, step).text == step
        elif step != device:
            sync(team[device], team[step])
    sync_all(*team)

    assert team[0].get(id) == team[1].get(id) == team[2].get(id)
    homes.close()


def test_concurrent_edits_of_different_lines_merge(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("host one\nport 80", scope="team")
    sync(a, b)

    a.edit(entry.id, "host two\nport 80")
    b.edit(entry.id, "host one\nport 81")
    sync(a, b)

    assert texts(a) == texts(b) == ["host two\nport 81"]


def test_lines_that_two_people_add_alike_show_once(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("build", scope="team")
    sync(a, b)

    a.edit(entry.id, "build\ntest\ndeploy")
    b.edit(entry.id, "lint\nbuild\ntest\ndeploy")
    sync(a, b)

    assert texts(a) == texts(b) == ["lint\nbuild\ntest\ndeploy"]
