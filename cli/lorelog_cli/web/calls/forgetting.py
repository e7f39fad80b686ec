"""Forgetting entries and sessions, and saying how far that has reached."""

from collections.abc import Sequence

from lorelog import Memory
from lorelog_cli import memwal
from lorelog_cli.display import archive
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import counted
from lorelog_cli.web.calls.call import Call, Outcome, in_team
from lorelog_cli.web.calls.shown import Seen
from lorelog_replication import offsite


class OtherAuthors(Call, frozen=True):
    """The teammates whose entries a forget would erase, for the question before it."""

    id: str
    team: str | None = None  # A draft may be about another team's entry.

    def answer(self, memory: Memory) -> object:
        return [entry.author for entry in in_team(memory, self.team).check_forget(self.id)]


class ForgetEntry(Seen, frozen=True):
    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory):
            gone = memory.forget(self.id)
        return forgotten(memory, gone.ids)


class ForgetSession(Call, frozen=True):
    id: str

    def answer(self, memory: Memory) -> Outcome:
        before = {draft.id for draft in memory.drafts.pending()}
        memory.sessions.forget(self.id)
        drafts = len(before.difference(draft.id for draft in memory.drafts.pending()))
        message = "Forgot the session" + f" and {counted(drafts, 'draft')}" * bool(drafts)
        return _with_warnings(f"{message}.", _on_this_computer(memory))


def forgotten(memory: Memory, ids: Sequence[str]) -> Outcome:
    """Carry a forget to the archive, as the command does."""
    archived = offsite.erase_from_archives(memory.homes)
    in_archive = archived and archive.forgetting(*archived)
    is_erased = archived == (True, None)
    return _with_warnings(
        f"Forgotten. {in_archive}" if is_erased else "Forgotten here.",
        None if is_erased else in_archive,
        memwal.may_remain(memory, ids),
        _on_this_computer(memory),
    )


def _on_this_computer(memory: Memory) -> str | None:
    return erasure_notice(memory.unchecked_files) if memory.erasure_pending else None


def _with_warnings(message: str, *warnings: str | None) -> Outcome:
    return Outcome(" ".join([message, *filter(None, warnings)]), is_warning=any(warnings))
