"""Work that a program need not wait for when it ends. A thread pool's would hold it up."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


def detach[T](work: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()

    def settle() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return outcome
