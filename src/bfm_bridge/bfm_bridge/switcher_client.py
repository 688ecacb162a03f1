"""Carries out the release of the built-in controller over Unitree's request topics."""

import time
from collections.abc import Callable

from rclpy.node import Node
from unitree_api.msg import Request, Response

from bfm_bridge import switcher
from bfm_ros import qos

RETRY_PERIOD = 0.5  # s


class SwitcherClient:
    """After `release()`, keeps asking until the robot has let go, then calls `on_released`."""

    def __init__(self, node: Node, on_released: Callable[[], None]) -> None:
        self._on_released = on_released
        self._release = switcher.Release()
        self._awaited: set[int] = set()
        self._requests = node.create_publisher(Request, switcher.REQUEST_TOPIC, qos.RELIABLE)
        node.create_subscription(Response, switcher.RESPONSE_TOPIC, self._answer, qos.ANY_EVERY)
        self._retry = node.create_timer(RETRY_PERIOD, self._ask, autostart=False)

    def release(self) -> None:
        if self._retry.is_canceled() and not self._release.done:
            self._retry.reset()
            self._ask()

    def _ask(self) -> None:
        request = Request(parameter="{}")
        request.header.identity.id = time.monotonic_ns()
        request.header.identity.api_id = self._release.next_call
        self._awaited.add(request.header.identity.id)
        self._requests.publish(request)

    def _answer(self, response: Response) -> None:
        if response.header.identity.id not in self._awaited:
            return
        self._awaited.clear()
        if self._release.answered(response.header.status.code, response.data):
            self._ask()
        elif self._release.done:
            self._retry.cancel()
            self._on_released()
