from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lorelog.memory import Memory


def extract_waiting(memory: "Memory", *, remote: bool) -> None:
    pass
