"""The bridge: LowState in and RobotState out; approved commands in and LowCmd out."""

import time
from dataclasses import dataclass

from rclpy.node import Node
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.gate import Gate
from bfm_bridge.protocol import LOW_CMD, LOW_STATE, ProtocolError
from bfm_bridge.standard_topics import StandardTopics
from bfm_bridge.switcher_client import SwitcherClient
from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE, NUM_JOINTS
from bfm_interfaces.msg import JointCommand, RobotState
from bfm_ros import qos
from bfm_ros.messages import to_stamp
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node

PERIOD_MS = round(1000 / CONTROL_RATE)


@dataclass(frozen=True)
class Settings:
    allow_takeover: bool = setting(False, "May release the built-in controller and write lowcmd")
    trust_tick: bool = setting(False, "Take the robot's time from LowState.tick, in ms")
    lockstep: bool = setting(False, "The robot is a simulator that waits for each command")
    command_timeout: float = setting(0.08, "Damp after this many seconds without a command")
    state_timeout: float = setting(0.1, "Damp after this many seconds without a state")


class Bridge(Node):
    def __init__(self) -> None:
        super().__init__("bridge")
        self._settings = read_settings(self, Settings)
        self._gate = Gate(self._settings.command_timeout)
        self._cycle = -1
        self._last_state = time.monotonic()
        self._approved: JointCommand | None = None
        self._standard_topics = StandardTopics(self)
        self._states = self.create_publisher(RobotState, "robot_state", qos.RELIABLE)
        self.create_subscription(LowState, "lowstate", self._on_lowstate, qos.ANY_NEWEST, raw=True)
        if self._settings.allow_takeover:
            self._lowcmd = self.create_publisher(LowCmd, "lowcmd", qos.RELIABLE)
            self._switcher = SwitcherClient(self, self._on_released)
            self.create_subscription(JointCommand, "approved", self._on_approved, qos.RELIABLE)
        if not self._settings.lockstep:
            self.create_timer(1 / CONTROL_RATE, self._watch_states)

    def destroy_node(self) -> None:
        # The motors would hold the last command for ever.
        self._write(self._gate.time_out())
        super().destroy_node()

    def _on_lowstate(self, message: bytes) -> None:
        try:
            record = LOW_STATE.decode(message)
        except ProtocolError as error:
            self.get_logger().warning(f"dropped a LowState: {error}", throttle_duration_sec=1.0)
            return
        arrival = time.monotonic()
        milliseconds = int(record["tick"] if self._settings.trust_tick else 1000 * arrival)
        if milliseconds // PERIOD_MS == self._cycle:
            return
        self._cycle, self._last_state = milliseconds // PERIOD_MS, arrival
        self._write(self._gate.on_state(milliseconds / 1000, int(record["mode_machine"])))
        state = self._robot_state(record)
        self._states.publish(state)
        self._standard_topics.publish(state)

    def _robot_state(self, record: Array) -> RobotState:
        now = self._gate.now
        imu, motors = record["imu_state"], record["motor_state"][:NUM_JOINTS]
        return RobotState(
            stamp=to_stamp(now) if self._settings.lockstep else self.get_clock().now().to_msg(),
            time=now,
            control=int(self._gate.control),
            mode_machine=int(record["mode_machine"]),
            quat=imu["quaternion"].copy(),
            gyro=imu["gyroscope"].copy(),
            accelerometer=imu["accelerometer"].copy(),
            q=motors["q"].copy(),
            dq=motors["dq"].copy(),
            tau=motors["tau_est"].copy(),
        )

    def _on_approved(self, command: JointCommand) -> None:
        self._approved = command
        if not self._gate.released:
            if not command.damping and self._lowcmd.get_subscription_count():
                self._switcher.release()
        elif command.damping:
            self._write(self._gate.on_damping())
        # A waiting simulator would take an old command for the answer, and stay a step ahead.
        elif not (self._settings.lockstep and command.time < self._gate.now):
            self._write(self._gate.on_targets(command.q, command.kp, command.kd))

    def _on_released(self) -> None:
        self.get_logger().info("the built-in controller is released")
        self._gate.release()
        if self._approved:
            self._on_approved(self._approved)

    def _watch_states(self) -> None:
        if time.monotonic() - self._last_state > self._settings.state_timeout:
            self._write(self._gate.time_out())

    def _write(self, command: Array | None) -> None:
        if command is not None:
            self._lowcmd.publish(LOW_CMD.encode(command))


def main() -> int:
    return run_node(Bridge)
