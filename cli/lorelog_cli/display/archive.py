"""The archive's state, and what was done with it."""

from typing import TYPE_CHECKING

from lorelog_cli.display.text import counted, fields, local_time

if TYPE_CHECKING:
    from lorelog_replication.archive.reports import (
        ArchiveStatus,
        Location,
        Report,
        Restored,
        SnapshotReport,
    )

SAVE_RECOVERY_KEY = (
    "Nothing can be restored without your recovery key, which is only on this computer. "
    "Run `lorelog recovery-key` and keep it elsewhere."
)


def status(state: ArchiveStatus, *, is_first_team: bool) -> str:
    """Only the first team's archive can take personal entries."""
    remedy = "; `add --include-me` includes them" if is_first_team else ""
    personal = "included" if state.include_me else f"left out{remedy}"
    summary = fields(
        [
            ("storage", state.storage),
            ("personal entries", personal),
            ("holds", f"{counted(state.blobs, 'blob')}, {state.bytes / 10**6:,.1f} MB"),
            ("pending", counted(state.pending, "operation")),
            ("last pull", state.last_pull and local_time(state.last_pull)),
            ("last flush", state.last_flush and local_time(state.last_flush)),
            ("snapshot", state.snapshot),
            ("after a forget", state.may_remain),
            ("last error", state.last_error),
        ]
    )
    warnings = [*state.problems, *[SAVE_RECOVERY_KEY] * state.recovery_key_unsaved]
    if count := state.holding_forgotten:
        warnings.append(f"Forgotten text is still in {counted(count, 'blob')}; `flush` erases it.")
    return "\n\n".join(filter(None, (summary, "\n".join(warnings))))


def summary(state: ArchiveStatus) -> str:
    trouble = state.last_error or next(iter(state.problems), None)
    facts = [f"{state.pending:,} pending"]
    facts += [f"last flushed {local_time(state.last_flush)}"] if state.last_flush else []
    facts += ["still holds forgotten text"] * bool(state.holding_forgotten)
    error = f"\n  last error: {trouble}" if trouble else ""
    return f"archive {state.storage}: {', '.join(facts)}{error}"


def missing(variables: list[str]) -> str:
    return (
        f"the service does not get {', '.join(variables)} from this shell, "
        "and may be unable to use the archive"
    )


def remedy(variables: list[str]) -> str:
    """For a service that lacks these variables, or that fails for some other reason."""
    if not variables:
        return (
            "If `lorelog archive flush` works, give the service the same access and restart it. "
            "For git over SSH, that is usually the variable SSH_AUTH_SOCK."
        )
    in_files = "Put those settings in ~/.aws, or pass" if "AWS" in variables[0] else "Pass"
    return (
        f"{in_files} them on with `systemctl --user import-environment {' '.join(variables)}` "
        "(on macOS, `launchctl setenv NAME VALUE`) and restart the service."
    )


def whereabouts(blob: Location) -> str:
    return fields([("blob", blob.cid), ("url", blob.url), ("on Walrus", " ".join(blob.blob_ids))])


def report(done: Report) -> str:
    parts = [f"Received {counted(done.received, 'operation')}, and sent {done.sent:,}."]
    if done.cleansed:
        parts.append(f"Rewrote {counted(done.cleansed, 'blob')} that held forgotten text.")
    if done.may_remain:
        parts.append(may_remain(done.may_remain))
    return " ".join(parts)


def may_remain(clause: str) -> str:
    return f"An encrypted copy may remain in the archive: {clause}."


def forgetting(is_done: bool, reason: str | None) -> str:
    if is_done:
        return may_remain(reason) if reason else "It is gone from the archive."
    cause = f": {reason}" if reason else ""
    return f"The archive may still have it, until a `lorelog archive flush` succeeds{cause}."


def snapshot(made: SnapshotReport) -> str:
    parts = ", ".join(f"{count:,} {scope}" for scope, count in made.parts.items())
    vectors = f", and the vectors of {counted(made.vectors, 'entry')}" * bool(made.vectors)
    return f"It names these operations: {parts}{vectors}."


def restored(done: Restored, entries: int) -> str:
    source = f", from the snapshot {done.snapshot} and what came after" if done.snapshot else ""
    return f"This computer belongs to {done.author}, and has {counted(entries, 'entry')}{source}."


def textless(operations: int) -> str:
    return (
        f"The archive lacks the text of {counted(operations, 'operation')}, as when a computer "
        "has no `archive add --include-me`. A sync with a computer that has it brings it."
    )
