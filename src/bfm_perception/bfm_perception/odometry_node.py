"""Publishes leg odometry as `odom` and on `tf`, and the height scan at each pose."""

from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from std_msgs.msg import Float32
from tf2_msgs.msg import TFMessage

from bfm_core import rotations
from bfm_core.elevation import HEIGHT_SCAN
from bfm_core.errors import InputError
from bfm_interfaces.msg import HeightScan, RobotState
from bfm_perception.leg_odometry import LegOdometry
from bfm_perception.outside_fix import OutsideFix
from bfm_perception.scanner import Scanner
from bfm_ros import qos
from bfm_ros.control_path import SCAN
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
from bfm_ros.surroundings import ELEVATION_TOPIC, GROUND_TOPIC, read_elevation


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
        self._scanner, self._ground = Scanner(), Float32()
        self._scans = self.create_publisher(HeightScan, HEIGHT_SCAN, qos.RELIABLE)
        self._grounds = self.create_publisher(Float32, GROUND_TOPIC, qos.LATCHED)
        self._grounds.publish(self._ground)
        self.create_subscription(OccupancyGrid, ELEVATION_TOPIC, self._on_map, qos.ANY_NEWEST)
        # A state that is skipped can hide a footstep.
        self.create_subscription(RobotState, "robot_state", self._on_state, qos.EVERY)
        self._fix: OutsideFix | None = None
        if topic := read_settings(self, Settings).external_topic:
            if self.resolve_topic_name(topic) == self.resolve_topic_name("odom"):
                raise InputError("odometry: external_topic cannot be odom, which this node writes")
            self._fix = OutsideFix()
            self.create_subscription(Odometry, topic, self._on_external, qos.ANY_NEWEST)

    def _on_map(self, grid: OccupancyGrid) -> None:
        if elevation := read_elevation(grid):
            self._scanner.on_map(elevation)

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
        stamp, position, quat = from_stamp(state.stamp), odometry.position, odometry.quat
        if self._fix:
            position, quat = self._fix.apply(stamp, position, quat, state.q)
        if scan := self._scanner.scan(stamp, state.time, position, quat):
            self._scans.publish(SCAN.encode(scan))
        if self._ground.data != odometry.footing.ground:
            self._ground = Float32(data=odometry.footing.ground)
            self._grounds.publish(self._ground)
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
