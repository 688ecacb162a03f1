"""Reads every LowState without waking the process for each of the 1,040 a second."""

import time
from collections.abc import Callable

from rclpy.node import Node
from unitree_hg.msg import LowState

from bfm_ros import qos
from bfm_ros.control_path import PERIOD
from bfm_ros.mailbox import Mailbox

NAP_TIME = 0.85 * PERIOD  # s from a state that was passed on until we look again
WATCH_TIME = 0.25 * PERIOD  # s for which the node may be kept from its other work
BREAK_TIME = 0.0005  # s between two watches


class LowStateReader:
    """Naps through most of a control period, catches up, and then waits for the state that is due.

    So that state is handled the moment it comes. `handle(message, newest)` returns whether it was
    the one. `tick` is called at each waking, so at least once a period.
    """

    def __init__(
        self, node: Node, handle: Callable[[bytes, bool], bool], tick: Callable[[], None]
    ) -> None:
        self._handle, self._tick = handle, tick
        self._mailbox = Mailbox(node, LowState, "lowstate", qos.ANY_FROM_ROBOT)
        self._timer = node.create_timer(NAP_TIME, self._watch)

    def _watch(self) -> None:
        deadline = time.monotonic() + WATCH_TIME
        found = self._catch_up()
        self._tick()
        while not found and (left := deadline - time.monotonic()) > 0:
            self._mailbox.wait(left)
            if time.monotonic() < deadline:  # we were not held up, so there is no backlog
                message = self._mailbox.take_bytes()
                found = message is not None and self._handle(message, True)
        self._timer.timer_period_ns = round(1e9 * (NAP_TIME if found else BREAK_TIME))
        self._timer.reset()

    def _catch_up(self) -> bool:
        message = self._mailbox.take_bytes()
        for _ in range(qos.ANY_FROM_ROBOT.depth):  # and no more, whatever floods the topic
            if message is None:
                break
            later = self._mailbox.take_bytes()
            if self._handle(message, later is None):
                return True
            message = later
        return message is not None and self._handle(message, True)
