"""Action goals that are worked on from other callbacks, so that none of them ever blocks."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from bfm_interfaces.msg import GoalEvent
from bfm_ros import qos
from bfm_ros.lifecycle import Goal, Outcome

STOPS_TOPIC = "stops"
FEEDBACK_PERIOD = 0.2  # s of robot time
HEARTBEAT_PERIOD = 0.1  # s between two signs of life from a goal's server, and from its client
LONGEST_TEXT = 1000  # characters of an event
LONGEST_LIST = 8  # values that an event spells out


def heartbeat_topic(action_name: str) -> str:
    return f"{action_name}/heartbeat"


def lease_topic(action_name: str) -> str:
    return f"{action_name}/lease"


class ServedGoal:
    """An accepted goal of an action whose result has an `error_code` and a `message`."""

    def __init__(self, action: Any, handle: ServerGoalHandle) -> None:
        self.id, self.request = bytes(handle.goal_id.uuid), handle.request
        self.result = Future()
        self._action = action
        self._handle = handle
        self._next_feedback = float("-inf")
        self._step = 0
        self.on_step: Callable[[str], None] = lambda _: None

    @property
    def cancel_requested(self) -> bool:
        return self._handle.is_cancel_requested

    def report(self, now: float, **feedback: Any) -> None:
        """Publish feedback, unless some went out a moment ago."""
        if feedback.get("step", self._step) != self._step:
            self._step = feedback["step"]
            self.on_step("{step}/{steps} {description}".format(**feedback))
        if now >= self._next_feedback:
            self._next_feedback = now + FEEDBACK_PERIOD
            self._handle.publish_feedback(self._action.Feedback(**feedback))

    def finish(self, error_code: int, message: str = "", **fields: Any) -> None:
        if error_code == Outcome.NONE:
            self._handle.succeed()
        elif self.cancel_requested:
            self._handle.canceled()
        else:
            self._handle.abort()
        result = self._action.Result(error_code=error_code, message=message, **fields)
        self.result.set_result(result)


def serve_goals(node: Node, action: Any, name: str, begin: Callable[[Goal], None]) -> ActionServer:
    """Accept every goal and pass it to `begin`: a rejection could not carry its reason."""

    events, numbers = node.create_publisher(GoalEvent, "goal_events", qos.HISTORY), count(1)
    steps = node.create_publisher(GoalEvent, "steps", qos.HISTORY)
    heartbeats = node.create_publisher(UUID, heartbeat_topic(name), qos.RELIABLE)
    open_goals: dict[int, UUID] = {}

    def beat() -> None:
        for goal_id in open_goals.values():
            heartbeats.publish(goal_id)

    node.create_timer(HEARTBEAT_PERIOD, beat)

    async def execute(handle: ServerGoalHandle) -> Any:
        def tell(text: str, outcome: str = "") -> None:
            text = text[:LONGEST_TEXT]
            events.publish(GoalEvent(action=name, number=number, outcome=outcome, text=text))

        goal, number = ServedGoal(action, handle), next(numbers)
        open_goals[number] = handle.goal_id
        tell(", ".join(_filled_fields(goal.request)))
        goal.on_step = lambda text: steps.publish(GoalEvent(action=name, number=number, text=text))
        try:
            begin(goal)
        except Exception as error:  # rclpy would answer with the error code of success
            goal.finish(Outcome.FAILED, f"the goal could not be begun: {error!r}")
        result = await goal.result
        del open_goals[number]
        tell(result.message, Outcome(result.error_code).name)
        return result

    return ActionServer(
        node,
        action,
        name,
        execute,
        callback_group=ReentrantCallbackGroup(),
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=60,
    )


def _filled_fields(message: Any, prefix: str = "") -> Iterator[str]:
    for name in message.get_fields_and_field_types():
        value = getattr(message, name)
        if hasattr(value, "get_fields_and_field_types"):
            yield from _filled_fields(value, f"{prefix}{name}.")
        elif not value:
            continue
        elif isinstance(value, str | int | float):
            yield f"{prefix}{name}: {value}"
        else:
            long = len(value) > LONGEST_LIST
            yield f"{prefix}{name}: {f'{len(value)} values' if long else list(value)}"
