"""The library, in this process."""

from functools import partial
from io import StringIO
from itertools import islice

from bench.interfaces.rig import REPO, Rig, expect
from lorelog import Memory

NAME = "Library"
REBUILD, EMBED, REMEMBER, FORGET = "rebuild", "embed everything", "remember", "forget"

_IMPORTED = 1_000


def run(rig: Rig) -> None:
    time = partial(rig.time, NAME)
    with rig.open() as memory:
        time(REBUILD, memory.rebuild)
        if rig.embedder != "keyword":
            expect(time(EMBED, memory.update_views) is None, EMBED)
    for _ in range(rig.repeat):
        expect(time("open, and read the newest", partial(_first_read, rig)), "a first read")
    with rig.open() as memory:
        time("first recall", partial(memory.recall, "how are errors reported?"))
        for feature, repo in (("recall", None), ("recall in one repository of ten", REPO)):
            for text in rig.questions():
                hits = time(feature, partial(memory.recall, text, repo=repo))
                expect(text in [hit.entry.text for hit in hits], feature)
        for _ in range(rig.repeat):
            _life_of_an_entry(rig, memory)
        count = time("status", memory.status).entries
        expect(time("export", partial(memory.export, StringIO())) == count, "export")
        expect(time("verify", memory.verify) == [], "verify")
        lines = StringIO("\n".join(islice(rig.fresh, _IMPORTED)))
        report = time(
            f"import {_IMPORTED:,} lines", partial(memory.import_file, lines, format="lines")
        )
        expect(report.imported == _IMPORTED, "import")
        memory.update_views()


def _first_read(rig: Rig) -> object:
    with rig.open() as memory:
        return memory.list(limit=1)


def _life_of_an_entry(rig: Rig, memory: Memory) -> None:
    time, (first, second, third) = partial(rig.time, NAME), islice(rig.fresh, 3)
    entry = time(REMEMBER, partial(memory.remember, first))
    expect(time("list 50", partial(memory.list, limit=50))[0] == entry, "list")
    expect(time("edit", partial(memory.edit, entry.id, second)).text == second, "edit")
    expect(time("share", partial(memory.share, entry.id))[0].scope == "team", "share")
    draft = time("propose", partial(memory.propose, third))
    assert draft
    approved = time("approve", partial(memory.drafts.approve, draft.id)).entry
    expect(approved and time(FORGET, partial(memory.forget, approved.id)), FORGET)
