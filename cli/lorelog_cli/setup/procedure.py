"""Setting up, and undoing it. Either can be repeated, or done as a dry run."""

import re

from lorelog import Memory, embedder_name, load_embedder
from lorelog.errors import EmbedderError, LorelogError
from lorelog.settings import NAMES, variable
from lorelog.settings.file import SettingsFile
from lorelog_cli.configuration import spell
from lorelog_cli.service import on_demand, supervisors
from lorelog_cli.service.supervisors import Supervisor, SupervisorError
from lorelog_cli.setup import completion
from lorelog_cli.setup.agents import known_agents
from lorelog_cli.setup.content import SIGNATURE, WholeFile
from lorelog_cli.setup.editing import Editor, EditOutcome
from lorelog_cli.setup.installation import Installation
from lorelog_cli.setup.target import LeftAloneError, Target

NO_AGENT = "Install one that `lorelog setup --help` names, then run `lorelog setup`."
_DEFAULT_MODEL = "the models for search by meaning, 340 MB"


def service_target(supervisor: Supervisor, installation: Installation) -> Target:
    definition = supervisor.definition(
        installation.program, installation.home, installation.environment, SIGNATURE
    )
    content = WholeFile(definition, "runs `lorelog serve` while you are logged in")
    return Target(supervisor.name, "service", supervisor.path, content)


class Procedure:
    """It collects the outcome of one run, so make a new one for each."""

    def __init__(self, installation: Installation, *, dry_run: bool) -> None:
        self._installation = installation
        self._home = installation.home
        self._settings = SettingsFile(self._home.settings)
        self._outcome = EditOutcome(dry_run)
        self._editor = Editor(self._home, self._outcome)
        self._is_real = not dry_run

    def set_up(self, *, model: bool | None, script_for: completion.ScriptFor) -> EditOutcome:
        """`model` says whether models may be downloaded from now on. None leaves that as it is."""
        may_download = self._settings.read().download_model if model is None else model
        if self._is_real:  # The first hook must find a home.
            Memory.open(self._home.folder, download=False).close()
        self._connect_agents()
        if shell := completion.login_shell():
            is_new = self._editor.add(completion.target(shell, script_for(shell)))
            if is_new and (step := completion.step(shell)):
                self._outcome.steps.append(step)
        if model is not None:
            self._set("download_model", model)
        if may_download:
            self._fetch_model()
        self._install_service()
        self._warn_of_surroundings()
        return self._outcome

    def undo(self) -> EditOutcome:
        """The memory, the model and the choice about downloads all stay."""
        for agent in known_agents(self._installation):
            for target in agent.targets:
                self._editor.remove(target)
        for shell in completion.SHELLS:
            self._editor.remove(completion.target(shell, ""))
        for supervisor in supervisors.ALL:
            self._uninstall_from(supervisor)
        self._end_on_demand()
        self._editor.remove_empty_folders()
        return self._outcome

    def _connect_agents(self) -> None:
        agents = [agent for agent in known_agents(self._installation) if agent.is_installed]
        self._outcome.agents = list(dict.fromkeys(agent.name for agent in agents))
        changed = [agent for agent in agents if sum(map(self._editor.add, agent.targets))]
        self._outcome.steps += [agent.step for agent in changed if agent.step]
        if changed:
            self._outcome.steps.append("Restart any agent that is open.")
        if not agents:
            self._outcome.steps.append(f"No coding agent was found. {NO_AGENT}")

    def _fetch_model(self) -> None:
        spec = self._settings.read().embedder
        size = [_DEFAULT_MODEL] if spec == "local" else []
        try:
            load_embedder(spec, download=False)
        except EmbedderError:
            try:
                if self._is_real:
                    load_embedder(spec, download=True)
                self._outcome.note("Lorelog", "fetch", str(embedder_name(spec)), *size)
            except EmbedderError as error:
                self._outcome.steps.append(
                    f"Recall goes by keyword alone until `lorelog setup` has the model: {error}."
                )

    def _install_service(self) -> None:
        supervisor = supervisors.usable()
        if supervisor is None:
            self._set("autostart", True, "an agent's MCP server starts the service when needed")
            return
        self._end_on_demand()
        is_changed = self._editor.add(target := service_target(supervisor, self._installation))
        if not is_changed and (self._home.is_served or not _is_ours(target)):
            return
        try:
            if self._is_real:
                supervisor.start()
            self._outcome.note(supervisor.name, "start", "the service")
        except SupervisorError as error:
            self._outcome.steps.append(f"The service will start on demand, since {error}.")
            self._set("autostart", True)

    def _uninstall_from(self, supervisor: Supervisor) -> None:
        target = service_target(supervisor, self._installation)
        if _is_ours(target) and supervisor.is_usable():
            try:
                if self._is_real:
                    supervisor.stop()
                self._outcome.note(supervisor.name, "stop", "the service")
            except SupervisorError as error:
                self._outcome.failures.append(f"the service may still run, since {error}")
                return
        self._editor.remove(target)

    def _end_on_demand(self) -> None:
        try:
            if not self._settings.read().autostart:
                return
            self._set("autostart", False)
        except LorelogError as error:  # The service is stopped all the same.
            self._outcome.failures.append(str(error))
        if on_demand.is_running(self._home):
            if self._is_real and not on_demand.stop(self._home):
                self._outcome.failures.append("the service was told to stop, but still runs")
            else:
                self._outcome.note("Lorelog", "stop", "the service")

    def _set(self, name: str, value: bool, *details: str) -> None:
        if getattr(self._settings.read(), name) != value:
            if self._is_real:
                self._settings.set(name, value)
            self._outcome.note("Lorelog", "set", f"{name} {spell(value)}", *details)

    def _warn_of_surroundings(self) -> None:
        if names := [variable(name) for name in NAMES if self._settings.is_overridden(name)]:
            self._outcome.steps.append(
                f"Agents and the service may not see {', '.join(names)}. "
                "`lorelog config` stores a setting for all of them."
            )
        for path in (str(self._installation.program), *self._installation.environment.values()):
            if re.search(r"\$[\w{]", path):
                self._outcome.steps.append(
                    f"Some agents take the $ in {path} for a variable. Choose a folder without one."
                )


def _is_ours(target: Target) -> bool:
    try:
        with target.explained():
            return SIGNATURE in (target.read() or "")
    except LeftAloneError:
        return False
