"""What two teammates on different versions do. To cover a new operation, add a story here.

A story is a generator over two computers. At each `yield` the two sync, and it is sent what each
then lists, by text. All stories run side by side and share their syncs, so each needs texts of its
own. Those in `EITHER_WAY` run twice, with each version as `one`. Those in `NEW_TO_OLD` are for what
only the present version can do.
"""

from tests.builders import files_holding


def an_entry_arrives_whole(one, other):
    text = f"{one.name} deploys on Tuesdays"
    entry = one.run("remember", text, "--team", "--tag", "ops", "--repo", "example.com/acme/shop")
    _, theirs = yield
    for field in ("id", "author", "scope", "tags", "repo", "created_at"):
        assert theirs[text][field] == entry[field]


def an_entry_is_shared_edited_by_the_other_and_forgotten(one, other):
    first, second = f"{one.name} has a quokka", f"{one.name} has a wombat"
    one.run("share", one.run("remember", first)["id"])
    _, theirs = yield
    other.run("edit", theirs[first]["id"], second)
    ours, theirs = yield
    assert second in ours and first not in ours and first not in theirs
    one.run("forget", ours[second]["id"], "--yes")
    ours, theirs = yield
    assert second not in ours and second not in theirs
    for text in (first, second):
        assert files_holding(one.home, text) == files_holding(other.home, text) == []


def a_personal_entry_stays_at_home(one, other):
    text = f"{one.name} prefers tabs"
    one.run("remember", text)
    ours, _ = yield
    assert text in ours and files_holding(other.home, text) == []


EITHER_WAY = [
    an_entry_arrives_whole,
    an_entry_is_shared_edited_by_the_other_and_forgotten,
    a_personal_entry_stays_at_home,
]
NEW_TO_OLD = []
