"""Checking and mending each file of a home that can be, with no peer and no question."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from lorelog.base import system
from lorelog.base.home import Home
from lorelog.engine.log.audit import Fault
from lorelog.engine.store.side_database import SideDatabase, TableGroup
from lorelog.entries.store import EntryStore
from lorelog.errors import DamagedError, InvalidInputError, StoreError
from lorelog.memory.local_contents import sessions_database
from lorelog.memory.parts import Parts
from lorelog.repair.report import Repaired
from lorelog.repair.state import rebuild_if_damaged
from lorelog.settings.file import SettingsFile
from lorelog.workspace import host


def mend_files(
    home: Home,
    others: Sequence[SideDatabase] = (),
    *,
    may_start_over: Callable[[], bool] = lambda: False,
    is_unattended: bool = False,
) -> Repaired:
    """`others` are the databases that the packages above this one keep in the home."""
    report = Repaired()
    _mend_settings(home, report, is_unattended=is_unattended)
    for database in (sessions_database(home), _workspace_database(home), *others):
        done, lost = database.mend() or ([], [])
        report.mended += done
        report.not_saved += lost
    rebuild_if_damaged(home, report, may_start_over=may_start_over)
    with closing(Parts(home)) as parts:
        _mend_keys(parts.store, report)
    with system.explained(home.folder):
        home.damage_mark.unlink(missing_ok=True)
    return report


def damaged_files(store: EntryStore, others: Sequence[SideDatabase] = ()) -> list[Fault]:
    """Those besides `state.db`, which `Memory.verify` checks."""
    home, identity = store.home, store.replica.read_access().identity
    databases = (sessions_database(home), _workspace_database(home), *others)
    paths = [database.path for database in databases if not database.is_sound()]
    paths += [] if identity.is_reader else _damaged_keys(store)
    faults = [Fault(f"{path} is damaged") for path in paths]
    if identity.is_reader:  # It keeps no key.
        return faults
    for check in (store.settings.check, lambda: store.replica.keyring.device_key(identity.device)):
        try:
            check()
        except DamagedError as error:
            faults.append(Fault(error.problem))
    return faults


def _workspace_database(home: Home) -> SideDatabase:
    return SideDatabase(
        home.folder / "workspace.db",
        host.open_database,
        [
            TableGroup("tokens", ["tokens"]),
            TableGroup("accounts", ["accounts", "evaluations", "calls"]),
            TableGroup("rooms", ["rooms", "turns", "waiting_turns", "repeats"]),
        ],
    )


def _mend_settings(home: Home, report: Repaired, *, is_unattended: bool) -> None:
    """Unattended, it neither undoes what someone may be typing nor falls back to the defaults."""
    settings = SettingsFile(home.settings)
    try:
        settings.check()
    except (DamagedError, InvalidInputError) as error:
        if is_unattended and not isinstance(error, DamagedError):
            return
        if settings.restore():
            report.mended.append(f"{home.settings} was damaged, and was put back as it last was.")
        elif not is_unattended:
            settings.discard()
            report.not_saved.append(
                f"The settings in {home.settings} are lost, so the defaults hold. Mark your "
                "never-share repositories and add your archive again."
            )


def _damaged_keys(store: EntryStore) -> list[Path]:
    access, saved = store.replica.read_access(), store.replica.identity_file
    device = access.roster.devices[access.identity.device]
    keys = store.replica.keyring.damaged(device.key, device.person, device.certificate)
    return [*keys, saved.path] if saved.path.exists() and not saved.read() else keys


def _mend_keys(store: EntryStore, report: Repaired) -> None:
    keyring, identity = store.replica.keyring, store.replica.read_access().identity
    damaged = _damaged_keys(store)
    for path in (path for path in damaged if path.suffix == ".pem"):
        path.unlink()  # The next connection writes it.
    store.replica.save_identity()
    keyring.make_copies(identity.device, identity.person)
    beyond_help = _damaged_keys(store)
    report.mended += [
        f"{path} was damaged, and was made again from its copy."
        for path in damaged
        if path not in beyond_help
    ]
    if any("recovery" in path.name for path in beyond_help):
        keyring.discard_recovery_key(identity.person)
        report.not_saved.append(
            "The recovery key that waited on this computer is lost. Unless you have saved it "
            "elsewhere, nothing can be restored from an archive; invite a second computer of yours."
        )
    try:
        keyring.device_key(identity.device)
    except DamagedError:
        raise StoreError(
            f"both copies of this computer's key in {store.home.keys} are lost, so it can read "
            "but not write or sync; put them back from a backup, or `lorelog export`, and join "
            "or restore from a new home"
        ) from None
