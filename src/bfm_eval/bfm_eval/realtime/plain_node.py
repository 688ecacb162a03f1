"""The baseline: the same policy in one ordinary rclpy node, with no safety checks at all.

It has every advantage that such a node can have: it keeps only the newest state, checks no CRC,
refills one command, and computes that command's CRC the fast way.
"""

import struct
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from unitree_api.msg import Request
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge import switcher
from bfm_bridge.crc import unitree_crc
from bfm_bridge.intake import PERIOD_MS
from bfm_core import Model
from bfm_core.robot import NUM_JOINTS
from bfm_ros import qos

_MOTOR = struct.Struct("<B3x5fI")


class PlainNode(Node):
    def __init__(self) -> None:
        super().__init__("plain")
        model = Model.load(self.declare_parameter("model", "").value or None)
        self._policy, self._z = model.policy(), model.stand
        self._period = -1
        self._command = LowCmd()
        for motor, kp, kd in zip(self._command.motor_cmd, model.kp, model.kd, strict=False):
            motor.mode, motor.kp, motor.kd = 1, float(kp), float(kd)
        self._released = False
        self._lowcmd = self.create_publisher(LowCmd, "lowcmd", qos.RELIABLE)
        self._requests = self.create_publisher(Request, switcher.REQUEST_TOPIC, qos.RELIABLE)
        self.create_subscription(LowState, "lowstate", self._on_lowstate, qos.ANY_NEWEST)

    def _on_lowstate(self, state: LowState) -> None:
        if state.tick // PERIOD_MS == self._period:
            return
        self._period = state.tick // PERIOD_MS
        if not self._released and self._requests.get_subscription_count():
            request = Request()
            request.header.identity.api_id = switcher.RELEASE
            self._requests.publish(request)
            self._released = True
        imu, motors, command = state.imu_state, state.motor_state[:NUM_JOINTS], self._command
        q, dq = [motor.q for motor in motors], [motor.dq for motor in motors]
        targets = self._policy.step(imu.quaternion, imu.gyroscope, q, dq, self._z)
        for motor, target in zip(command.motor_cmd, targets.tolist(), strict=False):
            motor.q = target
        command.mode_machine = state.mode_machine
        packed = (_MOTOR.pack(m.mode, m.q, m.dq, m.tau, m.kp, m.kd, 0) for m in command.motor_cmd)
        command.crc = unitree_crc(
            bytes([0, state.mode_machine, 0, 0]) + b"".join(packed) + bytes(16)
        )
        self._lowcmd.publish(command)


def main() -> int:
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(PlainNode())
    return 0
