"""What two teammates on different versions do. To cover a new operation, add a story here.

A story is a generator over two computers. At each `yield` the two sync, and it is sent what each
then lists, by text. All stories run side by side and share their syncs, so each needs texts of its
own. Those in `EITHER_WAY` run twice, with each version as `one`. The other two lists are for what
only one version can do.
"""

from tests.builders import files_holding
from tests.core.secrets.written import value
from tests.repositories import repository

RETIRED = "The fax number is on the door"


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


def what_only_the_old_rules_let_in_still_arrives(old, new):
    text = f"The staging database password is {value(0)}"
    old.run("remember", text, "--team")
    _, theirs = yield
    assert text in theirs


def a_move_and_a_tag_show_and_outlast_an_old_edit(new, old):
    first, second = "The shop runs on port 5433", "The shop runs on port 6543"
    id = new.run("remember", first, "--team", "--repo", "example.com/acme/one")["id"]
    new.run("edit", id, "--repo", "example.com/acme/two")
    new.run("edit", id, "--tag", "ports")
    _, theirs = yield
    assert (theirs[first]["repo"], theirs[first]["tags"]) == ("example.com/acme/two", ["ports"])
    old.run("edit", id, second)
    ours, _ = yield
    assert (ours[second]["repo"], ours[second]["tags"]) == ("example.com/acme/two", ["ports"])


def a_tag_merges_with_an_old_edit_made_apart(new, old):
    first, second = "Backups run at two", "Backups run at three"
    id = new.run("remember", first, "--team")["id"]
    yield
    new.run("edit", id, "--tag", "backups")
    old.run("edit", id, second)
    for listed in (yield):
        assert (listed[second]["tags"], listed[second]["contested"]) == (["backups"], False)


def a_repositorys_alias_is_stored_and_not_acted_on(new, old):
    text, before, after = "The till is slow", "example.com/acme/till", "example.com/acme/checkout"
    clone = repository(new.cwd / "checkout", origin=f"https://{after}")
    new.run("remember", text, "--team", "--repo", before)
    new.run("repo", "join", before, cwd=clone)
    ours, theirs = yield
    assert (ours[text]["repo"], theirs[text]["repo"]) == (after, before)
    assert files_holding(old.home, after)


def a_replacement_is_stored_and_an_old_forget_erases_its_reason(new, old):
    first, second, reason = "Mail goes by SendGrid", "Mail goes by SES", "A numbat ate the contract"
    id = new.run("remember", first, "--team")["id"]
    successor = new.run("remember", second, "--team", "--path", "mail/*.py")["id"]
    new.run("retire", id, "--reason", reason, "--replaced-by", successor)
    new.run("confirm", successor)
    ours, theirs = yield
    assert first not in ours and {first, second} <= theirs.keys()
    assert files_holding(old.home, reason)
    old.run("edit", successor, "--tag", "mail")
    old.run("forget", id, "--yes")
    ours, _ = yield
    assert (ours[second]["confirmed"], ours[second]["paths"]) == (True, ["mail/*.py"])
    assert files_holding(old.home, reason) == files_holding(new.home, reason) == []
    [forget] = [event for event in new.run("activity") if event["id"] == id]
    assert (forget["action"], forget["author"], forget["at"]) == ("forgot", "o", None)


def a_retirement_outlasts_an_old_edit_and_is_undone(new, old):
    first, second = "Logs are kept for a week", "Logs are kept for a month"
    id = new.run("remember", first, "--team")["id"]
    new.run("retire", id)
    yield
    old.run("edit", id, second)
    ours, theirs = yield
    assert second in theirs and second not in ours
    new.run("unretire", id)
    for listed in (yield):
        assert second in listed


def a_retirement_takes_effect_once_upgraded(new, old):
    new.run("retire", new.run("remember", RETIRED, "--team")["id"])
    _, theirs = yield
    assert RETIRED in theirs


EITHER_WAY = [
    an_entry_arrives_whole,
    an_entry_is_shared_edited_by_the_other_and_forgotten,
    a_personal_entry_stays_at_home,
]
OLD_TO_NEW = [what_only_the_old_rules_let_in_still_arrives]
NEW_TO_OLD = [
    a_move_and_a_tag_show_and_outlast_an_old_edit,
    a_tag_merges_with_an_old_edit_made_apart,
    a_repositorys_alias_is_stored_and_not_acted_on,
    a_replacement_is_stored_and_an_old_forget_erases_its_reason,
    a_retirement_outlasts_an_old_edit_and_is_undone,
    a_retirement_takes_effect_once_upgraded,
]
