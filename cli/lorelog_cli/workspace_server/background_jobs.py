"""The work between requests."""

import time
from collections.abc import Callable

from lorelog.engine.store.background_jobs import Job
from lorelog.workspace.extraction_worker import ExtractionWorker
from lorelog.workspace.host import WorkspaceHost

CALM_SECONDS = 0.05
_RUN_PENDING_SECONDS = 600.0


def jobs_of(workspace_host: WorkspaceHost) -> dict[str, Job]:
    extraction_worker = ExtractionWorker(workspace_host)
    return {
        "upkeep": _maintenance_job(workspace_host),
        "extraction": _until_done(extraction_worker.extract_here),
        "remote extraction": _until_done(extraction_worker.extract_remotely),
    }


def _maintenance_job(workspace_host: WorkspaceHost) -> Job:
    """Whenever the members change, and now and then for uploads that have had their time."""
    roles: object = None
    due = 0.0

    def run_pending() -> float:
        nonlocal roles, due
        if (now := workspace_host.workspace().roles) != roles or time.monotonic() >= due:
            workspace_host.run_pending()
            roles, due = now, time.monotonic() + _RUN_PENDING_SECONDS
        return max(0, due - time.monotonic())

    return run_pending


def _until_done(step: Callable[[], bool]) -> Job:
    return lambda: 0 if step() else None
