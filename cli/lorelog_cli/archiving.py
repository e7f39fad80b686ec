"""What several commands say about the archive: who sees it, and if the service can use it."""

from lorelog import Memory
from lorelog_cli.display import archive as display
from lorelog_replication import offsite


def exposure(storage: str) -> str | None:
    """For a command that puts an archive there. A repository may be public, or somebody else's."""
    if not storage.startswith("git+"):
        return None
    return (
        f"The team's memory goes to {storage}, encrypted and outside its branches. Whoever can "
        "read that repository can keep the encrypted data, and sees when and how much you write."
    )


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
