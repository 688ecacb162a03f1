"""Action goals that are worked on from other callbacks, so that none of them ever blocks."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

FEEDBACK_PERIOD = 0.2  # s of robot time


class Goal:
    """An accepted goal of an action whose result has an `error_code` and a `message`."""

    def __init__(self, action: Any, handle: ServerGoalHandle) -> None:
        self.request = handle.request
        self.result = Future()
        self._action = action
        self._handle = handle
        self._next_feedback = float("-inf")

    @property
    def cancel_requested(self) -> bool:
        return self._handle.is_cancel_requested

    def report(self, now: float, **feedback: Any) -> None:
        """Publish feedback, unless some went out a moment ago."""
        if now >= self._next_feedback:
            self._next_feedback = now + FEEDBACK_PERIOD
            self._handle.publish_feedback(self._action.Feedback(**feedback))

    def finish(self, error_code: int, message: str = "", **fields: Any) -> None:
        if error_code == self._action.Result.NONE:
            self._handle.succeed()
        elif self.cancel_requested:
            self._handle.canceled()
        else:
            self._handle.abort()
        result = self._action.Result(error_code=error_code, message=message, **fields)
        self.result.set_result(result)


def serve_goals(node: Node, action: Any, name: str, begin: Callable[[Goal], None]) -> ActionServer:
    """Accept every goal and pass it to `begin`: a rejection could not carry its reason."""

    async def execute(handle: ServerGoalHandle) -> Any:
        goal = Goal(action, handle)
        begin(goal)
        return await goal.result

    return ActionServer(
        node,
        action,
        name,
        execute,
        callback_group=ReentrantCallbackGroup(),
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=60,
    )
