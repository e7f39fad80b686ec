"""What a hook does when no service answers: it starts one if it may, and searches by keyword."""

import threading
import time

from lorelog.repos.for_hooks import has_database
from lorelog_cli.service.forwarding.asking import Answer, Question


def start_service(home: str) -> None:
    from pathlib import Path

    from lorelog.base.home import Home
    from lorelog_cli.service import on_demand

    on_demand.start_if_wanted(Home(Path(home)))


def answer(home: str, question: Question, deadline: float) -> Answer | None:
    """None if it takes too long, as in a huge or locked home. The work then ends with the hook."""
    outcome: list[Answer | Exception] = []
    is_done = threading.Event()

    def work() -> None:
        try:
            from lorelog import Memory
            from lorelog_cli.service.forwarding.answering import Answering

            with Memory.open(home, embedder="keyword") as memory:
                outcome.extend(Answering(memory, question).answers(by_meaning=False))
        except Exception as error:
            outcome.append(error)
        is_done.set()

    if has_database(home):
        threading.Thread(target=work, daemon=True).start()
        is_done.wait(max(deadline - time.monotonic(), 0))
    first = next(iter(outcome), None)
    if isinstance(first, Exception):
        raise first
    return first
