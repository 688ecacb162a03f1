"""The safety monitor's node: `command` in, `approved` out, and the operator's services."""

import time
from dataclasses import dataclass

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from std_srvs.srv import Trigger

from bfm_core.errors import BfmError
from bfm_interfaces.msg import JointCommand, RobotState, SafetyStatus
from bfm_ros import qos
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node
from bfm_safety.monitor import Command, Monitor, Reading, State

NO_TAKEOVER = (
    "bfm does not take over a real robot yet: it has no start-up sequence for hardware. "
    "It only reads the robot's state"
)
LEVELS = {
    State.DISARMED: DiagnosticStatus.WARN,
    State.ARMED: DiagnosticStatus.OK,
    State.STOPPED: DiagnosticStatus.ERROR,
}


@dataclass(frozen=True)
class Settings:
    allow_arming: bool = setting(False, "Arming is possible at all")
    auto_arm: bool = setting(False, "Arm as soon as the checks pass, also after a reset")
    lockstep: bool = setting(False, "The robot is a simulator that waits for each command")
    command_timeout: float = setting(0.1, "Stop after this many seconds without a command")
    state_timeout: float = setting(0.1, "Stop after this many seconds without a state")


class Safety(Node):
    def __init__(self) -> None:
        super().__init__("safety")
        self._settings = read_settings(self, Settings)
        self._monitor = Monitor(self._settings.command_timeout)
        self._last_state = time.monotonic()
        self._published: State | None = None
        self._approved = self.create_publisher(JointCommand, "approved", qos.RELIABLE)
        self._status = self.create_publisher(SafetyStatus, "safety_status", qos.LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", qos.RELIABLE)
        self.create_subscription(RobotState, "robot_state", self._on_state, qos.NEWEST)
        self.create_subscription(JointCommand, "command", self._on_command, qos.NEWEST)
        self.create_service(Trigger, "arm", self._on_arm)
        self.create_service(Trigger, "estop", self._on_estop)
        self.create_service(Trigger, "reset", self._on_reset)
        self.create_timer(1.0, self._publish_diagnostics)
        if not self._settings.lockstep:
            self.create_timer(0.02, self._watch_states)
        self._pass_on(None)

    def _on_state(self, state: RobotState) -> None:
        self._last_state = time.monotonic()
        reading = Reading(
            state.time,
            state.q,
            state.dq,
            imu=np.concatenate([state.quat, state.gyro]),
            taken_over=state.control != RobotState.BUILT_IN,
            timed_out=state.control == RobotState.TIMED_OUT,
        )
        if self._settings.auto_arm and self._settings.allow_arming:
            self._arm_if_possible()
        self._pass_on(self._monitor.on_reading(reading))

    def _arm_if_possible(self) -> None:
        if self._monitor.state == State.DISARMED and not self._monitor.arming_refusal():
            self._monitor.arm()

    def _on_command(self, message: JointCommand) -> None:
        command = Command(message.time, message.damping, message.q, message.kp, message.kd)
        self._pass_on(self._monitor.on_command(command))

    def _watch_states(self) -> None:
        if time.monotonic() - self._last_state > self._settings.state_timeout:
            self._pass_on(self._monitor.on_silence())

    def _on_arm(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        if not self._settings.allow_arming:
            return Trigger.Response(success=False, message=NO_TAKEOVER)
        try:
            self._monitor.arm()
        except BfmError as refusal:
            return Trigger.Response(success=False, message=str(refusal))
        self._pass_on(None)
        return Trigger.Response(success=True, message="armed")

    def _on_estop(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        self._pass_on(self._monitor.stop("emergency stop"))
        if not self._settings.allow_arming:
            message = "bfm is not controlling this robot, so it cannot damp it: use the remote"
            return Trigger.Response(success=False, message=message)
        return Trigger.Response(success=True, message="stopped; latched until `bfm reset`")

    def _on_reset(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        was_stopped = self._monitor.state == State.STOPPED
        self._monitor.reset()
        self._pass_on(None)
        return Trigger.Response(success=True, message="reset" if was_stopped else "was not stopped")

    def _pass_on(self, command: Command | None) -> None:
        """Publish the monitor's output, then its state if that changed."""
        if command:
            q, kp, kd = (array.astype(np.float32) for array in (command.q, command.kp, command.kd))
            self._approved.publish(
                JointCommand(time=command.time, damping=command.damping, q=q, kp=kp, kd=kd)
            )
        state, reason = self._monitor.state, self._monitor.reason
        if state != self._published:
            self._published = state
            self._status.publish(SafetyStatus(state=int(state), reason=reason))
            self._publish_diagnostics()
            if state == State.STOPPED:
                self.get_logger().error(f"damping until reset: {reason}")

    def _publish_diagnostics(self) -> None:
        status = DiagnosticStatus(
            level=LEVELS[self._monitor.state],
            name=self.get_fully_qualified_name(),
            message=self._monitor.reason,
            hardware_id="g1",
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def main() -> int:
    return run_node(Safety)
