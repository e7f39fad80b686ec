"""Adding and changing entries. Sharing, confirming and settling a contested entry have no undo."""

from typing import Any

from lorelog import Changes, Entry, Memory
from lorelog_cli import confirming
from lorelog_cli.web.calls.call import Call, Outcome, in_team
from lorelog_cli.web.calls.shown import Seen, listed


class Remember(Call, frozen=True):
    text: str
    scope: str = "me"
    tags: tuple[str, ...] = ()
    repo: str = ""

    def answer(self, memory: Memory) -> Outcome:
        repo = _repo(memory, self.repo)
        new = _held(memory).remember(self.text, scope=self.scope, tags=self.tags, repo=repo)
        return Outcome(remembered(new), listed(memory, [new])[0])


class EditEntry(Seen, frozen=True):
    """What is left out stays as it is."""

    text: str | None = None
    tags: tuple[str, ...] = ()
    untag: tuple[str, ...] = ()
    pinned: bool | None = None
    repo: str | None = None  # empty to make it global
    is_undo: bool = False

    def answer(self, memory: Memory) -> Outcome:
        changes = Changes(tags=self.tags, untag=self.untag, pinned=self.pinned)
        if self.repo is not None:
            changes["repo"] = _repo(memory, self.repo)
        with self.unchanged(memory) as old:
            new = memory.edit(self.id, self.text, **changes)
        shown, back = listed(memory, [new])[0], _way_back(old, new)
        if old.contested and not new.contested:
            return Outcome("Settled.", shown)
        if not back:
            return Outcome("Nothing was changed.", shown)
        if "repo" in back:
            message = f"Moved to {new.repo}." if new.repo else "Made global."
        elif "pinned" in back:
            message = "Pinned." if new.pinned else "Unpinned."
        elif self.is_undo:
            message = "The edit is undone."
        else:
            message = "Saved." if "text" in back else "Saved the tags."
        return Outcome(
            message, shown, ("edit", EditEntry.of(new, is_undo=not self.is_undo, **back))
        )


class Share(Seen, frozen=True):
    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory):
            [shared] = _held(memory).share(self.id)
        return Outcome(f"Shared with {_audience(shared)}.")


class Retire(Seen, frozen=True):
    reason: str | None = None
    replaced_by: str | None = None
    other: Seen | None = None  # the entry that was shown as the cause

    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory, self.other):
            [now] = memory.retire(self.id, reason=self.reason, replaced_by=self.replaced_by)
        message = "Retired, in favour of the other entry." if now.replaced_by else "Retired."
        return Outcome(message, undo=("unretire", Unretire.of(now)))


class Unretire(Seen, frozen=True):
    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory) as old:
            [now] = memory.unretire(self.id)
        if not old.retired:
            return Outcome("It is not retired.")
        last = old.retirements[-1]
        successor = last.replaced_by if last.proposed_text else None
        message = "Brought back. The other entry stays too." if successor else "Brought back."
        undo = Retire.of(now, reason=last.reason, replaced_by=successor)
        return Outcome(message, undo=("retire", undo))


class Replace(Seen, frozen=True):
    """The new entry is for those who can see the old one."""

    text: str

    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory) as old:
            scope = "me" if memory.unshared([old]) else old.scope
            new = _held(memory).remember(self.text, replaces=old.id, scope=scope)
            undo = Unreplace.of(memory.get(new.id), old=Seen.of(memory.get(old.id)))
        return Outcome("Replaced. The old entry is retired.", undo=("unreplace", undo))


class Unreplace(Seen, frozen=True):
    old: Seen

    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory, self.old):
            memory.retire(self.id)
            memory.unretire(self.old.id)
        return Outcome("The old entry is back, and the new one is retired.")


class Confirm(Seen, frozen=True):
    other: Seen | None = None  # to confirm too

    def answer(self, memory: Memory) -> Outcome:
        with self.unchanged(memory, self.other):
            ids = [one.id for one in (self, self.other) if one]
            confirmed, retired = confirming.confirm(memory, ids)
        message = "Confirmed both." if len(confirmed) > 1 else "Confirmed."
        return Outcome(message + " The other side of the dispute is retired." * bool(retired))


def remembered(entry: Entry) -> str:
    return f"Remembered for {_audience(entry)}, {f'in {entry.repo}' if entry.repo else 'globally'}."


def _audience(entry: Entry) -> str:
    if entry.scope == "me":
        return "you only"
    return f"the team “{entry.team}”" if entry.team else f"the {entry.scope}"


def _held(memory: Memory) -> Memory:
    """A write goes to the team that the page shows or is refused, whichever repository it names."""
    return in_team(memory, memory.teams.here().name)


def _repo(memory: Memory, typed: str) -> str | None:
    return memory.repos.meant(typed.strip()) if typed.strip() else None


def _way_back(old: Entry, new: Entry) -> dict[str, Any]:
    """The fields of the edit that would undo a change. There are none if nothing has changed."""
    before = {"text": old.text, "pinned": old.pinned, "repo": old.repo or ""}
    after = {"text": new.text, "pinned": new.pinned, "repo": new.repo or ""}
    back: dict[str, Any] = {name: value for name, value in before.items() if value != after[name]}
    if set(old.tags) != set(new.tags):
        back["tags"] = tuple(tag for tag in old.tags if tag not in new.tags)
        back["untag"] = tuple(tag for tag in new.tags if tag not in old.tags)
    return back
