"""A long history is merged in stretches and on shared documents, which must change no result."""

from random import Random

from lorelog.entries import merging
from lorelog.entries.content import Content, Edit


def history(random):
    versions = {random.randbytes(32): Edit((), Content("a\nb\nc", 0), 0, None, None)}
    for _ in range(12):
        parents = tuple(random.choices([*versions][-3:], k=random.choice([1, 1, 2, 3])))
        lines = versions[parents[0]].content.text.split("\n")
        at = random.randrange(len(lines))
        lines[at : at + random.randrange(2)] = random.sample("abxy", random.randrange(1, 3))
        content = Content("\n".join(lines), 0, metadata=random.choice(["", '{"k":1}', '{"k":2}']))
        versions[random.randbytes(32)] = Edit(parents, content, 0, None, None)
    superseded = {parent for edit in versions.values() for parent in edit.parents}
    return versions, sorted(versions.keys() - superseded)


def test_stretches_merge_as_the_whole_history_does(monkeypatch):
    histories = [history(Random(seed)) for seed in range(20)]
    documents, replayed = [], merging._replayed
    monkeypatch.setattr(merging, "_replayed", lambda *a: documents.append(a) or replayed(*a))

    in_stretches = [merging.merge(*one) for one in histories]

    assert len(documents) > len(histories)
    monkeypatch.setattr(merging, "_stretches", lambda ordered, pasts: [ordered])
    assert [merging.merge(*one) for one in histories] == in_stretches
