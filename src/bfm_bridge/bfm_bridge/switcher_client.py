"""Releases the built-in controller, and selects it again, over Unitree's request topics."""

import time
from collections.abc import Callable

from rclpy.node import Node
from unitree_api.msg import Request, Response

from bfm_bridge import switcher
from bfm_ros import qos
from bfm_ros.timers import stopped_timer

RETRY_PERIOD = 0.5  # s


class SwitcherClient:
    """Asks again and again: a request that is sent before the robot has found us is lost."""

    def __init__(
        self, node: Node, on_released: Callable[[], None], on_selected: Callable[[], None]
    ) -> None:
        self._on_released, self._on_selected = on_released, on_selected
        self._switch = switcher.Switch("")
        self._releasing = False
        self._awaited: set[int] = set()
        self._requests = node.create_publisher(Request, switcher.REQUEST_TOPIC, qos.RELIABLE)
        node.create_subscription(Response, switcher.RESPONSE_TOPIC, self._answer, qos.ANY_EVERY)
        self._retry = stopped_timer(node, RETRY_PERIOD, self._ask)

    def want_release(self, wanted: bool) -> None:
        """A release that is no longer wanted is not asked for, but may already be under way."""
        begins, self._releasing = wanted and not self._releasing, wanted
        if begins:
            self._begin("")

    def select(self) -> None:
        """Turn on the controller that was released."""
        self._begin(self._switch.found or switcher.USUAL_CONTROLLER)

    def _begin(self, wanted: str) -> None:
        self._switch = switcher.Switch(wanted)
        self._awaited.clear()
        self._retry.reset()
        self._ask()

    def _ask(self) -> None:
        if self._switch.releases and not self._releasing:
            self._retry.cancel()
            if self._switch.next_call == switcher.RELEASE:
                return
        request = Request(parameter=self._switch.parameter)
        request.header.identity.id = time.monotonic_ns()
        request.header.identity.api_id = self._switch.next_call
        self._awaited.add(request.header.identity.id)
        self._requests.publish(request)

    def _answer(self, response: Response) -> None:
        if response.header.identity.id not in self._awaited:
            return
        self._awaited.clear()
        if self._switch.answered(response.header.status.code, response.data):
            self._ask()
        elif self._switch.done:
            self._retry.cancel()
            (self._on_released if self._switch.releases else self._on_selected)()
