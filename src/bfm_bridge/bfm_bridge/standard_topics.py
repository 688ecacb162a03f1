"""The robot as standard ROS tools expect it: joint_states, imu, tf and robot_description."""

from xml.etree import ElementTree

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from bfm_bridge.templates import STAMP_MARK, Template, marks
from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot import JOINT_NAMES, NUM_JOINTS
from bfm_core.robot.kinematics import BODY_NAMES, JOINT_AXES
from bfm_core.robot.urdf import Link, links, urdf_path
from bfm_ros import qos
from bfm_ros.control_path import ControlState
from bfm_ros.messages import BASE_FRAME, set_quaternion, set_vector

IMU_FRAME = "imu_in_pelvis"
_XYZW = [1, 2, 3, 0]
_STAMP = Time(sec=STAMP_MARK[0], nanosec=STAMP_MARK[1])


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


def _quat_terms(moving: list[Link]) -> tuple[Array, Array]:
    """Weighted by the cosine and sine of half a joint's angle, they sum to its link's xyzw."""
    rest = np.array([link.quat for link in moving])
    half_turns = np.hstack([np.zeros((len(moving), 1)), JOINT_AXES])
    return rest[:, _XYZW], rotations.multiply(rest, half_turns)[:, _XYZW]


def _joints_template() -> Template:
    position, velocity, effort = marks(3 * NUM_JOINTS).reshape(3, -1).tolist()
    message = JointState(
        name=list(JOINT_NAMES), position=position, velocity=velocity, effort=effort
    )
    message.header.stamp = _STAMP
    return Template(message, 3 * NUM_JOINTS)


def _imu_template() -> Template:
    message, values = Imu(header=Header(stamp=_STAMP, frame_id=IMU_FRAME)), marks(10)
    set_quaternion(message.orientation, values[:4])
    set_vector(message.angular_velocity, values[4:7])
    set_vector(message.linear_acceleration, values[7:])
    return Template(message, len(values))


def _tf_template(moving: list[Link]) -> Template:
    transforms = [_transform(link) for link in moving]
    for message, (x, y, z, w) in zip(transforms, marks(4 * NUM_JOINTS).reshape(-1, 4), strict=True):
        message.header.stamp = _STAMP
        set_quaternion(message.transform.rotation, np.array([w, x, y, z]))
    return Template(TFMessage(transforms=transforms), 4 * NUM_JOINTS)


class StandardTopics:
    def __init__(self, node: Node) -> None:
        fixed = [_transform(link) for link in links().values() if link.joint is None]
        node.create_publisher(TFMessage, "tf_static", qos.LATCHED).publish(
            TFMessage(transforms=fixed)
        )
        node.create_publisher(String, "robot_description", qos.LATCHED).publish(
            String(data=robot_description())
        )
        moving = [links()[name] for name in BODY_NAMES[1:]]
        self._cosine_terms, self._sine_terms = _quat_terms(moving)
        self._joints, self._imu, self._tf = (
            _joints_template(),
            _imu_template(),
            _tf_template(moving),
        )
        self._tf_publisher = node.create_publisher(TFMessage, "tf", qos.RELIABLE)
        self._joints_publisher = node.create_publisher(JointState, "joint_states", qos.RELIABLE)
        self._imu_publisher = node.create_publisher(Imu, "imu", qos.RELIABLE)

    @property
    def wanted(self) -> bool:
        publishers = self._tf_publisher, self._joints_publisher, self._imu_publisher
        return any(publisher.get_subscription_count() for publisher in publishers)

    def publish(self, state: ControlState) -> None:
        stamp = np.array(state.stamp, "<u4")
        joints = np.concatenate([state.q, state.dq, state.tau], dtype=float)
        self._joints_publisher.publish(self._joints.filled(stamp, joints))
        imu = np.concatenate([state.quat, state.gyro, state.accelerometer], dtype=float)
        self._imu_publisher.publish(self._imu.filled(stamp, imu))
        half = joints[:NUM_JOINTS, None] / 2
        quats = np.cos(half) * self._cosine_terms + np.sin(half) * self._sine_terms
        self._tf_publisher.publish(self._tf.filled(stamp, quats.ravel()))
