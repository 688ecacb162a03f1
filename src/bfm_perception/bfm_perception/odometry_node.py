"""Publishes leg odometry as `odom` and on `tf`."""

from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from bfm_core import rotations
from bfm_core.errors import InputError
from bfm_interfaces.msg import RobotState
from bfm_perception.leg_odometry import LegOdometry
from bfm_perception.outside_fix import OutsideFix
from bfm_ros import qos
from bfm_ros.messages import (
    BASE_FRAME,
    from_stamp,
    read_quaternion,
    read_vector,
    set_quaternion,
    set_vector,
)
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node


@dataclass(frozen=True)
class Settings:
    external_topic: str = setting(
        "", "Odometry that decides the position and heading; empty for none"
    )


class OdometryNode(Node):
    def __init__(self) -> None:
        super().__init__("odometry")
        self._odometry = LegOdometry()
        self._odom = Odometry(child_frame_id=BASE_FRAME)
        self._odom.header.frame_id = "odom"
        self._transform = TransformStamped(header=self._odom.header, child_frame_id=BASE_FRAME)
        self._odom_publisher = self.create_publisher(Odometry, "odom", qos.RELIABLE)
        self._tf_publisher = self.create_publisher(TFMessage, "tf", qos.RELIABLE)
        # A state that is skipped can hide a footstep.
        self.create_subscription(RobotState, "robot_state", self._on_state, qos.EVERY)
        self._fix: OutsideFix | None = None
        if topic := read_settings(self, Settings).external_topic:
            if self.resolve_topic_name(topic) == self.resolve_topic_name("odom"):
                raise InputError("odometry: external_topic cannot be odom, which this node writes")
            self._fix = OutsideFix()
            self.create_subscription(Odometry, topic, self._on_external, qos.ANY_NEWEST)

    def _on_external(self, message: Odometry) -> None:
        assert self._fix
        pose, time = message.pose.pose, from_stamp(message.header.stamp)
        position, quat = read_vector(pose.position), read_quaternion(pose.orientation)
        try:
            self._fix.correct(time, message.child_frame_id, position, quat)
        except InputError as error:
            self.get_logger().warning(
                f"ignored external odometry: {error}", throttle_duration_sec=5.0
            )

    def _on_state(self, state: RobotState) -> None:
        readings = (state.quat, state.gyro, state.accelerometer, state.q, state.tau)
        if not np.isfinite(np.concatenate(readings)).all() or not state.quat.any():
            return
        odometry, pose, twist = self._odometry, self._odom.pose.pose, self._odom.twist.twist
        odometry.update(state.time, *readings)
        self._odom.header.stamp = state.stamp
        position, quat = odometry.position, odometry.quat
        if self._fix:
            position, quat = self._fix.apply(from_stamp(state.stamp), position, quat, state.q)
        set_vector(pose.position, position)
        set_quaternion(pose.orientation, quat)
        set_vector(twist.linear, rotations.rotate_inverse(odometry.quat, odometry.velocity))
        set_vector(twist.angular, state.gyro)
        self._odom_publisher.publish(self._odom)

        set_vector(self._transform.transform.translation, position)
        self._transform.transform.rotation = pose.orientation
        self._tf_publisher.publish(TFMessage(transforms=[self._transform]))


def main() -> int:
    return run_node(OdometryNode)
