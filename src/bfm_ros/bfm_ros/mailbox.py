"""Subscriptions that are read when the node is ready, so that a flood cannot take its time."""

from collections.abc import Iterator
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from bfm_core.errors import InputError
from bfm_ros import qos

MAX_BYTES = 2**16


def _never_called(_: bytes) -> None:
    raise AssertionError("an executor took a mailbox's message")


class Mailbox:
    """Holds the newest message of a topic. Its node must hide it with `served_subscriptions`."""

    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self._kind = kind
        self._handle = node.create_subscription(
            kind, topic, _never_called, qos.ANY_NEWEST, raw=True
        ).handle

    def take(self) -> Any:
        """The newest message since the last call, or None."""
        with self._handle:
            taken = self._handle.take_message(self._kind, True)
        if taken is None:
            return None
        if len(taken[0]) > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES} bytes")
        return deserialize_message(taken[0], self._kind)


def served_subscriptions(subscriptions: Iterator[Subscription]) -> Iterator[Subscription]:
    """Those that an executor should serve: it would wake up for every message of a mailbox."""
    return (each for each in subscriptions if each.callback is not _never_called)
