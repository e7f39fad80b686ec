"""Options that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from lorelog import Filters, InvalidInputError, Memory
from lorelog_cli import hosts, invocation

Command = Callable[..., None]


def split_tags(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(tag for value in given for tag in value.split(","))


def metadata_from(pairs: Sequence[str]) -> dict[str, str]:
    split = [pair.partition("=") for pair in pairs]
    if not all(key and equals for key, equals, _ in split):
        raise InvalidInputError("--meta takes KEY=VALUE; add the key or the equals sign")
    return {key: value for key, _, value in split}


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
all_namespaces = click.option(
    "--all-namespaces", is_flag=True, help="From every namespace, and from none."
)
in_team = click.option(
    "--in", "in_team", metavar="TEAM", help="The team. Default: the current repository's."
)
listen = click.option("--listen", metavar="HOST:PORT", help="Where to listen.")
recovery_key = click.option(
    "--recovery-key", metavar="KEY", help="Your recovery key, or - to type it or pipe it in."
)

_FILTERS = (
    click.option("--team", is_flag=True, help="Only team entries."),
    click.option("--me", is_flag=True, help="Only personal entries."),
    click.option(
        "--tag",
        "tags",
        multiple=True,
        callback=split_tags,
        help="Only with this tag. Can be repeated.",
    ),
    click.option(
        "--meta",
        multiple=True,
        metavar="KEY=VALUE",
        help="Only with this metadata. Can be repeated.",
    ),
    click.option("--repo", help="Only this repository's. Default: the current one's and global."),
    click.option("--all-repos", is_flag=True, help="From every repository."),
    click.option("--namespace", help="Only in this namespace. Default: those in none."),
    all_namespaces,
    click.option("--author", metavar="WHO", help="Only by this person or device."),
    click.option("--agent", help="Only by this agent."),
    click.option("--session", help="Only from this session."),
    click.option("--path", help="Only those tied to this file, folder or pattern."),
    click.option("--pinned", is_flag=True, help="Only pinned ones."),
    click.option("--contested", is_flag=True, help="Only contested or disputed ones."),
    click.option("--retired", is_flag=True, help="Only retired ones."),
    click.option("--since", metavar="WHEN", help="Changed from a date, a time or a span ago: 7d."),
    click.option("--until", metavar="WHEN", help="Last changed up to a time, or a date's end."),
)
_AS_GIVEN = ("repo", "namespace", "author", "agent", "session", "since", "until", "path")
_SWITCHES = ("pinned", "contested", "retired")


def filters(command: Command) -> Command:
    """Adds the filter options, and passes them on as one `selection`."""

    @wraps(command)
    def collect(*, team: bool, me: bool, all_repos: bool, **rest: Any) -> None:
        refuse_both(("--team", team), ("--me", me))
        refuse_both(("--repo", rest["repo"] is not None), ("--all-repos", all_repos))
        chosen: Any = {name: value for name in _AS_GIVEN if (value := rest.pop(name)) is not None}
        chosen |= {name: True for name in _SWITCHES if rest.pop(name)}
        refuse_both(
            ("--namespace", "namespace" in chosen), ("--all-namespaces", rest["all_namespaces"])
        )
        if rest.pop("all_namespaces"):
            chosen["all_namespaces"] = True
        if tags := rest.pop("tags"):
            chosen["tags"] = tags
        if pairs := rest.pop("meta"):
            chosen["metadata"] = metadata_from(pairs)
        if team or me:
            chosen["scope"] = "team" if team else "me"
        command(selection=FilterOptions(chosen, all_repos), **rest)

    decorated: Command = collect
    for option in reversed(_FILTERS):
        decorated = option(decorated)
    return decorated


class FilterOptions:
    """The filters that were given on a command line."""

    def __init__(self, given: Filters, all_repos: bool) -> None:
        self.given = given
        self.is_here_only = not all_repos and "repo" not in given

    def resolved(self, memory: Memory) -> Filters:
        """With the repository that was named, or else the current one and global entries."""
        given = self.given.copy()
        if path := given.get("path"):
            given["path"] = memory.path_meant(path)
        if self.is_here_only:
            given["repos"] = memory.repos.here(), None
        elif typed := given.get("repo"):
            given["repo"] = memory.repos.meant(typed)
        return given


@contextmanager
def open_team(name: str | None, **how: Any) -> Iterator[Memory]:
    """The home of the team that `--in` names, or else of the current repository's team.

    It holds only that team. `how` is passed on to `Memory.open`.
    """
    with Memory.open(**how) as first:
        team = first.as_caller(invocation.FOLDER, hosts.agent_and_session()[0], name).teams.here()
        if team.home == first.home:
            yield first
        else:
            with Memory.open(team.home, **how) as memory:
                yield memory


def refuse_both(one: tuple[str, object], other: tuple[str, object]) -> None:
    if one[1] and other[1]:
        raise click.UsageError(f"give {one[0]} or {other[0]}, not both")
