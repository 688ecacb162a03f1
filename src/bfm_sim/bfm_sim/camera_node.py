"""The simulator's camera, in a process of its own so that physics never waits for a picture."""

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from bfm_core.errors import BfmError
from bfm_core.surroundings import OPTICAL_TURN
from bfm_ros import images, qos
from bfm_ros.messages import from_stamp, set_quaternion
from bfm_ros.processes import give_way
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node

if TYPE_CHECKING:
    from bfm_sim.camera import Camera

OPTICAL_FRAME = "camera_color_optical_frame"


@dataclass(frozen=True)
class Settings:
    rate: float = setting(5.0, "Images a second, at most 25; 0 turns the camera off")
    noise: float = setting(1.0, "Multiple of the standard depth noise")


class CameraNode(Node):
    """Does nothing, and loads nothing, while nobody listens."""

    def __init__(self) -> None:
        super().__init__("camera")
        self._settings = read_settings(self, Settings)
        self._scene = ""
        self._camera: Camera | None = None
        self._last_period = -1
        self._poses = None
        self._colour = self.create_publisher(Image, images.COLOUR_TOPIC, qos.NEWEST)
        self._depth = self.create_publisher(Image, images.DEPTH_TOPIC, qos.NEWEST)
        self._info = self.create_publisher(CameraInfo, images.INFO_TOPIC, qos.NEWEST)
        self._is_broken = False
        if not self._settings.rate:
            self._switch_off()
        optical = TransformStamped(child_frame_id=OPTICAL_FRAME)
        optical.header.frame_id = images.CAMERA_FRAME
        set_quaternion(optical.transform.rotation, OPTICAL_TURN)
        static = self.create_publisher(TFMessage, "tf_static", qos.LATCHED)
        static.publish(TFMessage(transforms=[optical]))
        self.create_subscription(String, "sim/scene", self._on_scene, qos.LATCHED)
        self.create_timer(0.2, self._follow_demand)

    def destroy_node(self) -> None:
        if self._camera:  # left to the interpreter's exit, it outlives its OpenGL library
            self._camera.close()
        super().destroy_node()

    def _switch_off(self) -> None:
        """So that nobody waits for an image."""
        self._is_broken = True
        for topic in (self._colour, self._depth, self._info):
            self.destroy_publisher(topic)

    def _on_scene(self, scene: String) -> None:
        self._scene = scene.data

    def _follow_demand(self) -> None:
        topics = self._colour, self._depth, self._info
        is_wanted = not self._is_broken and any(topic.get_subscription_count() for topic in topics)
        if is_wanted and self._scene and not self._poses:
            self._poses = self.create_subscription(
                JointState, "sim/qpos", self._on_pose, qos.ANY_NEWEST
            )
        elif self._poses and not is_wanted:
            self.destroy_subscription(self._poses)
            self._poses = None

    def _on_pose(self, pose: JointState) -> None:
        from bfm_sim.camera import INTRINSICS, Camera
        from bfm_sim.scene import Scene

        period = math.floor(from_stamp(pose.header.stamp) * self._settings.rate)
        if period == self._last_period or self._is_broken:
            return
        self._last_period = period
        try:
            self._camera = self._camera or Camera(Scene(self._scene), self._settings.noise)
        except BfmError as error:
            self._switch_off()
            self.get_logger().error(f"the camera is off: {error}")
            return
        colour, depth = self._camera.capture(np.asarray(pose.position))
        header = Header(stamp=pose.header.stamp, frame_id=OPTICAL_FRAME)
        self._info.publish(images.info_message(header, INTRINSICS, depth.shape))
        for topic, pixels in ((self._colour, colour), (self._depth, depth)):
            if topic.get_subscription_count():
                topic.publish(images.image_message(header, pixels))


def main() -> int:
    os.environ.setdefault("LP_NUM_THREADS", "0")  # software rendering would take every core
    give_way()
    return run_node(CameraNode)
