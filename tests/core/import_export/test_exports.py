import csv
import io
import json
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lorelog import InvalidInputError
from tests.builders import texts
from tests.core.import_export.files import exported, load

each_format = pytest.mark.parametrize("format", ["jsonl", "markdown", "csv"])

AWKWARD = [
    *"=+-@'\";,#<>&!`[]\\ \t\r\n\0\x85\u2028\ufeffaé",
    "e\u0301",
    "&#60;",
    "-->",
    "- ",
    "```",
]
AWKWARD += ['<!-- lorelog {"id"', "text,tags", "{", "---"]
awkward = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=12).map("".join)
labels = awkward.filter(lambda text: "\n" not in text and "\0" not in text)
awkward_entries = st.fixed_dictionaries(
    {
        "text": awkward.filter(str.strip),
        "tags": st.lists(labels, max_size=3),
        "metadata": st.dictionaries(awkward, awkward | st.integers(0, 9) | st.none(), max_size=2),
        "session": labels,
    }
)


def what_was_set(memory):
    entries = map(json.loads, exported(memory).split("\n")[:-1])
    return [entry | {"id": None, "author": None, "device": None} for entry in entries]


@each_format
def test_an_export_brings_every_field_that_was_set_to_a_new_home(homes, format):
    old, new = homes.open("a"), homes.open("b")
    old.remember("both", scope="team", tags=["x", "y, z"], metadata={"k": [1.5]}, repo="h.org/a/b")
    old.remember("both", tags=["x", "y, z"], metadata={"k": [1.5]}, repo="h.org/a/b")
    old.remember("pinned", pinned=True, namespace="n", agent="codex", session="007")
    old.remember("expired", expires_at="2020-01-01", created_at="1969-07-20T20:17:40.5Z")
    old.remember("long " * 50_000)

    report = load(new, exported(old, format))

    assert (report.formats, report.imported, report.remarks) == ([format], 5, [])
    assert what_was_set(new) == what_was_set(old)


@each_format
def test_any_text_comes_back_exactly(homes, format):
    numbers = count()

    @settings(max_examples=6, suppress_health_check=list(HealthCheck))
    @given(st.lists(awkward_entries, min_size=10, max_size=20, unique_by=lambda e: e["text"]))
    def check(entries):
        old, new = (homes.open(f"a{next(numbers)}") for _ in range(2))
        old.remember_many(entries)

        assert load(new, exported(old, format)).problems == []
        assert what_was_set(new) == what_was_set(old)

    check()


@each_format
def test_an_old_export_undoes_no_forget_and_no_edit(homes, format):
    for name in "ab":
        memory = homes.open(name)
        if name == "a":
            memory.remember_many({"text": text} for text in ("doomed", "draft"))
            file = exported(memory, format)
        else:
            load(memory, file)  # In another home, where the entries get other ids.
        draft, doomed = memory.list()
        memory.forget(doomed.id)
        memory.edit(draft.id, "final")
        memory.rebuild()

        report = load(memory, file)

        assert (report.imported, report.forgotten, report.duplicates) == (0, 1, 1)
        assert texts(memory) == ["final"]


@each_format
def test_an_export_that_is_cut_short_revives_nothing(memory, format):
    entry = memory.remember("doomed\nfor good")
    file = exported(memory, format)
    memory.forget(entry.id)

    for end in range(file.index("doomed") + 1, len(file), 7):
        load(memory, file[:end])

    assert memory.list() == []


def test_an_export_revives_nothing_that_it_first_found_here_already(homes):
    a, b = homes.open("a"), homes.open("b")
    a.remember("known to both")
    entry = b.remember("known to both")
    load(b, exported(a))
    b.forget(entry.id)

    assert (load(b, exported(a)).forgotten, b.list()) == (1, [])


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_a_csv_starts_a_formula(memory, separator):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\uff1d1", "a;=1", 'a;"=1']
    memory.remember_many({"text": f, "tags": [f], "agent": f, "session": f} for f in formulas)

    rows = csv.reader(io.StringIO(exported(memory, "csv")[1:]), delimiter=separator)

    starts = {cell.lstrip()[:1] for row in rows for cell in row}
    assert "'" in starts and not starts.intersection("=+-@\uff1d")


def test_a_markdown_viewer_runs_and_fetches_nothing(memory):
    memory.remember("<script>x</script> ![](http://h.org/a.png)", tags=["--><img src=x>"])

    page = MarkdownIt().render(exported(memory, "markdown"))

    assert "&lt;script&gt;" in page and "<img src=x>" not in page and '<img src="' not in page


def test_an_unknown_format_is_refused(memory):
    with pytest.raises(InvalidInputError, match="jsonl, markdown, csv"):
        exported(memory, "xml")


def test_an_import_for_the_team_shares_no_quotation_from_a_prompt(homes, memory):
    memory.remember("I prefer tabs", session="s1", metadata={"evidence": "tabs, unlike Sam"})
    file, other = exported(memory), homes.open("b")

    assert [load(other, file, team=True).imported for _ in range(2)] == [1, 0]
    (entry,) = other.list()
    assert (entry.scope, entry.metadata) == ("team", {})

    other.forget(entry.id)
    assert load(other, file, team=True).forgotten == 1


def test_duplicates_come_back_showing_the_newest_ones_date_and_session(homes, memory):
    memory.remember("fact", tags=["a"], session="1", created_at="2026-01-01")
    memory.remember("fact", tags=["b"], session="2", created_at="2026-06-01")
    new = homes.open("new")

    load(new, exported(memory))

    assert [(e.tags, e.session, e.created_at.month) for e in new.list()] == [(["a", "b"], "2", 6)]


def test_two_tables_joined_with_their_marks_and_headers_import_whole(homes, memory):
    memory.remember("fact")
    joined = homes.open("joined")

    assert load(joined, exported(memory, "csv") * 2).problems == []
    load(joined, "text,tags\none,a\n\ufeffText,Tags\ntwo,b\n", format="csv")

    assert texts(joined) == ["fact", "one", "two"]


@pytest.mark.parametrize("never", ["0", '"0001-01-01T00:00:00Z"', '"0000-00-00 00:00:00"'])
def test_a_zero_for_an_expiry_means_none(memory, never):
    load(memory, f'{{"text": "fact", "expires_at": {never}}}')

    assert [entry.expires_at for entry in memory.list()] == [None]
