import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lorelog_cli
from lorelog.base.home import Home
from lorelog.settings.file import SettingsFile
from lorelog_cli.service import on_demand, watchdog
from lorelog_cli.service.supervisors import Launchd
from tests.desktop import Desktop
from tests.program import eventually

UNIT = ".config/systemd/user/lorelog.service"


@pytest.fixture
def desktop(tmp_path):
    return Desktop(tmp_path, agents=())


@pytest.fixture
def home(desktop, monkeypatch):
    """The desktop's home, with this process on that desktop too."""
    for name, value in desktop.variables.items():
        monkeypatch.setenv(name, value)
    yield (home := Home.open(desktop.home))
    on_demand.stop(home)


def orders(calls):
    return [call for call in calls() if "show" not in call and "print" not in call]


def test_systemd_gets_a_unit_for_this_home_and_undo_stops_and_removes_it(desktop):
    calls = desktop.fake_systemd()

    desktop.say("setup")
    unit = (desktop.user / UNIT).read_text()
    desktop.say("setup", "--undo")

    assert f'Environment="LORELOG_HOME={desktop.cwd}/it\'s a \\"100%%\\" home"' in unit
    assert orders(calls) == [
        "--user daemon-reload",
        "--user enable lorelog.service",
        "--user restart lorelog.service",
        "--user disable --now lorelog.service",
    ]
    assert desktop.files() == {}


def test_a_systemd_that_serves_another_home_folder_is_not_touched(desktop):
    calls = desktop.fake("systemctl", "echo UnitPath=/home/real/.config/systemd/user")

    assert "set autostart on" in desktop.say("setup")
    assert (orders(calls), desktop.files()) == ([], {})


def test_when_systemd_refuses_the_service_starts_on_demand(desktop):
    desktop.fake_systemd("echo 'Unit is masked' >&2; exit 1")

    shown = desktop.say("setup")

    assert "Unit is masked" in shown
    assert "set autostart on" in shown


def test_a_unit_that_the_person_wrote_is_neither_changed_nor_stopped(desktop):
    calls = desktop.fake_systemd()
    (desktop.user / UNIT).parent.mkdir(parents=True)
    (desktop.user / UNIT).write_text("[Service]\n")

    assert "is not setup's own" in desktop.say("setup")
    desktop.say("setup", "--undo")

    assert ((desktop.user / UNIT).read_text(), orders(calls)) == ("[Service]\n", [])


def test_launchd_gets_the_job_in_place_of_the_one_that_it_has(desktop, home):
    script = 'case $1 in bootout) : > "$0.gone";; print) [ ! -e "$0.gone" ];; esac'
    calls = desktop.fake("launchctl", script)
    launchd, environment = Launchd(), {"LORELOG_HOME": str(home.folder)}

    job = plistlib.loads(launchd.definition(Path("/a <b>"), home, environment, "--").encode())
    is_usable = launchd.is_usable()
    launchd.start()

    assert job["ProgramArguments"][-2:] == ["/a <b>", "serve"]
    assert job["EnvironmentVariables"] == environment
    assert not is_usable  # This HOME is not the account's.
    assert orders(calls) == [
        f"bootout gui/{os.getuid()}/{job['Label']}",
        f"bootstrap gui/{os.getuid()} {desktop.user}/Library/LaunchAgents/{job['Label']}.plist",
    ]


def test_an_agent_starts_one_service_that_outlives_it_and_undo_stops_it(desktop, home):
    desktop.say("setup")
    start = (
        "from lorelog.base.home import Home; from lorelog_cli.service import on_demand\n"
        "for _ in range(2): on_demand.start_if_wanted(Home.open(None))"
    )

    # This returns only if the service holds neither pipe. With the marker, `serve` is refused.
    agent = subprocess.run(
        [sys.executable, "-c", start],
        env=os.environ | {"GEMINI_CLI": "1"},
        capture_output=True,
        timeout=120,
    )
    log = watchdog.log_file(home)
    eventually(lambda: log.exists() and "Serving" in log.read_text())

    assert (agent.returncode, agent.stdout, agent.stderr) == (0, b"", b"")
    assert home.is_served
    assert log.stat().st_mode & 0o777 == 0o600
    assert "stopped the service" in desktop.say("setup", "--undo")
    assert not home.is_served
    assert "already" not in log.read_text()


@pytest.mark.parametrize("settings", ["", "autostart = false", "not toml"])
def test_nothing_is_started_unless_autostart_is_on(home, monkeypatch, settings):
    home.settings.write_text(settings)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("it was started"))

    on_demand.start_if_wanted(home)


def test_a_stale_process_id_is_not_signalled(home):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        watchdog.id_file(home).write_text(str(other.pid))

        assert on_demand.stop(home)
        other.communicate(b"\n")

    assert other.returncode == 0


def test_the_log_stays_short_and_doctor_tells_why_the_service_failed(desktop, home):
    SettingsFile(home.settings).set("autostart", True)
    service = "print(('x' * 999 + '\\n') * 1000, end='', flush=True); exit('no port is free')"

    subprocess.run(watchdog.command(home, [sys.executable, "-c", service]), timeout=120)

    assert watchdog.log_file(home).stat().st_size <= watchdog.MAX_LOG_BYTES
    assert "no port is free" in desktop.refusal("doctor")


RENEWING = """
import os, pathlib, sys, trio
import lorelog_cli
from lorelog_cli.service import renewal

if hasattr(lorelog_cli, "NEW"):
    sys.exit(print("renewed", sys.argv[1:], os.environ["FIRST"] == str(os.getpid())))
os.environ["FIRST"] = str(os.getpid())
source = pathlib.Path(lorelog_cli.__file__)
versions = ["same", "same", "half (", "half (", "NEW = 1", "NEW = 22", "NEW = 22"]

async def install_instead_of_sleeping(seconds):
    print(version := versions.pop(0))
    if version not in ("same", source.read_text()):
        source.write_text(version)

trio.sleep = install_instead_of_sleeping
trio.run(renewal.until_outdated)
renewal.restart()
"""


def test_a_service_renews_itself_only_once_the_new_version_is_whole(tmp_path):
    shutil.copytree(Path(lorelog_cli.__file__).parent, tmp_path / "lorelog_cli")

    done = subprocess.run(
        [sys.executable, "-c", RENEWING, "a b"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert done.stdout.splitlines()[-3:] == ["NEW = 22", "NEW = 22", "renewed ['a b'] True"], done
