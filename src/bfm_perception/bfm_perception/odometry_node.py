"""Publishes leg odometry as `odom` and on `tf`."""

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from bfm_core import rotations
from bfm_interfaces.msg import RobotState
from bfm_perception.leg_odometry import LegOdometry
from bfm_ros import qos
from bfm_ros.messages import BASE_FRAME, set_quaternion, set_vector
from bfm_ros.spin import run_node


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

    def _on_state(self, state: RobotState) -> None:
        readings = (state.quat, state.gyro, state.accelerometer, state.q, state.tau)
        if not np.isfinite(np.concatenate(readings)).all() or not state.quat.any():
            return
        odometry, pose, twist = self._odometry, self._odom.pose.pose, self._odom.twist.twist
        odometry.update(state.time, *readings)
        self._odom.header.stamp = state.stamp
        set_vector(pose.position, odometry.position)
        set_quaternion(pose.orientation, odometry.quat)
        set_vector(twist.linear, rotations.rotate_inverse(odometry.quat, odometry.velocity))
        set_vector(twist.angular, state.gyro)
        self._odom_publisher.publish(self._odom)

        set_vector(self._transform.transform.translation, odometry.position)
        self._transform.transform.rotation = pose.orientation
        self._tf_publisher.publish(TFMessage(transforms=[self._transform]))


def main() -> int:
    return run_node(OdometryNode)
