"""A stack in real time on a private domain, and the instruments to watch it from outside."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier

from bfm_bringup.client import Client
from bfm_bringup.middleware import FAST_DDS
from bfm_bringup.network import private_network
from bfm_bringup.nodes import NodeSpec, StackOptions, stack_nodes
from bfm_bringup.supervisor import Stack
from bfm_interfaces.msg import SafetyStatus
from bfm_ros import qos

UNFORGIVING = {"sim": {"grace": 0.0, "state_period_ms": 1}} | {
    name: {"patience": 0.0} for name in ("bridge", "safety", "controller")
}


@dataclass(frozen=True)
class BenchOptions:
    """What the user asked of the bench."""

    options: StackOptions
    seconds: float
    trials: int
    minutes: float
    rooms: int
    check: Callable[[], None]  # raises after Ctrl-C


class Tap:
    """Collects a topic's bytes with DDS's own times, so that when we look does not matter.

    Only Fast DDS stamps a message when it comes. Cyclone does so when it is taken, so there the
    time of sending stands in, which is early by one hop over the loopback.
    """

    def __init__(self, node: Node, kind: Any, topic: str) -> None:
        self._kind = kind
        stamps_arrivals = get_rmw_implementation_identifier() == FAST_DDS
        self._came = "received_timestamp" if stamps_arrivals else "source_timestamp"
        self._handle = node.create_subscription(
            kind, topic, lambda _: None, qos.ANY_EVERY, raw=True
        ).handle

    def take(self) -> Iterator[tuple[bytes, float, float]]:
        """Each new message, and the system's time when it was sent and when it came."""
        with self._handle:
            while taken := self._handle.take_message(self._kind, True):
                message, info = taken
                yield message, info["source_timestamp"] / 1e9, info[self._came] / 1e9


@dataclass
class Rig:
    stack: Stack
    client: Client
    quiet_node: Node  # never spun, for taps
    variables: dict[str, str]  # to join its network with

    def pause(self, seconds: float, each: Callable[[], object] = lambda: None) -> None:
        """Calls `each` about 20 times a second."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            each()
            self.client.wait(lambda: False, min(left, 0.05))

    @property
    def armed(self) -> bool:
        return self.client.safety_status().state == SafetyStatus.ARMED

    def is_real_time(self, name: str) -> bool:
        return os.sched_getparam(self.stack.processes[name].pid).sched_priority > 0

    def cpu_seconds(self, name: str) -> float:
        """Of all the node's threads."""
        fields = self._process_file(name, "stat").rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, name: str) -> float:
        """The node's own resident memory, without what is mapped from files or shared."""
        _, resident, shared, *_ = map(int, self._process_file(name, "statm").split())
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _process_file(self, name: str, file: str) -> str:
        return Path(f"/proc/{self.stack.processes[name].pid}/{file}").read_text()


@contextmanager
def running(
    plan: BenchOptions,
    choose: Callable[[list[NodeSpec]], list[NodeSpec]] = list,
    record: bool = False,
) -> Iterator[Rig]:
    """The simulator does not wait for late commands here: it is as unforgiving as a robot."""
    network = private_network()
    with network.claim, tempfile.TemporaryDirectory(prefix="bfm-bench-") as folder:
        options = replace(plan.options, record=f"{folder}/bag" if record else "")
        nodes = choose(stack_nodes(options))
        for node in nodes:
            node.parameters.update(UNFORGIVING.get(node.name, {}))
        with (
            Stack(options, network.variables, Path(folder, "nodes.log"), nodes) as stack,
            Client(network.variables, plan.check) as client,
            client.quiet_node() as quiet,
        ):
            yield Rig(stack, client, quiet, network.variables)
