"""Records the stack's topics to a rosbag2 folder, without deserialising them."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rosbags.interfaces import Connection
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float32MultiArray, String
from tf2_msgs.msg import TFMessage
from unitree_hg.msg import BmsState, LowCmd, LowState
from visualization_msgs.msg import MarkerArray

from bfm_core.errors import InputError
from bfm_interfaces.msg import GroundTruth, JointCommand, RobotState, SafetyStatus
from bfm_ros import qos
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node
from bfm_tools.bag import BagWriter

TOPICS: dict[str, tuple[type, QoSProfile]] = {
    "lowstate": (LowState, qos.ANY_EVERY),
    "lowcmd": (LowCmd, qos.ANY_EVERY),
    "lf/bmsstate": (BmsState, qos.ANY_EVERY),
    "cmd_vel": (Twist, qos.ANY_EVERY),
    "latent": (Float32MultiArray, qos.ANY_EVERY),
    "robot_state": (RobotState, qos.EVERY),
    "command": (JointCommand, qos.EVERY),
    "approved": (JointCommand, qos.EVERY),
    "steering": (Twist, qos.EVERY),
    "joint_states": (JointState, qos.EVERY),
    "imu": (Imu, qos.EVERY),
    "odom": (Odometry, qos.EVERY),
    "tf": (TFMessage, qos.EVERY),
    "objects": (MarkerArray, qos.HISTORY),
    "sim/touched": (String, qos.HISTORY),
    "diagnostics": (DiagnosticArray, qos.HISTORY),
    "tf_static": (TFMessage, qos.HISTORY),
    "robot_description": (String, qos.LATCHED),
    "safety_status": (SafetyStatus, qos.HISTORY),
    "sim/truth": (GroundTruth, qos.EVERY),
}


@dataclass(frozen=True)
class Settings:
    bag: str = setting("", "Folder to create and record into")
    lower_on_exit: bool = setting(False, "When told to exit, stay while lowcmd is being written")


class Recorder(Node):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._settings = read_settings(self, Settings)
        self._last_command = float("-inf")
        folder = self._settings.bag
        if not folder:
            raise InputError("recorder: set the parameter `bag` to a folder to create")
        self._bag = BagWriter(Path(folder).expanduser())
        for name, (kind, profile) in TOPICS.items():
            type_name = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
            latched = profile in (qos.LATCHED, qos.HISTORY)
            topic = self._bag.add_topic(self.resolve_topic_name(name), type_name, latched)
            self.create_subscription(kind, name, partial(self._write, topic), profile, raw=True)

    def may_exit(self) -> bool:
        """`ros2 launch` stops all the nodes at once, and the way down belongs in the bag."""
        return not self._settings.lower_on_exit or time.monotonic() - self._last_command > 0.3

    def destroy_node(self) -> None:
        for subscription in self.subscriptions:  # what came too late for the executor
            for _ in range(subscription.qos_profile.depth):
                if not (taken := subscription.handle.take_message(subscription.msg_type, True)):
                    break
                subscription.callback(taken[0])
        self._bag.close()
        super().destroy_node()

    def _write(self, topic: Connection, message: bytes) -> None:
        self._bag.write(topic, self.get_clock().now().nanoseconds, message)
        if topic.topic.endswith("/lowcmd"):
            self._last_command = time.monotonic()


def main() -> int:
    return run_node(Recorder, Recorder.may_exit)
