"""A row with no id cannot be known again once it is forgotten, so the import says so."""

from io import StringIO

import pytest

from tests.builders import sync

FILES = {
    "lines": "Likes tea\nLikes wombats\n",
    "markdown": "- Likes tea\n- Likes wombats\n",
    "csv": "text,tags\nLikes tea,\nLikes wombats,\n",
    "jsonl": '{"text": "Likes tea"}\n{"text": "Likes wombats"}\n',
}


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_row_that_may_have_been_forgotten_on_any_device_is_counted(homes, format, dry_run):
    a1, a2 = homes.team("a1", "a2")
    assert a1.import_file(StringIO(FILES[format]), format=format).maybe_forgotten == 0
    a1.forget(a1.list()[0].id)
    sync(a1, a2)

    report = a2.import_file(StringIO(FILES[format]), format=format, dry_run=dry_run)

    assert (report.imported, report.duplicates, report.maybe_forgotten) == (1, 1, 1)


def test_new_rows_of_an_export_raise_no_doubt(homes):
    a, b, export = homes.open("a"), homes.open("b"), StringIO()
    a.remember("Likes tea")
    a.export(export)
    b.forget(b.remember("Likes wombats").id)

    report = b.import_file(StringIO(export.getvalue()))

    assert (report.imported, report.maybe_forgotten) == (1, 0)
