"""The main function of a node's process."""

import gc
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from bfm_core.errors import BfmError, InputError
from bfm_ros.log import drop_type_hash_warnings
from bfm_ros.node_info import announce
from bfm_ros.processes import WIND_DOWN_TIME, StopSignals, ask_for_real_time
from bfm_ros.settings import read_settings, refuse_misspellings, setting

FIRST_SPIN_TIME = 0.01  # s
SPIN_TIME = 0.2  # s between looks at the signals; the executor's own spin() would ignore them


@dataclass(frozen=True)
class Scheduling:
    real_time: bool = setting(True, "Run at real-time priority, if this user is allowed to")


def run_node(
    create: Callable[[], Node], may_exit: Callable[[Any], bool] = lambda _: True, priority: int = 0
) -> int:
    """Spin one node until it is told to stop, then destroy it. Returns the exit status.

    Once told, it spins on until `may_exit(node)` holds, for at most WIND_DOWN_TIME. A node of the
    control path has a real-time `priority`.
    """
    signals = StopSignals()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    drop_type_hash_warnings()
    try:
        _spin(create(), signals, may_exit, priority)
    except BfmError as error:
        print(f"bfm: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    finally:
        rclpy.shutdown()
    return 0


class _PollingExecutor(SingleThreadedExecutor):
    def can_execute(self, entity: Any) -> bool:
        """Each topic's warning of incompatible QoS is left out: together they double a wake-up."""
        return not hasattr(entity, "event_type") and super().can_execute(entity)


def _new_executor() -> Any:
    try:
        from rclpy.experimental.events_executor import EventsExecutor
    except ImportError:  # before rclpy 7.1.4
        return _PollingExecutor()
    return EventsExecutor()  # which costs a fifth for each message


def _spin(node: Node, signals: StopSignals, may_exit: Callable[[Any], bool], priority: int) -> None:
    executor = _new_executor()
    executor.add_node(node)
    gc.freeze()  # a full collection of all that start-up made would take a control period
    try:
        is_urgent = priority and read_settings(node, Scheduling).real_time
        refuse_misspellings(node)
        announce(node)
        if is_urgent:
            # The first spin starts the thread of the timers, by which the bridge reads its states.
            executor.spin_until_future_complete(Future(), FIRST_SPIN_TIME)
            ask_for_real_time(priority)
        while not signals.received:
            executor.spin_until_future_complete(Future(), SPIN_TIME)
        deadline = time.monotonic() + WIND_DOWN_TIME
        while not may_exit(node) and time.monotonic() < deadline:
            executor.spin_until_future_complete(Future(), SPIN_TIME)
    finally:
        executor.shutdown()
        node.destroy_node()
