"""The robot as standard ROS tools expect it: joint_states, imu, tf and robot_description."""

import array
from xml.etree import ElementTree

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from bfm_core import rotations
from bfm_core.robot import JOINT_NAMES
from bfm_core.robot.kinematics import BODY_NAMES, JOINT_AXES
from bfm_core.robot.urdf import Link, links, urdf_path
from bfm_ros import qos
from bfm_ros.control_path import State
from bfm_ros.messages import BASE_FRAME, set_quaternion, set_vector

IMU_FRAME = "imu_in_pelvis"


def robot_description() -> str:
    """The URDF, with mesh addresses that work where no ROS package holds the meshes."""
    robot = ElementTree.parse(urdf_path()).getroot()
    for element in robot.findall("link"):
        for mesh in element.iter("mesh"):
            file = mesh.attrib["filename"].rpartition("/")[2]
            mesh.set("filename", (urdf_path().parents[1] / "meshes" / file).as_uri())
    return ElementTree.tostring(robot, encoding="unicode")


def _transform(link: Link) -> TransformStamped:
    message = TransformStamped(child_frame_id=link.name)
    message.header.frame_id = link.parent or BASE_FRAME
    set_vector(message.transform.translation, link.position)
    set_quaternion(message.transform.rotation, link.quat)
    return message


class StandardTopics:
    """Keeps one message of each kind and refills it, which is far cheaper than building one."""

    def __init__(self, node: Node) -> None:
        fixed = [_transform(link) for link in links().values() if link.joint is None]
        node.create_publisher(TFMessage, "tf_static", qos.LATCHED).publish(
            TFMessage(transforms=fixed)
        )
        node.create_publisher(String, "robot_description", qos.LATCHED).publish(
            String(data=robot_description())
        )
        moving = [links()[name] for name in BODY_NAMES[1:]]
        self._rest_quats = np.array([link.quat for link in moving])
        self._tf = TFMessage(transforms=[_transform(link) for link in moving])
        self._joints = JointState(name=list(JOINT_NAMES))
        self._imu = Imu()
        self._imu.header.frame_id = IMU_FRAME
        self._stamp = Time()
        for message in (self._joints, self._imu, *self._tf.transforms):
            message.header.stamp = self._stamp
        self._tf_publisher = node.create_publisher(TFMessage, "tf", qos.RELIABLE)
        self._joints_publisher = node.create_publisher(JointState, "joint_states", qos.RELIABLE)
        self._imu_publisher = node.create_publisher(Imu, "imu", qos.RELIABLE)

    def publish(self, state: State) -> None:
        self._stamp.sec, self._stamp.nanosec = state.stamp
        self._joints.position = array.array("d", state.q.tolist())
        self._joints.velocity = array.array("d", state.dq.tolist())
        self._joints.effort = array.array("d", state.tau.tolist())
        self._joints_publisher.publish(self._joints)

        set_quaternion(self._imu.orientation, state.quat)
        set_vector(self._imu.angular_velocity, state.gyro)
        set_vector(self._imu.linear_acceleration, state.accelerometer)
        self._imu_publisher.publish(self._imu)

        turns = rotations.from_rotvec(JOINT_AXES * state.q[:, None])
        quats = rotations.multiply(self._rest_quats, turns)
        for message, quat in zip(self._tf.transforms, quats, strict=True):
            set_quaternion(message.transform.rotation, quat)
        self._tf_publisher.publish(self._tf)
