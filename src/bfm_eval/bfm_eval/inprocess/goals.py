"""A goal as both its server and its client see it."""

import uuid
from collections.abc import Callable
from concurrent.futures import Future
from types import SimpleNamespace
from typing import Any, TypeVar

from bfm_core.errors import BfmError
from bfm_ros.lifecycle import Outcome

Value = TypeVar("Value")


class LocalGoal:
    def __init__(self, request: Any, on_feedback: Callable[[Any], None] = lambda _: None) -> None:
        self.id, self.request = uuid.uuid4().bytes, request
        self.cancel_requested = False
        self.result: Future[Any] = Future()
        self._on_feedback = on_feedback

    def cancel(self) -> None:
        self.cancel_requested = True

    def report(self, now: float, **feedback: Any) -> None:
        self._on_feedback(SimpleNamespace(**{"elapsed": 0.0} | feedback))

    def finish(self, error_code: int, message: str = "", **fields: Any) -> None:
        result = SimpleNamespace(error_code=Outcome(error_code), message=message, **fields)
        self.result.set_result(result)


def settle(future: Future[Value], work: Callable[[], Value]) -> None:
    """Does now what a node leaves to a thread or a worker."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BfmError as error:
            future.set_exception(error)
