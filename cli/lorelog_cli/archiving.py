"""What other commands say about a service that cannot use the archive."""

from lorelog import Memory
from lorelog_cli.display import archive as display
from lorelog_replication import offsite


def service_trouble(memory: Memory) -> tuple[bool, str, str] | None:
    """Why the service cannot use the archive: whether it has tried, the cause, and the remedy."""
    failure, missing = offsite.service_trouble(memory)
    if failure:
        return True, f"the service cannot use the archive: {failure}", display.remedy(missing)
    return (False, display.missing(missing), display.remedy(missing)) if missing else None


def service_warning(memory: Memory) -> str | None:
    """For a command that has just made a storage this home's archive."""
    trouble = service_trouble(memory)
    return trouble and f"Note that {trouble[1]}. {trouble[2]}"
