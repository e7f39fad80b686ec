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


class Search:
    """It runs on a thread that ends with the hook, since a huge or locked home takes too long."""

    def __init__(self, home: str, question: Question) -> None:
        self._outcome: Answer | Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(home, question), daemon=True)
        self._thread.start()

    def answer(self, deadline: float) -> Answer | None:
        self._thread.join(max(deadline - time.monotonic(), 0))
        if isinstance(outcome := self._outcome, Exception):
            raise outcome
        return outcome

    def _run(self, home: str, question: Question) -> None:
        try:
            if has_database(home):
                from lorelog import Memory
                from lorelog_cli.service.forwarding.answering import Answering

                with Memory.open(home, embedder="keyword") as memory:
                    [self._outcome] = Answering(memory, question).answers(by_meaning=False)
        except Exception as error:
            self._outcome = error
