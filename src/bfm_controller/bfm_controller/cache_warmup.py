"""Brings a control step's weights and code back into the caches just before each state comes."""

import time

from rclpy.node import Node

from bfm_controller.control import ControlLoop
from bfm_core import Model
from bfm_ros.control_path import COMMAND, PERIOD, STATE
from bfm_ros.timers import stopped_timer

LEAD = 0.002  # s before the next state is due
LONGEST = 0.0015  # s; a policy that takes longer would still be warming up then
WEIGHT = 0.05  # of each warm-up in the mean of their durations


class CacheWarmup:
    """After a period of idleness a step takes several times as long as it does in a loop.

    So a spare control loop answers the last state once more, and its command is thrown away.
    """

    def __init__(self, node: Node, model: Model) -> None:
        self._node, self._spare, self._state = node, ControlLoop(model), b""
        self._duration = 0.0
        self._timer = stopped_timer(node, PERIOD, self._on_time)

    def plan(self, came: float, state: bytes) -> None:
        """Call after answering a state, with the steady clock's time when it came."""
        self._state = state
        wait = came + PERIOD - LEAD - time.monotonic()
        if self._duration < LONGEST and wait > 0:
            self._timer.timer_period_ns = round(1e9 * wait)
            self._timer.reset()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)

    def _on_time(self) -> None:
        self._timer.cancel()
        start = time.thread_time()
        COMMAND.encode(self._spare.answer(STATE.decode(self._state)))
        self._duration += WEIGHT * (time.thread_time() - start - self._duration)
