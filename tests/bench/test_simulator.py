"""A quick set of seeds, and proof that each checker notices when its protection is taken out."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from bench.simulator.__main__ import main
from bench.simulator.scenario import simulate
from lorelog import Memory
from lorelog.entries.projection import Projection
from lorelog.log.ledger import Ledger
from lorelog.roster import resolution
from lorelog.roster.authority import RosterAuthority
from lorelog.roster.standing import Standing
from lorelog.search.index import SearchIndex
from lorelog.store.database import Database
from lorelog_replication.protocol.bodies import BodyExchange
from lorelog_replication.protocol.inventory import Inventory
from lorelog_replication.protocol.supply import Supply


def fires(checker, *, from_seed=0):
    """Whether that checker is the one to fail in some seed. Starting near one saves time."""
    return any(simulate(seed).checker == checker for seed in range(from_seed, from_seed + 100))


def run_simulator(*arguments, hash_seed="0"):
    command = [sys.executable, "-m", "bench.simulator", *arguments]
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    root = Path(__file__).parents[2]
    return subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)


def test_a_team_keeps_every_promise_through_every_kind_of_fault():
    rare = (34, 521, 3940)  # in which reviews meet shared entries
    outcomes = [simulate(seed) for seed in (*range(24), *rare)]

    assert {outcome.seed: outcome.failure for outcome in outcomes if outcome.failure} == {}
    happened = sum((outcome.tally for outcome in outcomes), Counter())
    assert happened.keys() >= {
        *("partition", "one-way partition", "cut connection", "crash within a transaction"),
        *("restored backup", "cloned home", "clock years off", "other secret rules"),
        *("remove a device", "mutual removal", "by a removed device: forget", "review", "leave"),
        *("remember in bulk", "edit", "share", "forget", "join by recovery key"),
    }


def test_a_seed_gives_the_same_run_in_any_process():
    one, other = (run_simulator("--seed", "7", hash_seed=hash_seed) for hash_seed in "12")

    assert (one.returncode, one.stdout) == (0, other.stdout)
    assert one.stdout.endswith(f"seed 7: passed\nrun {simulate(7).fingerprint}\n")


def test_a_failure_prints_its_seed(monkeypatch, capsys):
    monkeypatch.setattr(Supply, "next_batch", lambda self: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["simulator", "--first", "41", "--seeds", "1"])

    assert main() == 1
    assert "seed 41 FAILED" in capsys.readouterr().out


def test_digests_differ_if_tips_are_compared_by_position_and_not_by_hash(monkeypatch):
    def missing_tip(self, log):
        top = max((tip.seq for tip in self._holdings.tips(log)), default=0)
        return next((tip for tip in self.theirs.get(log, ()) if tip.seq > top), None)

    monkeypatch.setattr(Inventory, "missing_tip", missing_tip)

    assert fires("convergence", from_seed=12)


def test_entries_differ_if_bodies_that_a_relay_refused_are_never_fetched(monkeypatch):
    monkeypatch.setattr(Ledger, "supply", lambda self, bodies: None)

    assert fires("convergence", from_seed=13)


def test_rebuilt_views_differ_if_an_edit_leaves_old_search_terms_behind(monkeypatch):
    monkeypatch.setattr(SearchIndex, "remove", lambda self, rows: None)

    assert fires("views")


def test_a_forgotten_entry_returns_if_a_forget_does_not_reach_the_views(monkeypatch):
    monkeypatch.setattr(Projection, "_refresh", lambda self, refs: None)

    assert fires("forgetting")


def test_forgotten_text_stays_in_a_file_if_the_write_ahead_log_is_not_emptied(monkeypatch):
    monkeypatch.setattr(Database, "_finish_erasure", lambda self, mark, patience_seconds: None)

    assert fires("forgetting")


def test_a_write_is_lost_if_it_is_acknowledged_before_it_is_committed(monkeypatch):
    transaction, remember_many, delays = Database._transaction, Memory.remember_many, Counter()

    def remember_without_waiting(self, entries):
        delays[self.replica.db] = 12
        return remember_many(self, entries)

    @contextmanager
    def committed_some_writes_later(self, begin):
        if not (self._writing and delays[self]):
            with transaction(self, begin):
                yield
            return
        if not self._connection.in_transaction:
            self.execute(begin)
        yield
        delays[self] = 0 if self.fact("erasure pending") else delays[self] - 1
        if not delays[self]:
            self.execute("COMMIT")

    monkeypatch.setattr(Memory, "remember_many", remember_without_waiting)
    monkeypatch.setattr(Database, "_transaction", committed_some_writes_later)

    assert fires("durability")


def test_personal_logs_leak_if_every_member_may_see_every_scope(monkeypatch):
    def visible_to(self, device):
        return tuple(self.scopes.values()) if self.roster.is_active(device) else ()

    monkeypatch.setattr(Standing, "visible_to", visible_to)

    assert fires("privacy")


def test_a_removed_device_is_still_sent_news_if_sessions_ignore_removals(monkeypatch):
    real = Standing.visible_to
    monkeypatch.setattr(
        Standing, "visible_to", lambda self, key: real(self, key) or (self.identity.network,)
    )

    assert fires("privacy")


def test_rosters_differ_if_concurrent_acts_are_taken_in_order_of_arrival(monkeypatch):
    monkeypatch.setattr(resolution, "sorted", lambda items, key=None: list(items), raising=False)

    assert fires("roster")


def test_writes_after_a_removal_show_if_cuts_are_ignored(monkeypatch):
    monkeypatch.setattr(RosterAuthority, "_within_cuts", lambda self, standing, header: True)

    assert fires("roster", from_seed=14)


def test_a_converged_network_keeps_talking_if_senders_ignore_what_a_peer_holds(monkeypatch):
    def take(self, log, budget_bytes):
        if log in vars(self).setdefault("sent_once", set()) or log.scope != self._network:
            return real(self, log, budget_bytes)
        self.sent_once.add(log)
        return [run.encode() for run in self._runs.after(log.id)]

    real = Supply._take
    monkeypatch.setattr(Supply, "_take", take)

    assert fires("quiet")


def test_an_honest_peer_is_accused_if_runs_are_sent_out_of_order(monkeypatch):
    real = Supply._take
    monkeypatch.setattr(Supply, "_take", lambda *arguments: real(*arguments)[::-1])

    assert fires("conduct")


def test_a_service_spins_if_a_timer_is_never_cleared(monkeypatch):
    monkeypatch.setattr(BodyExchange, "tick", lambda self, now: None)

    assert fires("conduct")
