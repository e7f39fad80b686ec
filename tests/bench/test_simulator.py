"""A quick set of seeds, and proof that each checker notices when its protection is taken out."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from bench.simulator import archiving, scenario
from bench.simulator.__main__ import main
from bench.simulator.checkers import damage
from bench.simulator.scenario import simulate
from lorelog import Memory
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.run import Run
from lorelog.engine.log.stored_run import StoredRun
from lorelog.engine.roster import resolution
from lorelog.engine.roster.access import AccessState
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.store.database import Database
from lorelog.entries import lifecycle, sharing
from lorelog.entries.content import EntryKind
from lorelog.entries.projection import Projection
from lorelog.memory.internals import replica_of
from lorelog.search.index import SearchIndex
from lorelog_replication.archive import blob, comparison, heads
from lorelog_replication.archive.object_layout import blobs_of
from lorelog_replication.archive.packer import Packer
from lorelog_replication.archive.state import ArchiveState
from lorelog_replication.protocol.bodies import BodyReconciler
from lorelog_replication.protocol.inventory import Inventory
from lorelog_replication.protocol.sender import Sender


def fires(checker, *, from_seed=0):
    """Whether that checker is the one to fail in some seed. Starting near one saves time."""
    return any(simulate(seed).checker == checker for seed in range(from_seed, from_seed + 100))


def run_simulator(*arguments, hash_seed="0"):
    command = [sys.executable, "-m", "bench.simulator", *arguments]
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    root = Path(__file__).parents[2]
    return subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)


@pytest.fixture
def with_archive(monkeypatch):
    monkeypatch.setattr(scenario, "_ARCHIVE_ODDS", 1)


@pytest.fixture
def with_flips(monkeypatch):
    monkeypatch.setattr(scenario, "_FLIP_ODDS", (1, 1))


def pass_until(*happenings, at_least=0):
    """Run seeds, which must pass, until each of these has happened."""
    awaited = set(happenings)
    for count, outcome in enumerate(map(simulate, range(150)), 1):
        assert not outcome.failure, f"seed {outcome.seed}: {outcome.failure}"
        awaited -= (+outcome.tally).keys()
        if not awaited and count >= at_least:
            return
    raise AssertionError(f"no seed reaches {sorted(awaited)}")


def test_a_team_keeps_every_promise_through_every_kind_of_fault():
    pass_until(
        *("partition", "one-way partition", "cut connection", "crash within a transaction"),
        *("restored backup", "cloned home", "clock years off", "other secret rules"),
        *("remove a device", "mutual removal", "by a removed device: forget", "review", "leave"),
        *("remember in bulk", "edit", "share", "forget", "join by recovery key"),
        *("retire", "replace", "dispute", "replace each other", "unretire", "confirm"),
        "review: reject forget of a shared copy",
        at_least=24,
    )


def test_an_archive_keeps_its_promises_through_a_bad_storage_and_disk(with_archive, with_flips):
    pass_until(
        *("storage: dropped put", "storage: dropped deletion", "storage: failed call"),
        *("crash within a flush", "archive: restore", "archive: blob deleted after its grace"),
        *("flipped bit in a body", "flipped bit in another column", "repair"),
    )


def test_a_seed_gives_the_same_run_in_any_process():
    def has_everything(outcome):
        return outcome.tally["archive"] and outcome.tally["flipped bit in another column"]

    here = next(filter(has_everything, map(simulate, range(15, 300))))
    seed, fingerprint = here.seed, here.fingerprint
    one, other = (run_simulator("--seed", str(seed), hash_seed=hash_seed) for hash_seed in "12")

    assert (one.returncode, one.stdout) == (0, other.stdout)
    assert one.stdout.endswith(f"seed {seed}: passed\nrun {fingerprint}\n")


def test_a_failure_prints_its_seed(monkeypatch, capsys):
    monkeypatch.setattr(Sender, "next_batch", lambda self: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["simulator", "--first", "41", "--seeds", "1"])

    assert main() == 1
    assert "seed 41 FAILED" in capsys.readouterr().out


def test_digests_differ_if_tips_are_compared_by_position_and_not_by_hash(monkeypatch):
    def missing_tip(self, log):
        top = max((tip.seq for tip in self._holdings.tips(log)), default=0)
        return next((tip for tip in self.theirs.get(log, ()) if tip.seq > top), None)

    monkeypatch.setattr(Inventory, "missing_tip", missing_tip)

    assert fires("convergence", from_seed=7)


def test_an_entry_is_wrongly_retired_if_an_unretire_is_ignored(monkeypatch):
    real = lifecycle.open_retirements

    def without_unretires(held):
        return real([one for one in held if not isinstance(one[1], lifecycle.Unretire)])

    monkeypatch.setattr(lifecycle, "open_retirements", without_unretires)

    assert fires("retiring", from_seed=3)


def test_entries_differ_if_bodies_that_a_relay_refused_are_never_fetched(monkeypatch):
    monkeypatch.setattr(Ledger, "supply", lambda self, bodies: None)

    assert fires("convergence", from_seed=17)


def test_rebuilt_views_differ_if_an_edit_leaves_old_search_terms_behind(monkeypatch):
    monkeypatch.setattr(SearchIndex, "remove", lambda self, rows: None)

    assert fires("views")


def test_a_forgotten_entry_returns_if_a_forget_does_not_reach_the_views(monkeypatch):
    monkeypatch.setattr(Projection, "on_erase", lambda self, headers: None)
    monkeypatch.setattr(Projection, "_refresh", lambda self, refs: None)

    assert fires("forgetting")


def test_forgotten_text_stays_in_a_file_if_the_write_ahead_log_is_not_emptied(monkeypatch):
    monkeypatch.setattr(Database, "_finish_erasure", lambda self, mark, patience_seconds: None)

    assert fires("forgetting")


def test_an_echo_does_not_excuse_an_original_that_outlives_its_copy(monkeypatch):
    def echo_alone(*arguments):
        return [
            (scope, new) for scope, new in real(*arguments) if new.kind == EntryKind.FORGET_CASCADED
        ]

    real = sharing._cascade_forget
    monkeypatch.setattr(sharing, "_cascade_forget", echo_alone)

    assert fires("forgetting", from_seed=16)


def test_a_write_is_lost_if_it_is_acknowledged_before_it_is_committed(monkeypatch):
    transaction, remember_many, delays = Database._transaction, Memory.remember_many, Counter()

    def remember_without_waiting(self, entries):
        delays[replica_of(self).db] = 12
        return remember_many(self, entries)

    @contextmanager
    def committed_some_writes_later(self, begin):
        if not (self.is_writing and delays[self]):
            with transaction(self, begin):
                yield
            return
        if not self.connection.in_transaction:
            self.execute(begin)
        yield
        delays[self] = 0 if self.get_meta("erasure pending") else delays[self] - 1
        if not delays[self]:
            self.execute("COMMIT")

    monkeypatch.setattr(Memory, "remember_many", remember_without_waiting)
    monkeypatch.setattr(Database, "_transaction", committed_some_writes_later)

    assert fires("durability", from_seed=14)


def test_personal_logs_leak_if_every_member_may_see_every_scope(monkeypatch):
    def visible_to(self, device):
        return tuple(self.scopes.values()) if self.roster.is_active(device) else ()

    monkeypatch.setattr(AccessState, "visible_to", visible_to)

    assert fires("privacy")


def test_a_removed_device_is_still_sent_news_if_sessions_ignore_removals(monkeypatch):
    real = AccessState.visible_to
    monkeypatch.setattr(
        AccessState, "visible_to", lambda self, key: real(self, key) or (self.identity.network,)
    )

    assert fires("privacy")


def test_rosters_differ_if_concurrent_acts_are_taken_in_order_of_arrival(monkeypatch):
    monkeypatch.setattr(resolution, "sorted", lambda items, key=None: list(items), raising=False)

    assert fires("roster", from_seed=3)


def test_writes_after_a_removal_show_if_cuts_are_ignored(monkeypatch):
    monkeypatch.setattr(RosterAuthority, "_within_cutoffs", lambda self, access, header: True)

    assert fires("roster", from_seed=2)


def test_a_converged_network_keeps_talking_if_senders_ignore_what_a_peer_holds(monkeypatch):
    def take(self, log, budget_bytes):
        if log in vars(self).setdefault("sent_once", set()) or log.scope != self._network:
            return real(self, log, budget_bytes)
        self.sent_once.add(log)
        return [run.encode() for run in self._runs.after(log.id)]

    real = Sender._take
    monkeypatch.setattr(Sender, "_take", take)

    assert fires("quiet")


def test_an_honest_peer_is_accused_if_runs_are_sent_out_of_order(monkeypatch):
    real = Sender._take
    monkeypatch.setattr(Sender, "_take", lambda *arguments: real(*arguments)[::-1])

    assert fires("conduct", from_seed=3)


def test_a_service_spins_if_a_timer_is_never_cleared(monkeypatch):
    monkeypatch.setattr(BodyReconciler, "tick", lambda self, now: None)

    assert fires("conduct", from_seed=8)


def test_a_restore_fails_if_the_old_head_is_deleted_at_once(monkeypatch, with_archive):
    def publish(self, group, **options):
        old = self._own(group.scope)
        real(self, group, **options)
        if self._own(group.scope) != old:
            self._layout.discard(seen.name for seen in old)

    real = heads.Heads.publish
    monkeypatch.setattr(heads, "_KEY_COPIES", 10**6)
    monkeypatch.setattr(heads.Heads, "publish", publish)

    assert fires("restoring")


def test_a_restore_fails_if_compacted_blobs_are_deleted_at_once(monkeypatch, with_archive):
    monkeypatch.setattr(ArchiveState, "ages", lambda self, prefix, names: dict.fromkeys(names, 1))
    monkeypatch.setattr(heads.Heads, "delete_outdated", lambda self, group: None)

    assert fires("restoring")


@pytest.fixture
def with_unverified_rewrites(monkeypatch, with_archive, with_flips):
    """A successor is made from the rows of the log, and nothing checks it."""

    def rewrite_erased(self, group):
        appraised = comparison.appraise(self._replica, self._state, group.scope)
        if doomed := [found.blob.name for found in appraised if found.has_forgotten]:
            table, secret = self._replica.runs, self._heads.secret_for(group)
            with self._replica.db.read():
                logs = [table.number_of(log.id) for log in table.tips_in(group.scope)]
                runs = [Run(*row[:6]) for log in logs for row in table.unchecked(log)]
            name = self._layout.put(blobs_of(group.scope), data := blob.pack(secret, runs))
            self._layout.discard(doomed)
            with self._state.db.write():
                self._state.catalog.add(name, group.scope, len(data), runs)
                self._state.catalog.remove(doomed)

    monkeypatch.setattr(Packer, "_rewrite_erased", rewrite_erased)
    monkeypatch.setitem(scenario._FLIP_WEIGHTS, archiving.forget_beside_a_flip, 30)


def test_a_flipped_bit_reaches_the_archive_if_a_rewrite_is_unverified(with_unverified_rewrites):
    assert fires("damage", from_seed=4)


def test_a_restore_fails_if_a_blob_is_replaced_unverified(monkeypatch, with_unverified_rewrites):
    monkeypatch.setattr(damage, "report_put", lambda *arguments: None)  # It would fire first.

    assert fires("restoring", from_seed=4)


def test_forgotten_text_stays_in_the_archive_if_no_blob_is_rewritten(monkeypatch, with_archive):
    monkeypatch.setattr(Packer, "_rewrite_erased", lambda self, group: None)

    assert fires("archived")


def test_the_archive_falls_short_if_nobody_flushes_for_teammates(monkeypatch, with_archive):
    def flush(self, groups, only_own, most_small):
        real(self, groups, only_own=True, most_small=most_small)

    real = Packer.flush
    monkeypatch.setattr(Packer, "flush", flush)

    assert fires("archived")


def test_a_flipped_bit_is_shown_or_sent_if_runs_are_read_unchecked(monkeypatch, with_flips):
    monkeypatch.setattr(StoredRun, "unchanged", lambda self: Run(*self[:6]))

    assert fires("damage", from_seed=6)


def test_a_damaged_body_stays_lost_if_a_good_copy_is_not_taken(monkeypatch, with_flips):
    monkeypatch.setattr(Ledger, "supply", lambda self, bodies: None)

    assert fires("damage", from_seed=12)
