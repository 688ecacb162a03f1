"""Feeds an OdometryMonitor from `odom`."""

from contextlib import suppress

from nav_msgs.msg import Odometry
from rclpy.node import Node

from bfm_core.errors import InputError
from bfm_ros.mailbox import Mailbox
from bfm_ros.messages import from_stamp, read_quaternion, read_vector
from bfm_ros.odometry import OdometryMonitor


class OdometryReader:
    """Reads only when asked, so a node that was held up never judges a message by an old state."""

    def __init__(self, node: Node) -> None:
        self._mailbox = Mailbox(node, Odometry, "odom")

    def feed(self, monitor: OdometryMonitor) -> None:
        with suppress(InputError):
            if (message := self._mailbox.take()) is not None:
                pose = message.pose.pose
                monitor.on_odometry(
                    from_stamp(message.header.stamp),
                    read_vector(pose.position),
                    read_quaternion(pose.orientation),
                    read_vector(message.twist.twist.linear),
                )
