"""Work that must not hold up its caller."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def in_background(work: Callable[[], Result]) -> "Future[Result]":
    """In a thread of its own. Unlike a pool's, it neither queues nor delays an exit."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # whatever it was, the caller must hear of it
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome
