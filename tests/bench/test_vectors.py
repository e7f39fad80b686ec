from itertools import count

from bench import vectors
from bench.interfaces import prose
from lorelog import limits
from lorelog.search import service
from lorelog.search.embedders import embedder_name
from tests.vectors import Cheap


def test_every_way_ends_with_all_entries_searchable_by_meaning(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "load_embedder", lambda spec, **_: Cheap(embedder_name(spec)))
    monkeypatch.setattr(prose, "texts", lambda: (f"Fact{n} names part{n}" for n in count()))
    monkeypatch.setattr(limits, "INVITE_POLL_SECONDS", 0.1)

    seconds = vectors.measure(100, tmp_path, "local", 100, tmp_path / "cache")

    ways = [vectors.EMBEDDING, vectors.DIRECT, vectors.THROUGH_ARCHIVE, vectors.RESTORING]
    assert list(seconds) == ways
