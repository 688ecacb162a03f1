"""The main function of a node's process."""

import gc
import sys
from collections.abc import Callable

import rclpy
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from bfm_core.errors import BfmError, InputError
from bfm_ros.processes import StopSignals

SPIN_TIME = 0.04  # s between looks at the signals; the executor's own spin() would ignore them


def run_node(create: Callable[[], Node]) -> int:
    """Spin one node until it is told to stop, then destroy it. Returns the exit status."""
    signals = StopSignals()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        _spin(create(), signals)
    except BfmError as error:
        print(f"bfm: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    finally:
        rclpy.shutdown()
    return 0


def _spin(node: Node, signals: StopSignals) -> None:
    # At 500 Hz this executor costs a fifth of the default one.
    executor = EventsExecutor()
    executor.add_node(node)
    gc.freeze()  # a full collection of all that start-up made would take a control period
    try:
        while not signals.received:
            executor.spin_until_future_complete(Future(), SPIN_TIME)
    finally:
        executor.shutdown()
        node.destroy_node()
