"""The operator's steps with a real robot: each is asked for, and confirmed, before it is taken."""

import sys

from bfm_bringup.client import START_TIME, Client
from bfm_core.errors import BfmError, InputError
from bfm_interfaces.msg import RobotState, SafetyStatus

HANGING = (
    "The built-in controller will be released, which ends its balancing, and the joints will move "
    "to the start pose.\nDoes the robot hang from its gantry, with everybody clear?"
)
STANDING = (
    "The model will start to balance. L2+B on the remote is the emergency stop.\n"
    "Is the robot lowered onto both feet, with the rope slack and the remote in your hand?"
)
PROOF = (
    "On a robot or firmware that is new to you, prove the firmware's own stop while it hangs: "
    "unplug the cable, and hold L2+B until it goes soft (see docs/first-run.md)."
)
CATCHING = "The robot will stop balancing, and hold its start pose.\nIs the rope taut?"
LETTING_GO = "The motors will go soft.\nDoes the robot hang from its gantry, or lie on the ground?"
BALANCING = (SafetyStatus.ARMED, SafetyStatus.HOLDING)
HAND_BACK_TIME = 30.0  # s


def _is_handed_back(state: RobotState) -> bool:
    return state.control == RobotState.BUILT_IN


class Operator:
    """With `yes`, one question counts as answered, and the command ends before the next.

    The robot has to be moved between two steps, so no flag answers both.
    """

    def __init__(self, client: Client, yes: bool) -> None:
        self._client, self._yes = client, yes

    def arm(self) -> None:
        status = self._client.safety_status()
        if status.needs_ramp and status.state == SafetyStatus.DISARMED:
            if status.fault:
                raise BfmError(f"{status.reason}. Next: {status.next_step}")
            self._confirm(HANGING)
            self._ramp()
            print(PROOF, flush=True)
            if self._yes:
                print("next: lower the robot onto its feet, and run `bfm arm` again")
                return
        if self._client.safety_status().state == SafetyStatus.READY:
            self._confirm(STANDING)
        print(self._client.call("arm"))

    def disarm(self) -> None:
        status = self._client.safety_status()
        if status.state == SafetyStatus.LOWERING:
            raise BfmError("the robot is being lowered: wait until it is down")
        if status.state in BALANCING:
            self._confirm(CATCHING)
            self._ramp()
            if self._yes:
                print("next: hoist the robot, and run `bfm disarm` again")
                return
        self._confirm(LETTING_GO)
        self._client.call("disarm")
        self._client.wait_for_state(lambda state: state.control != RobotState.COMMANDED)
        self._client.call("hand_back")
        if not self._client.wait_for_state(_is_handed_back, HAND_BACK_TIME):
            raise BfmError("the robot did not confirm the hand-back: it stays damped; restart it")
        print("the built-in controller is back")

    def _ramp(self) -> None:
        client = self._client
        print(client.call("prepare"), flush=True)
        client.wait(lambda: client.safety_status().state == SafetyStatus.RAMPING, 2.0)
        client.wait(lambda: client.safety_status().state != SafetyStatus.RAMPING, START_TIME)
        status = client.safety_status()
        if status.state != SafetyStatus.READY:
            raise BfmError(f"{status.reason}. Next: {status.next_step}")
        print("holding the start pose", flush=True)

    def _confirm(self, question: str) -> None:
        if self._yes:
            return
        print(f"{question} Type yes: ", end="", flush=True)
        if sys.stdin.readline(100).strip().lower() != "yes":
            raise InputError("not confirmed, so this step was not taken: type yes, or add --yes")
