"""The ROS log, for nodes that must not be held up by it."""

import inspect
import select
import sys
import time

from rclpy.logging import LoggingSeverity, set_logger_level
from rclpy.node import Node

REPEAT_TIME = 5.0  # s between two warnings about one subject


class Log:
    """Drops a line that the terminal would not take now: Ctrl-S must not stop a control loop."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._last_said: dict[str, float] = {}
        inspect.stack()  # rclpy looks up its caller, which takes two control periods the first time

    def info(self, text: str) -> None:
        if _terminal_is_ready():
            self._logger.info(text)

    def warning(self, text: str, subject: str) -> None:
        now = time.monotonic()
        if now - self._last_said.get(subject, -REPEAT_TIME) >= REPEAT_TIME and _terminal_is_ready():
            self._last_said[subject] = now
            self._logger.warning(text)

    def error(self, text: str) -> None:
        if _terminal_is_ready():
            self._logger.error(text)


def drop_type_hash_warnings() -> None:
    """Jazzy's Cyclone DDS warns of each of the robot's endpoints. Call before the first node."""
    set_logger_level("rmw_cyclonedds_cpp", LoggingSeverity.ERROR)


def _terminal_is_ready() -> bool:
    return bool(select.select([], [sys.stderr], [], 0)[1])
