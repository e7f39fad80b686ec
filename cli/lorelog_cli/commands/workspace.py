"""login, logout and workspace."""

from collections.abc import Callable
from typing import Any, get_args

import click

from lorelog.workspace import requests
from lorelog.workspace.membership import WorkspaceMembership
from lorelog.workspace.requests import Request
from lorelog.workspace.tokens import Token
from lorelog.workspace.uploads import Mode
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.nodes import with_node
from lorelog_cli.commands.terminal import confirm, is_interactive, remark, report
from lorelog_cli.commands.workspace_serving import serve
from lorelog_cli.display import workspace as display
from lorelog_cli.display.text import counted, short

_MODES = click.Choice[Mode](get_args(Mode))


@click.command()
@click.option("--upload", type=_MODES, help="What the workspace gets of your sessions.")
@options.yes
@each_team.choice
@options.as_json
def login(upload: Mode | None, yes: bool, as_json: bool) -> None:
    """Sign this computer in to the workspace, once one of its admins has added you."""
    with each_team.open_chosen() as memory:
        if not with_node(memory, lambda node: node.workspace.login()):
            remark("The workspace cannot be reached now, so its entries come with a later sync.")
        membership = WorkspaceMembership(memory)
        if upload is None and membership.uploads.mode is None and is_interactive() and not yes:
            for mode, gets in display.UPLOADS.items():
                remark(f"{mode}: the workspace gets {gets}.")
            remark("It never gets prompts, replies, file contents, diffs or output.")
            upload = click.prompt("Upload your sessions?", "off", type=_MODES, err=True)
        if upload:
            membership.uploads.set_mode(upload)
        state, count = membership.status(), memory.status().entries_by_scope.get("workspace", 0)
    text = f"Signed in to {state.name}, with {counted(count, 'entry')} from it."
    report(as_json, state, f"{text} Uploads are {state.upload}; `sessions upload` changes that.")


@click.command()
@options.yes
@each_team.choice
@options.as_json
def logout(yes: bool, as_json: bool) -> None:
    """Stop this computer's uploads and its sync of the workspace's entries. Those here stay."""
    with each_team.open_chosen() as memory:
        with_node(memory, lambda node: node.workspace.logout())
        state = WorkspaceMembership(memory).status()
    report(as_json, state, f"Signed out of {state.name}.")


@click.group()
def workspace() -> None:
    """Run and manage the team's always-on member.

    These work in the workspace's own home, and from any member's computer that can reach it.
    """


workspace.add_command(serve)


@workspace.command()
@each_team.choice
@options.as_json
def status(as_json: bool) -> None:
    """Show its members, and whether this computer is signed in."""
    with each_team.open_chosen() as memory:
        state = WorkspaceMembership(memory).status()
    report(as_json, state, display.status(state))


@workspace.command()
@click.argument("who")
@click.option(
    "--admin", is_flag=True, help="Let them manage it. Without this an admin stops being one."
)
@options.yes
@each_team.choice
@options.as_json
def add(who: str, admin: bool, yes: bool, as_json: bool) -> None:
    """Make a person in the network a member. They then run `lorelog login`."""

    def request(person: bytes, name: str, is_admin: bool) -> Request:
        if is_admin and not admin:
            confirm(f"end {name}'s being an admin, and the team tokens that they made", yes)
        return requests.SetRole(person, "admin" if admin else "member")

    name = _about(who, request)
    text = f"{name} is {'an admin' if admin else 'a member'}, and can run `lorelog login`."
    report(as_json, {"added": name, "admin": admin}, text)


@workspace.command()
@click.argument("who", required=False)
@click.option("--delete-account", is_flag=True, help="Also erase the lessons that they shared.")
@options.yes
@each_team.choice
@options.as_json
def remove(who: str | None, delete_account: bool, yes: bool, as_json: bool) -> None:
    """End a membership, or without WHO your own. Team memory stays.

    That person's own part, uploads, drafts and tokens are deleted at once.
    """

    def request(person: bytes, name: str, _: bool) -> Request:
        shared = ", and the lessons that they shared" * delete_account
        confirm(f"remove {name} from the workspace, and delete their own data there{shared}", yes)
        return requests.DeleteAccount(person) if delete_account else requests.SetRole(person, None)

    name = _about(who, request)
    report(as_json, {"removed": name}, f"{name} is no longer a member of the workspace.")


@workspace.command()
@click.option("--forget", metavar="ID", help="Erase one.")
@each_team.choice
@options.as_json
def lessons(forget: str | None, as_json: bool) -> None:
    """List your own part of the workspace: approved lessons, and facts from direct rooms."""
    if forget is not None:
        id = _call(requests.ForgetInPart(requests.checked_id(forget)), str)
        return report(as_json, {"forgotten": id}, f"Forgot {short(id)}.")
    found: list[dict[str, Any]] = []
    while page := _call(requests.ListPart(len(found)), list[dict[str, Any]]):
        found += page
    return report(as_json, found, display.lessons(found) or "Your own part is empty.")


@workspace.command()
@options.yes
@each_team.choice
@options.as_json
def wipe(yes: bool, as_json: bool) -> None:
    """Delete all of the workspace's memory, uploads and drafts.

    Archives lose the workspace's entries too. Members' computers keep theirs until forgotten.
    """
    with options.open_team(each_team.chosen()) as memory:
        name = WorkspaceMembership(memory).status().name
    confirm(f"delete all memory, uploads and drafts on the workspace {name}, for good", yes)
    _call(requests.Wipe(), object)
    report(as_json, {"wiped": True}, "The workspace is empty. Its members and tokens stay.")


@workspace.group()
def token() -> None:
    """Issue, list and revoke the tokens with which agents use the workspace."""


@token.command()
@click.argument("name")
@click.option("--personal", is_flag=True, help="It also reads your own part, in direct messages.")
@each_team.choice
@options.as_json
def create(name: str, personal: bool, as_json: bool) -> None:
    """Print a new token for the agent called NAME. Without --personal it takes an admin."""
    made, secret = _call(requests.IssueToken.checked(name, personal), tuple[Token, str])
    report(as_json, {**_shown([made])[0], "token": secret}, secret)
    remark(f"It cannot be shown again. `lorelog workspace token revoke {made.id}` ends it.")


@token.command("list")
@each_team.choice
@options.as_json
def list_tokens(as_json: bool) -> None:
    """List your tokens or, for an admin, everyone's."""
    found = _shown(_call(requests.ListTokens(), list[Token]))
    report(as_json, found, display.tokens(found) or "There is no token.")


@token.command()
@click.argument("id")
@options.yes
@each_team.choice
@options.as_json
def revoke(id: str, yes: bool, as_json: bool) -> None:
    """End a token at once."""
    ended = _call(requests.RevokeToken(requests.checked_id(id)), Token)
    report(as_json, {"revoked": ended.id}, f"Revoked the token of {ended.name}.")


def _call[T](request: Request, reply: type[T]) -> T:
    with each_team.open_chosen() as memory:
        return with_node(memory, lambda node: node.workspace.call(request, reply))


def _about(who: str | None, request: Callable[[bytes, str, bool], Request]) -> str:
    """Change someone's membership, syncing the roster before and after. Returns their name."""
    with each_team.open_chosen() as memory:
        with_node(memory, lambda node: node.workspace.sync())
        membership = WorkspaceMembership(memory)
        person, name = membership.person(who)
        _call(request(person, name, membership.is_admin(person)), object)
        with_node(memory, lambda node: node.workspace.sync())
    return name


def _shown(tokens: list[Token]) -> list[dict[str, object]]:
    with each_team.open_chosen() as memory:
        names = {bytes.fromhex(one.id): one.name for one in memory.network.members(removed=True)}
    return [display.token_as_json(one, names) for one in tokens]
