"""The catch-up benchmark at a tiny size: what it checks and reports, never how fast."""

import json
from collections import Counter
from dataclasses import replace
from statistics import mean

import pytest
import zstandard
from click.testing import CliRunner

from bench.__main__ import main
from bench.facts import facts
from bench.results import WrongResultError
from bench.sync import race, report
from bench.sync.sample import Sample, digest, record
from bench.sync.ways import HYPERCORE, LORELOG, WAYS, Way


def test_facts_are_repeatable_distinct_and_compress_like_prose():
    made = facts(4_000)
    texts = [fact.text for fact in made]
    joined = "\n".join(texts).encode()

    assert made[:100] == facts(100) != facts(100, seed=1)
    assert len(set(texts)) == len(texts)
    assert 110 < mean(map(len, texts)) < 118
    assert 2.3 < len(joined) / len(zstandard.compress(joined, 1)) < 3
    assert all(300 < count < 500 for count in Counter(fact.repo for fact in made).values())


def test_the_command_prints_lorelogs_ways_and_saves_what_they_ran_on(tmp_path):
    options = ["--entries", "300", "--repeat", "1", "--only", "lorelog", "--output", tmp_path]

    done = CliRunner().invoke(main, ["sync", *map(str, options)])

    assert done.exit_code == 0, done.output
    assert "lorelog, written one at a time" in done.stdout
    (path,) = tmp_path.glob("*.json")
    saved = json.loads(path.read_text())
    assert "cores" in saved["hardware"] and "lorelog" in saved["versions"]
    expected = digest(record(fact, "author", "laptop") for fact in facts(300))
    assert [sample["digest"] for (sample,) in saved["figures"]["300"].values()] == [expected] * 2


@pytest.mark.parametrize(
    "way", [w for w in WAYS if w.package not in (LORELOG, HYPERCORE)], ids=lambda w: w.name
)
def test_a_peers_export_carries_every_record(way):
    documents = pytest.importorskip(f"bench.sync.{way.package}_document")
    records = [record(fact, "author", "laptop") for fact in facts(50)]
    source, receiver = documents.Document(way), documents.Document(way)
    source.fill(records)

    receiver.load(source.export(receiver.version()))

    assert receiver.first() == records[0]
    assert sorted(receiver.records()) == sorted(records)


def test_a_peer_catches_up_from_another_process_in_several_pieces(tmp_path):
    way = Way("automerge", "changes", "list")

    (sample,) = race.race([way], 3_000, 1, tmp_path, print)[way]

    assert sample.digest == digest(record(fact, "author", "laptop") for fact in facts(3_000))
    assert 3_000 * 40 < sample.wire_bytes < 3_000 * 114


def test_a_receiver_that_lacks_an_entry_fails_the_race(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "digest", lambda records: digest([*records, b"never sent"]))

    with pytest.raises(WrongResultError, match="not the source's"):
        race.race([Way("automerge", "changes", "list")], 20, 1, tmp_path, print)


def test_lorelog_is_compared_with_a_peers_best_way_for_each_measure():
    sample = Sample(1.0, 2.0, None, 1, 1, 1, 1, "", 1.0)
    runs = {
        WAYS[0]: [sample],
        Way("loro", "snapshot"): [replace(sample, durable_seconds=0.25, readable_seconds=8.0)],
        Way("loro", "updates"): [replace(sample, durable_seconds=4.0, readable_seconds=4.0)],
    }

    printed = " ".join(report.describe(runs).split())

    assert "| Time until durable | loro, snapshot | 4.00 |" in printed
    assert "| Time until readable | loro, updates | 0.50 |" in printed
