"""Reads live targets and odometry from their messages."""

import math

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from bfm_controller.streams import Stream
from bfm_core import rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.generative.inpainting.goal import BASE, FARTHEST, ODOM
from bfm_ros.mailbox import Mailbox
from bfm_ros.messages import read_quaternion, read_vector

_ODOMETRY_EXPIRY = 1.0  # s


def read_target(message: PoseStamped) -> Array:
    """As LiveTargets takes it."""
    frame, quat = message.header.frame_id or BASE, read_quaternion(message.pose.orientation)
    if frame not in (BASE, ODOM):
        raise InputError(f"its frame_id must be {BASE} or {ODOM}, not {frame[:40]!r}")
    position = finite_array(read_vector(message.pose.position), (3,), "its position")
    is_turn = abs(math.hypot(*quat) - 1) < 0.1
    heading = rotations.twist(quat) if is_turn else math.nan
    return np.array([*position.clip(-FARTHEST, FARTHEST), frame == ODOM, heading])


class Locator:
    """Reads `odom` only when asked, which is only while a prompt may need it."""

    def __init__(self, node: Node) -> None:
        self._mailbox, self._places = Mailbox(node, Odometry, "odom"), Stream(_ODOMETRY_EXPIRY)

    def place(self, now: float) -> Array | None:
        """x, y (m) and the heading (rad); None if odometry has gone quiet."""
        if (message := self._mailbox.take()) is not None:
            pose = message.pose.pose
            heading = rotations.twist(read_quaternion(pose.orientation))
            if np.isfinite(place := np.array([pose.position.x, pose.position.y, heading])).all():
                self._places.put(now, place)
        return self._places.get(now)
