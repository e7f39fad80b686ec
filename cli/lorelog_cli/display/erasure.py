"""What a person is told while forgotten text may still be on this computer."""

from collections.abc import Sequence


def erasure_notice(unchecked_files: Sequence[str]) -> str:
    """Why an erasure is pending, and what finishes it."""
    if unchecked_files:
        return (
            f"Forgotten text may still be in {', '.join(unchecked_files)}, which could not be "
            "searched or changed. Remove the text by hand, or delete the file."
        )
    return (
        "Another process is reading the store, so a copy of forgotten text stays on disk for now. "
        "The next write erases it."
    )
