"""Listens to a robot, sends it nothing, and says what would keep the stack from working."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rclpy.node import Node
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge import switcher
from bfm_bridge.protocol import LOW_STATE, ProtocolError
from bfm_core import Model, robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.spec import machine_name, machine_refusal
from bfm_interfaces.msg import SafetyStatus
from bfm_ros import qos
from bfm_ros.graph import other_publishers

MIN_RATE = 100.0  # Hz of lowstate; a G1 sends about 500
MAX_INFERENCE = 0.005  # s, of the 20 ms period
INFERENCES = 200


class Diagnosis(NamedTuple):
    check: str
    found: str
    remedy: str = ""  # empty if all is well


def judged(check: str, found: str, well: object, remedy: str) -> Diagnosis:
    return Diagnosis(check, found, "" if well else remedy)


def inference_time(model: Model) -> Diagnosis:
    policy, z, still = model.policy(), model.stand, np.zeros(robot.NUM_JOINTS)
    times = []
    for _ in range(INFERENCES):
        start = time.perf_counter()
        policy.step(rotations.IDENTITY, np.zeros(3), robot.STAND_POSE, still, z)
        times.append(time.perf_counter() - start)
    median, slow = np.percentile(times, [50, 95])
    return judged(
        "inference time",
        f"{1000 * median:.2f} ms, and {1000 * slow:.2f} ms at the 95th percentile",
        slow <= MAX_INFERENCE,
        f"it must be under {1000 * MAX_INFERENCE:g} ms: close other programs, and turn off power "
        "saving",
    )


class Listener:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._status: SafetyStatus | None = None
        self._last_sound: Array | None = None
        self.restart()
        node.create_subscription(LowState, "lowstate", self._on_state, qos.ANY_EVERY, raw=True)
        node.create_subscription(LowCmd, "lowcmd", self._on_command, qos.ANY_EVERY, raw=True)
        node.create_subscription(SafetyStatus, "safety_status", self._on_status, qos.LATCHED)

    def restart(self) -> None:
        """Count from now."""
        self.states = self._bad_states = self._commands = 0
        self._start = time.monotonic()

    def findings(self, model: Model, silence_remedy: str) -> Iterator[Diagnosis]:
        rate = self.states / (time.monotonic() - self._start)
        if not self.states:
            yield Diagnosis("state rate", "no lowstate", silence_remedy)
            return
        slow = f"it must be at least {MIN_RATE:g} Hz: use a cable, and free the CPU"
        yield judged("state rate", f"{rate:.0f} Hz", rate >= MIN_RATE, slow)
        yield judged(
            "CRC",
            f"{self._bad_states} of {self.states} states are bad",
            not self._bad_states,
            "if all are, the sender sets no CRC or has other message definitions; "
            "if some are, check the cable",
        )
        if self._last_sound is not None:
            yield from self._robot_findings(self._last_sound, model)
        yield self._publishers()
        request = self._node.resolve_topic_name(switcher.REQUEST_TOPIC)
        listens = self._node.count_subscribers(request) > 0
        yield judged(
            "motion switcher",
            "it listens" if listens else "not found",
            listens,
            "without it the built-in controller cannot be released: restart the robot",
        )
        if status := self._status:
            yield judged("safety monitor", status.reason, not status.fault, status.next_step)

    def _robot_findings(self, state: Array, model: Model) -> Iterator[Diagnosis]:
        machine = int(state["mode_machine"])
        refusal = machine_refusal(machine, model.mode_machines)
        remedy = "unlock the waist if it is locked, or use a model made for this type"
        yield judged("machine type", refusal or machine_name(machine), not refusal, remedy)
        remote = state["wireless_remote"].any()
        yield judged("remote", "connected" if remote else "not connected", remote, "switch it on")

    def _publishers(self) -> Diagnosis:
        node = self._node
        rivals = [f"{name} has a lowcmd publisher" for name in other_publishers(node, "lowcmd")]
        # Beside a running stack, only its bridge can tell its own commands from others.
        if "rival_commands" in self._status.faults if self._status else self._commands:
            rivals.append("something else sends lowcmd")
        if (senders := node.count_publishers(node.resolve_topic_name("lowstate"))) > 1:
            rivals.append(f"lowstate has {senders} publishers")
        return judged(
            "competing publishers",
            "; ".join(rivals) or "none",
            not rivals,
            "stop every other controller, simulator and bag on this domain. If it is the built-in "
            "controller, hoist the robot and press L2+R2",
        )

    def _on_state(self, message: bytes) -> None:
        self.states += 1
        try:
            self._last_sound = LOW_STATE.decode(message)
        except ProtocolError:
            self._bad_states += 1

    def _on_command(self, _: bytes) -> None:
        self._commands += 1

    def _on_status(self, status: SafetyStatus) -> None:
        self._status = status
