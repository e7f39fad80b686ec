"""Whether the service can reach the storage, though it does not see the shell's variables."""

import os

from lorelog_replication.archive.archive import Archive
from lorelog_replication.transport import service_state

# How the names of the variables start from which each kind of storage takes its settings.
_VARIABLES = {"s3": "AWS_", "filecoin": "LIGHTHOUSE_", "walrus": "LIGHTHOUSE_"}


def missing_from_service(archive: Archive) -> list[str]:
    """The storage's variables that are set here and not in the service, or all if none runs.

    A running service that has reached the storage has found its credentials elsewhere.
    """
    replica = archive.replica
    start = _VARIABLES.get(archive.storage.name.partition(":")[0])
    if start is None or (replica.home.is_served and archive.state.notes.scheduler_failure == ""):
        return []
    here = {name for name, value in os.environ.items() if value and name.startswith(start)}
    return sorted(here - service_state.variables(replica))
