"""Unitree's remote as a standard gamepad."""

from rclpy.node import Node
from sensor_msgs.msg import Joy

from bfm_bridge.bits import BUTTONS
from bfm_bridge.remote_presence import REMOTE_LAYOUT
from bfm_ros import qos


class RemoteTopic:
    """Sends only changes and held buttons, as the remote is at rest nearly always."""

    def __init__(self, node: Node) -> None:
        self._clock, self._last = node.get_clock(), bytes(REMOTE_LAYOUT.size)
        self._publisher = node.create_publisher(Joy, "remote", qos.RELIABLE)

    def publish(self, remote: bytes) -> None:
        """`remote` is LowState.wireless_remote. Unitree counts right as positive, and ROS left."""
        buttons, left_x, right_x, right_y, left_y = REMOTE_LAYOUT.unpack_from(remote)
        if buttons or remote != self._last:
            self._last = remote
            joy = Joy(buttons=[int(bool(buttons & bit)) for bit in BUTTONS.values()])
            joy.axes.extend((-left_x, left_y, -right_x, right_y))
            joy.header.stamp = self._clock.now().to_msg()
            self._publisher.publish(joy)
