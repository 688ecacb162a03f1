"""Subscriptions that are read when the node is ready, so that a flood cannot take its time."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from bfm_core.errors import InputError
from bfm_ros import qos

MAX_BYTES = 2**16


def _never_called(_: bytes) -> None:
    raise AssertionError("an executor took a mailbox's message")


class Mailbox:
    """Holds the newest messages of a topic. Its node must hide it with `served_subscriptions`."""

    def __init__(
        self, node: Node, kind: Any, topic: str, profile: QoSProfile = qos.ANY_NEWEST
    ) -> None:
        self._kind, self._depth = kind, profile.depth
        self._node = node
        self._subscription = node.create_subscription(kind, topic, _never_called, profile, raw=True)
        self._handle = self._subscription.handle
        self._wait_set = _rclpy.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)

    def take_bytes(self) -> bytes | None:
        """The oldest message that it holds, still serialised."""
        taken = self._handle.take_message(self._kind, True)
        return taken and taken[0]

    def drain(self) -> Iterator[bytes]:
        """All that it holds, and no more than it can hold, whatever floods the topic."""
        return islice(iter(self.take_bytes, None), self._depth)

    def take(self) -> Any:
        """The oldest message, as an object."""
        message = self.take_bytes()
        if message is None:
            return None
        if len(message) > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES} bytes")
        return deserialize_message(message, self._kind)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def wait(self, seconds: float) -> None:
        """Block until it holds a message, or the time is up."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._handle)
        self._wait_set.wait(round(1e9 * seconds))


def served_subscriptions(subscriptions: Iterator[Subscription]) -> Iterator[Subscription]:
    """Those that an executor should serve: it would wake up for every message of a mailbox."""
    return (each for each in subscriptions if each.callback is not _never_called)
