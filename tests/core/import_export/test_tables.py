"""CSV and plain lines, and telling them from each other and from damaged files."""

import gzip

import pytest

from lorelog import InvalidInputError, limits
from tests.builders import texts
from tests.core.import_export.files import load, mem0
from tests.tokens import github_token, random_password

CLEAN = 'text,tags,created_at\n"café, au lait","a,b",2026-03-04\n"two\nlines",,2026-03-25 08:05\n'


def seen(memory):
    return [(e.text, e.tags, f"{e.created_at.astimezone():%F %R}") for e in memory.list()[::-1]]


@pytest.mark.parametrize(
    "file",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("é", "e\u0301"),
        f"Notes\n,,\n{CLEAN}\n,,\n",
        f"```csv\n{CLEAN}```\n",
        'sep=;\nContent;Tag;Date\ncafé, au lait;"a;b";04.03.2026\n"two\nlines";;25.03.26 8:05\n',
        'Created At\tTEXT \tTags\n3/4/2026\tcafé, au lait\ta, b\n3/25/2026 8:05 AM\t"two\nlines"\n',
        CLEAN.replace("2026-03-04", "46085").replace("2026-03-25 08:05", "46106.336806"),
    ],
    ids=["clean", "windows", "mac", "title", "pasted", "german", "american", "serial dates"],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(memory, file):
    report = load(memory, file)

    assert (report.formats, report.problems) == (["csv"], [])
    assert seen(memory) == [
        ("café, au lait", ["a", "b"], "2026-03-04 00:00"),
        ("two\nlines", [], "2026-03-25 08:05"),
    ]


def test_a_bad_row_is_named_and_the_rest_go_in(memory):
    file = 'text,date\nfirst,\n"open,\nsecond,\na,b,c\nunsure,03/04/2026\n"last",\n'

    report = load(memory, file)

    assert [problem.line for problem in report.problems] == [3, 5, 6]
    assert "ambiguous" in report.problems[-1].reason
    assert texts(memory) == ["first", "last", "second"]


def test_a_column_that_is_ignored_gets_a_word(memory):
    assert load(memory, "text,owner,tags\nfact,a,t\n").remarks[0].endswith("ignored: 2.")


def test_plain_lines_are_one_fact_each(memory):
    report = load(memory, "Note, it costs 1,200\r\n\r\n  - [draft] one; two  \r\n---\r\n")

    assert (report.formats, texts(memory)) == (
        ["lines"],
        ["Note, it costs 1,200", "[draft] one; two"],
    )


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.json", mem0("one", "two")[:-30].encode(), "line 8: the JSON is damaged"),
        ("cut", mem0("one", "two")[:-30].encode(), "JSON is damaged"),
        ("headless.csv", b"one\ntwo\n", "no header row"),
        ("headless", b"one,a,2026\ntwo,b,2026\n", "no header row"),
        ("packed", gzip.compress(b"one\ntwo\n", mtime=0), "not UTF-8"),
        ("paper", b"%PDF-1.4\n%\xe2\xe3\n1 0 obj\n", "line 2: the file is not UTF-8"),
        ("settings.yaml", b"port: 80\n", "--format"),
    ],
)
def test_a_damaged_or_strange_file_is_refused_whole(memory, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)

    with pytest.raises(InvalidInputError, match=cause):
        memory.import_file(tmp_path / name)
    assert memory.list() == []


def test_json_that_has_lost_its_start_is_not_taken_for_lines(memory):
    report = load(memory, 'xt": "one"}\n{"text": "two"}\n')
    assert (report.problems[0].line, texts(memory)) == (1, ["two"])

    with pytest.raises(InvalidInputError, match="JSON is damaged"):
        load(memory, mem0("three", "four")[20:])


def test_a_format_that_is_given_is_believed(memory):
    load(memory, "{name} is a placeholder\n", format="lines")

    assert texts(memory) == ["{name} is a placeholder"]


def test_input_past_the_limit_is_refused(memory, tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(limits.MAX_IMPORT_BYTES + 1)

    with pytest.raises(InvalidInputError, match="512 MiB"):
        memory.import_file(tmp_path / "huge.txt")


def test_progress_counts_up_to_a_known_total(memory):
    told = []

    load(memory, "fact\n" * 5_000, dry_run=True, progress=lambda *both: told.append(both))

    assert told == [(0, 5_000), (4_096, 5_000), (5_000, 5_000)]


@pytest.mark.parametrize("format", ["lines", "memory-file"])
def test_a_key_pasted_among_lines_is_refused_whole(memory, format):
    begin, end = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
    body = f"{random_password(length=64)}\n" * 3

    report = load(memory, f"a\n{begin}\n{body}{end}\n{github_token()}\nb", format=format)

    assert ([one.line for one in report.problems], texts(memory)) == ([2, 7], ["a", "b"])


def test_a_checklist_is_not_taken_for_json(memory):
    assert load(memory, "[ ] renew the certificate\n[ ] move DNS\n").formats == ["lines"]


def test_a_second_column_for_one_field_is_not_passed_over_in_silence(memory):
    report = load(memory, "Notes,Text\nsince May,We use uv\n")

    assert report.remarks == ['The "notes" column was read only where "text" is empty.']


@pytest.mark.parametrize(
    ("file", "facts", "remark"),
    [
        ("We use uv\nnote,date\nfact,\n", ["fact"], "Line 2 was taken for the header"),
        ("Notes\n\ntext\nfact\n", ["fact"], "Line 3 was taken for the header"),
        ("Notes,\nFact,Owner\nfact,\n", ["fact"], "Line 2 was taken for the header"),
        ("text,,\nfact,,more\n", ["fact"], "ignored: 3."),
        ("text,Text\nfact,more\n", ["fact"], 'second "text" column'),
        ("sep=,\n,\ntext,tags\none,\ntext,tags\ntwo,\n", ["one", "two"], None),
        ("text,deleted_at\none,NULL\ntwo,FALSE\ngone,2026-03-04\n", ["one", "two"], None),
    ],
)
def test_what_a_table_holds_is_read_or_gets_a_word(memory, file, facts, remark):
    report = load(memory, file, format="csv")

    assert (texts(memory), report.problems) == (facts, [])
    assert [remark in said for said in report.remarks] == [True] * bool(remark)


def test_a_word_processor_s_bullets_are_no_table(memory):
    load(memory, "\u2022\tone\n\u2022\ttwo\n")

    assert texts(memory) == ["one", "two"]
