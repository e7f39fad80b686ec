"""What needs a network of its own: the default address, mDNS, partitions and loss."""

import subprocess

import pytest

from bench.faults import trial
from bench.faults.lan import Lan, why_unavailable
from lorelog.base.addresses import DEFAULT_PORT
from tests.program import Computer, eventually


@pytest.fixture(autouse=True)
def _namespaces():
    if reason := why_unavailable():
        pytest.skip(reason)


def ports(lan, host):
    """The TCP ports that listen there, and the UDP ports that are bound."""
    command = [*lan.inside(host), "ss", "--listening", "--tcp", "--udp", "--numeric", "--no-header"]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {int(row.split()[4].rpartition(":")[2]) for row in rows}


def test_a_port_is_open_only_while_there_is_someone_to_listen_for(tmp_path):
    with Lan(["a1", "b1"]) as lan:
        a, b = (
            Computer(tmp_path, name, prefix=lan.inside(name), listen="", mdns="on")
            for name in ("a1", "b1")
        )
        with a.serving() as address:
            a.run("remember", "alone so far", "--team")
            assert (address, ports(lan, "a1")) == (None, set())
            code = a.run("invite", "--teammate")["code"]
            assert ports(lan, "a1") == {DEFAULT_PORT}
            b.run("join", code)
            assert b.texts() == ["alone so far"]
            b.run("leave", "--yes")
            eventually(lambda: ports(lan, "a1") == set())


def test_services_converge_through_faults_and_find_each_other_by_mdns(tmp_path):
    observed = []
    trial.run(trial.SHORT, tmp_path, seed=1, say=observed.append)
    assert any("none is lost" in line for line in observed)
    assert any("with mDNS they synced" in line for line in observed)
