"""Feeds an OdometryMonitor from `odom`."""

import math
from contextlib import suppress

from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Float32

from bfm_core.errors import InputError
from bfm_ros import qos
from bfm_ros.mailbox import Mailbox
from bfm_ros.messages import from_stamp, read_quaternion, read_vector
from bfm_ros.odometry import OdometryMonitor
from bfm_ros.surroundings import GROUND_TOPIC


class OdometryReader:
    """Reads only when asked, so a node that was held up never judges a message by an old state."""

    def __init__(self, node: Node) -> None:
        self._mailbox = Mailbox(node, Odometry, "odom")
        self._ground = Mailbox(node, Float32, GROUND_TOPIC, qos.LATCHED)

    def feed(self, monitor: OdometryMonitor) -> None:
        with suppress(InputError):
            if (ground := self._ground.take()) is not None and math.isfinite(ground.data):
                monitor.ground = ground.data
            if (message := self._mailbox.take()) is not None:
                pose = message.pose.pose
                monitor.on_odometry(
                    from_stamp(message.header.stamp),
                    read_vector(pose.position),
                    read_quaternion(pose.orientation),
                    read_vector(message.twist.twist.linear),
                )
