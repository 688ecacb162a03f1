"""Listens to a robot, sends it nothing, and says what would keep the stack from working."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rclpy.node import Node

from bfm_bridge import switcher
from bfm_bridge.survey import Survey
from bfm_bridge.surveyor import Surveyor
from bfm_core import Model, robot, rotations
from bfm_core.robot.spec import machine_name, machine_refusal
from bfm_interfaces.msg import SafetyStatus
from bfm_ros import qos
from bfm_ros.graph import other_publishers, robot_listens
from bfm_safety.links import UNSAFE_GAP

MIN_RATE = 100.0  # Hz of lowstate; a G1 sends about 1,040
MAX_INFERENCE = 0.005  # s, of the 20 ms period
INFERENCES = 200
BUILT_IN = "none; lowcmd is being sent, as the built-in controller does until it is released"
NO_SWITCHER = "without it the built-in controller cannot be released: restart the robot"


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


class Listener(Surveyor):
    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._node = node
        self._status: SafetyStatus | None = None
        node.create_subscription(SafetyStatus, "safety_status", self._on_status, qos.LATCHED)

    def restart(self) -> None:
        """Count from now."""
        self.survey = Survey()

    def findings(self, model: Model, silence_remedy: str) -> Iterator[Diagnosis]:
        survey = self.survey
        if not survey.states:
            yield Diagnosis("state rate", "no lowstate", silence_remedy)
            return
        slow = f"it must be at least {MIN_RATE:g} Hz: use a cable, and free the CPU"
        yield judged("state rate", f"{survey.rate:.0f} Hz", survey.rate >= MIN_RATE, slow)
        yield judged(
            "CRC",
            f"{survey.bad_states} of {survey.states} states are bad",
            not survey.bad_states,
            "if all are, the sender sets no CRC or has other message definitions; "
            "if some are, check the cable",
        )
        if survey.newest is not None:
            yield self._machine_type(int(survey.newest["mode_machine"]), model)
            yield from self._unknowns()
        yield self._publishers()
        for check, topic, remedy in (
            ("lowcmd reader", "lowcmd", "the robot would not hear its commands: restart it"),
            ("motion switcher", switcher.REQUEST_TOPIC, NO_SWITCHER),
        ):
            listens = robot_listens(self._node, topic)
            yield judged(check, "it listens" if listens else "not found", listens, remedy)
        if status := self._status:
            yield judged("safety monitor", status.reason, not status.fault, status.next_step)

    def _machine_type(self, machine: int, model: Model) -> Diagnosis:
        refusal = machine_refusal(machine, model.mode_machines)
        remedy = "unlock the waist if it is locked, or use a model made for this type"
        return judged("machine type", refusal or machine_name(machine), not refusal, remedy)

    def _unknowns(self) -> Iterator[Diagnosis]:
        """The stack copes with whatever the others turn out to be."""
        remedies = {}
        if not self.survey.remote.heard:
            remedies["remote"] = "switch it on. If it is on, press R1 while this runs"
        if self.survey.longest_gap > UNSAFE_GAP:
            remedies["longest gap"] = (
                f"one over {1000 * UNSAFE_GAP:.0f} ms ends the running prompt: use a cable, and "
                "free the CPU"
            )
        for subject, found in self.survey.findings().items():
            yield Diagnosis(subject, found, remedies.get(subject, ""))

    def _publishers(self) -> Diagnosis:
        node = self._node
        writers = other_publishers(node, "lowcmd", stack_runs=self._status is not None)
        rivals = [f"{name} has a lowcmd publisher" for name in writers]
        # Only a bridge, after the release, can tell a rival from the built-in controller.
        if self._status and "rival_commands" in self._status.faults:
            rivals.append("something else sends lowcmd")
        if (senders := node.count_publishers(node.resolve_topic_name("lowstate"))) > 1:
            rivals.append(f"lowstate has {senders} publishers")
        none = BUILT_IN if self.survey.commands and not self._status else "none"
        remedy = "stop every other controller, simulator and bag on this domain"
        return judged("competing publishers", "; ".join(rivals) or none, not rivals, remedy)

    def _on_status(self, status: SafetyStatus) -> None:
        self._status = status
