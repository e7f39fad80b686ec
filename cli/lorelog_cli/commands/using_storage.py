"""What holds while a command waits for a storage, as `sync` does."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from lorelog_cli import hosts
from lorelog_cli.commands.terminal import is_interactive, remark, without_progress
from lorelog_replication.storages import prompts


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(f"Note that {record.getMessage()}.")


@contextmanager
def attended() -> Iterator[None]:
    """The archive's warnings are shown, and git may prompt a person, but never an agent."""
    logger, handler = logging.getLogger("lorelog.archive"), _Remarks()
    has_person = is_interactive() and not hosts.agent_and_session()[0]
    logger.addHandler(handler)
    try:
        with prompts.allowed(remark, without_progress) if has_person else nullcontext():
            yield
    finally:
        logger.removeHandler(handler)
