"""Checks all that setup does, and the store. Whatever is not well comes with a way to mend it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from lorelog import LorelogError, Memory, embedder_name, limits, load_embedder
from lorelog.base import paths
from lorelog.base.home import Home
from lorelog.base.times import to_datetime
from lorelog.errors import ArchiveError, EmbedderError
from lorelog.repair.report import unseen_repairs
from lorelog.sessions.spool import Spool
from lorelog.settings import Settings
from lorelog.settings.file import SettingsFile
from lorelog_cli import archiving
from lorelog_cli.display import network
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import counted, local_time
from lorelog_cli.service import supervisors, watchdog
from lorelog_cli.setup import completion
from lorelog_cli.setup.agents import Agent, known_agents
from lorelog_cli.setup.installation import Installation
from lorelog_cli.setup.json_settings import JsonSettings
from lorelog_cli.setup.procedure import NO_AGENT, service_target
from lorelog_cli.setup.target import LeftAloneError, Target
from lorelog_replication import offsite
from lorelog_replication.offline_repair import find_faults

_SET_UP = "Run `lorelog setup`."
_TROUBLES_SHOWN = 5


@dataclass(frozen=True)
class SetupCheck:
    subject: str
    state: Literal["ok", "warning", "fault"]
    finding: str
    remedy: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    checks: list[SetupCheck]
    last_events: dict[str, datetime]  # by agent


def diagnose(
    installation: Installation, script_for: completion.ScriptFor, only: str | None = None
) -> Diagnosis:
    home = Home(Path(paths.home_in_use(str(installation.home.folder))))  # It may be a reader's.
    last_events: dict[str, datetime] = {}
    try:
        with Memory.open(home.folder, download=False) as memory:
            last_events = memory.sessions.last_events()
            of_home = [*(_reader(memory) if home.is_readers else _teams(memory, only))]
        settings = SettingsFile(home.settings).read()
        of_home.append(_model(settings))
        if not home.is_readers:  # There, hooks start a service when they need one.
            of_home += _service(installation, settings)
    except LorelogError as error:
        of_home = [SetupCheck("store", "fault", str(error), "Then run `lorelog doctor` again.")]
    agents = [agent for agent in known_agents(installation) if agent.is_installed]
    checks = [check for agent in agents for check in _agent(agent, last_events.get(agent.name))]
    if not agents:
        checks.append(SetupCheck("agents", "warning", "none was found", NO_AGENT))
    checks += [*_troubles(home), *of_home]
    if shell := completion.login_shell():
        checks += _file(completion.target(shell, script_for(shell)), "warning")
    return Diagnosis(all(check.state != "fault" for check in checks), checks, last_events)


def _agent(agent: Agent, last_event: datetime | None) -> Iterator[SetupCheck]:
    files = [check for target in agent.targets for check in _file(target, step=agent.step)]
    yield from files
    if not agent.has_hooks:
        return
    if last_event:
        yield SetupCheck(agent.title, "ok", f"last event {local_time(last_event)}")
    elif all(check.state == "ok" for check in files):
        remedy = " ".join(filter(None, (agent.step, "Start a new session in it.")))
        yield SetupCheck(agent.title, "warning", "no event has come from it", remedy)


def _file(
    target: Target, if_wrong: Literal["warning", "fault"] = "fault", step: str | None = None
) -> list[SetupCheck]:
    """`step` is what the person must do once setup has added hooks."""
    try:
        with target.explained():
            text = target.read()
            is_current = target.content.added_to(text) == text
            has_ours = text is not None and target.content.removed_from(text, {}) != text
        hindrances = [found.rpartition(". ") for found in target.hindrances()]
    except LeftAloneError as error:
        return [SetupCheck(target.owner, if_wrong, str(error), f"Mend that file. {_SET_UP}")]
    checks = [
        SetupCheck(target.owner, "warning", finding, remedy) for finding, _, remedy in hindrances
    ]
    if is_current:
        return checks or [SetupCheck(target.owner, "ok", f"{target.role} in {target.path}")]
    amiss = "incomplete, out of date, or for another installation or home,"
    finding, remedy = f"{target.role} {amiss if has_ours else 'missing'} in {target.path}", _SET_UP
    content = target.content
    if (
        text
        and has_ours
        and isinstance(content, JsonSettings)
        and (events := content.missing_events(text))
    ):
        finding = f"the set-up in {target.path} is old, and lacks the hooks for {', '.join(events)}"
        remedy += f" {step}" if step else ""
    return [SetupCheck(target.owner, if_wrong, finding, remedy), *checks]


def _troubles(home: Home) -> Iterator[SetupCheck]:
    troubles = sorted(Spool(str(home.folder)).troubles())
    remedy = f"If this goes on, check that {home.folder} can be written, and run `lorelog setup`."
    for microseconds, line in troubles[-_TROUBLES_SHOWN:]:
        moment = local_time(to_datetime(microseconds))
        yield SetupCheck("hooks", "warning", f"{moment}: {line}", remedy)


def _store(memory: Memory) -> Iterator[SetupCheck]:
    status = memory.status()
    if faults := find_faults(memory):
        finding = f"{counted(len(faults), 'fault')}; the first: {faults[0]}"
        yield SetupCheck("store", "fault", finding, "Run `lorelog repair`.")
    else:
        yield SetupCheck(
            "store", "ok", f"{counted(status.entries, 'entry')} in {status.home}, verified"
        )
    for line in unseen_repairs(Home(memory.home)):
        yield SetupCheck(
            "store", "warning", line, "`lorelog repair` checks again, and clears this."
        )
    for found in memory.stored_secrets():
        finding = f"{found.author}'s entry {found.id[:8]} seems to hold a secret ({found.rule})"
        remedy = (
            f"See `lorelog show {found.id[:8]} --history`. If it is one, revoke it and "
            f"run `lorelog forget {found.id[:8]}`; an edit would leave it in the history."
        )
        yield SetupCheck("secrets", "warning", finding, remedy)
    if status.erasure_pending:
        advice = erasure_notice(status.unchecked_files)
        yield SetupCheck("store", "warning", "an erasure is not finished", advice)
    if status.removed:
        remedy = "Run `lorelog leave` to go on with its entries, or join with a new invite."
        yield SetupCheck(
            "peers", "fault", "this computer has been removed from the network", remedy
        )
    if status.must_upgrade:
        yield SetupCheck("peers", "fault", "one speaks only a newer protocol", "Upgrade Lorelog.")
    if status.recovery_key_unsaved:
        remedy = "Run `lorelog recovery-key` and keep it elsewhere."
        yield SetupCheck("recovery key", "warning", "it is only on this computer", remedy)


def _teams(first: Memory, only: str | None) -> Iterator[SetupCheck]:
    """Each team's home, or that of the one named. One that cannot be opened hides no other."""
    teams = first.teams.list() if only is None else [first.teams.named(only)]
    for team in teams:
        try:
            with Memory.open(team.home, download=False) as memory:
                checks = [*_store(memory), *_archive(memory)]
        except LorelogError as error:
            checks = [SetupCheck("store", "fault", str(error), "Then run `lorelog doctor` again.")]
        for check in checks:
            if team.is_first:
                yield check
            else:
                remedy = check.remedy and network.for_team(check.remedy, team.name)
                yield replace(check, subject=f"{check.subject} of {team.name}", remedy=remedy)
    for join in offsite.joins(first):
        if only is None or join.team == teams[0].name:
            finding, remedy = network.join_finding(join), network.join_remedy(join)
            yield SetupCheck(
                "join", "fault" if join.state == "failed" else "warning", finding, remedy
            )


def _archive(memory: Memory) -> Iterator[SetupCheck]:
    if memory.settings.read().archive.startswith("git+"):
        yield _git_access(memory)
    if trouble := archiving.service_trouble(memory):
        has_failed, finding, remedy = trouble
        yield SetupCheck("archive", "fault" if has_failed else "warning", finding, remedy)


def _git_access(memory: Memory) -> SetupCheck:
    """Git may work for a person who is asked for a password, and fail in the background."""
    from lorelog_replication.archive.scheduler import briefly

    try:
        briefly(memory, lambda archive: archive.check_access())
    except ArchiveError as error:
        return _archive_fault(error)
    return SetupCheck("archive", "ok", "git can fetch and push without a prompt")


def _reader(memory: Memory) -> Iterator[SetupCheck]:
    """Whether the key opens the team's archive now, and whether what it has fetched is sound."""
    assert memory.following
    try:
        memory.following.sync(limits.ARCHIVE_BRIEF_SECONDS)
    except ArchiveError as error:
        yield _archive_fault(error)
        return
    if notice := memory.following.notice:
        yield replace(_archive_fault(notice), state="warning")
    else:
        yield SetupCheck("archive", "ok", "the reader key opens it")
    if faults := find_faults(memory):
        yield SetupCheck("store", "fault", str(faults[0]), f"Delete {memory.home} to fetch anew.")
    else:
        finding = f"{counted(memory.status().entries, 'entry')} in {memory.home}, verified"
        yield SetupCheck("store", "ok", finding)


def _archive_fault(trouble: ArchiveError | str) -> SetupCheck:
    """Most messages give the next step after a semicolon."""
    finding, _, remedy = str(trouble).partition("; ")
    remedy = remedy or "run `lorelog sync`, which waits for longer"
    return SetupCheck("archive", "fault", finding, f"{remedy[:1].upper()}{remedy[1:]}.")


def _model(settings: Settings) -> SetupCheck:
    try:
        load_embedder(settings.embedder, download=False)
    except EmbedderError as error:
        if settings.download_model:
            return SetupCheck("model", "fault", str(error), _SET_UP)
        finding = "none is loaded and downloads are off, so recall goes by keyword alone"
        return SetupCheck("model", "warning", finding, "`lorelog setup --model` fetches it.")
    return SetupCheck("model", "ok", embedder_name(settings.embedder) or "none is wanted")


def _service(installation: Installation, settings: Settings) -> Iterator[SetupCheck]:
    home = installation.home
    supervisor = None if settings.autostart else supervisors.usable()
    if supervisor:
        yield from _file(service_target(supervisor, installation))
    if home.is_served:
        yield SetupCheck("service", "ok", "running")
    elif not settings.autostart:
        why = f" If it stops again, see {supervisor.log(home)}." if supervisor else ""
        yield SetupCheck("service", "fault", "not running", _SET_UP + why)
    elif failure := watchdog.last_failure(home):
        remedy = "`lorelog serve` shows whether it fails still."
        yield SetupCheck("service", "fault", f"it failed when last started: {failure}", remedy)
    else:
        yield SetupCheck("service", "ok", "not running; it starts with an agent's MCP server")
