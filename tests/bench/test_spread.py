"""The simulated networks at a tiny size: what is counted, checked and reported."""

import json
from random import Random
from statistics import mean

import pytest
from click.testing import CliRunner

from bench.results import WrongResultError
from bench.simulator.links import Links
from bench.spread import simulation
from bench.spread.cases import CONDITIONS, Case, Conditions, cases
from bench.spread.command import command
from bench.spread.simulation import simulate
from lorelog import limits
from lorelog_replication.protocol.reconciler import Reconciler
from lorelog_replication.protocol.sender import Sender

LATENCY = CONDITIONS[0]
STORM = Conditions("storm", loss=0.1, churn_per_second=0.2)


def test_between_two_nodes_an_operation_takes_one_hop_and_arrives_once():
    outcome = simulate(Case(2, LATENCY, operations=6))

    assert (outcome.mean_hops, outcome.max_hops, outcome.duplicates_per_operation) == (1, 1, 0)
    assert 0 < outcome.median_delivery_seconds <= outcome.p99_delivery_seconds


def test_a_seed_gives_the_same_outcome_with_and_without_the_shortcuts():
    case = Case(12, STORM, operations=8, seed=3)

    outcome = simulate(case)

    assert outcome == simulate(case, with_shortcuts=False)
    assert outcome.kills > 0 and outcome.max_hops > 1


def test_the_duplicates_counted_are_those_that_the_nodes_saw(monkeypatch):
    reconcilers, begin = [], Reconciler.__init__
    monkeypatch.setattr(Reconciler, "__init__", lambda *a: reconcilers.append(a[0]) or begin(*a))
    monkeypatch.setattr(limits, "EAGER_PEER_GRACE_SECONDS", 0.001)

    outcome = simulate(Case(8, STORM, operations=10))

    seen = sum(reconciler.duplicates for reconciler in reconcilers)
    assert seen > 0
    assert outcome.duplicates_per_operation == seen / 10
    assert outcome.duplicates_per_delivery == seen / (10 * 7)


def test_a_protocol_that_sends_nothing_fails_the_run(monkeypatch):
    monkeypatch.setattr(Sender, "next_batch", lambda supply: None)
    monkeypatch.setattr(simulation, "_PATIENCE_SECONDS", 2)

    with pytest.raises(WrongResultError, match="0 of 4 deliveries"):
        simulate(Case(3, LATENCY, operations=2))


def test_loss_holds_up_its_share_of_small_sends_and_most_large_ones():
    links, rng = Links((0.01,), (0,), loss=0.1), Random(0)

    def late_share(size_bytes):
        return mean(links.delay_seconds(0.01, size_bytes, rng) > 0.2 for _ in range(2_000))

    assert 0.08 < late_share(100) < 0.12
    assert late_share(60_000) > 0.95


def test_a_large_network_gets_less_work_unless_more_is_asked_for():
    def planned(*given):
        return [(case.conditions.name, case.operations) for case in cases(*given, seed=0)]

    assert planned([100], [], None) == [("latency", 100), ("loss", 100), ("churn", 100)]
    assert planned([1_000], [], None) == [("churn", 20)]
    assert planned([1_000], ["loss"], 50) == [("loss", 50)]


def test_the_command_prints_a_row_for_each_case_and_saves_figures_and_plots(tmp_path):
    pytest.importorskip("matplotlib")
    options = f"--nodes 4 --nodes 3 --conditions loss --operations 2 --output {tmp_path}"

    done = CliRunner().invoke(command, options.split())

    assert done.exit_code == 0, done.output
    assert done.stdout.count("| loss ") == 2
    (saved,) = tmp_path.glob("*.json")
    assert [one["case"]["nodes"] for one in json.loads(saved.read_text())["figures"]] == [4, 3]
    assert len(list(tmp_path.glob("*.png"))) == 3
