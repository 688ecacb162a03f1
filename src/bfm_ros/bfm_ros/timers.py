"""Timers, as both Humble's rclpy and Jazzy's can make them."""

from collections.abc import Callable

from rclpy.node import Node
from rclpy.timer import Timer


def stopped_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """One that runs from its first `reset`."""
    timer = node.create_timer(period, callback)
    timer.cancel()
    return timer
