"""Holding the homes to what their writers were promised."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bench.faults.hosts import Host
from bench.faults.writer import WORD


@dataclass(frozen=True)
class Promises:
    """Entries, by their words."""

    team: set[str]
    personal: dict[str, set[str]]  # by person
    forgotten: set[str]
    in_doubt: set[str]  # a forget was begun, so either outcome is right

    @classmethod
    def read(cls, hosts: Sequence[Host]) -> Promises:
        said: dict[str, set[str]] = defaultdict(set)
        for host in hosts:
            for line in host.writer.output.read_text().splitlines():
                verb, _, word = line.partition(" ")
                said[f"me {host.person}" if verb == "me" else verb].add(word)
        personal = {host.person: said[f"me {host.person}"] for host in hosts}
        return cls(said["team"], personal, said["forgot"], said["forgetting"] - said["forgot"])

    @property
    def written(self) -> set[str]:
        return self.team.union(*self.personal.values())


def digests_agree(hosts: Sequence[Host]) -> bool:
    found: dict[str, set[str]] = defaultdict(set)
    for host in hosts:
        with host.open() as memory:
            for scope, digest in memory.status().digests.items():
                found[f"me {host.person}" if scope == "me" else scope].add(digest)
    return all(len(digests) == 1 for digests in found.values())


def broken_promises(hosts: Sequence[Host], promises: Promises) -> list[str]:
    faults, teams = [], set()
    for host in hosts:
        files = [path for path in host.home.rglob("*") if path.is_file()]
        on_disk = {word.decode() for path in files for word in WORD.findall(path.read_bytes())}
        with host.open() as memory:
            shown = {e.text.split()[-1] for e in memory.list()}
            teams.add(frozenset(e.text for e in memory.list(scope="team")))
            damage, forks = memory.verify(), memory.status().forks
        theirs = promises.team | promises.personal[host.person]
        due = theirs - promises.forgotten - promises.in_doubt
        wrong = {
            "acknowledged writes are lost": due - shown,
            "acknowledged writes are not found by the search of the disk": due - on_disk,
            "forgotten entries are back": promises.forgotten & shown,
            "forgotten entries are on disk": promises.forgotten & on_disk,
            "other people's personal entries are on disk": (promises.written - theirs) & on_disk,
            "faults are found by verify": damage,
            "logs have forked": forks,
        }
        faults += [f"{host.name}: {len(some)} {what}" for what, some in wrong.items() if some]
    if len(teams) > 1:
        faults.append("the hosts show different team entries")
    return faults


def crashes(hosts: Sequence[Host]) -> list[str]:
    """The programs that logged an error that they did not expect, even if they went on."""
    programs = (program for host in hosts for program in (host.service, host.writer))
    return [program.name for program in programs if "Traceback" in program.errors.read_text()]
