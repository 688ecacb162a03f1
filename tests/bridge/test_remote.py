import struct
from unittest import mock

import pytest
from builtin_interfaces.msg import Time

from bfm_bridge.remote import RemoteTopic
from bfm_tools.teleop import REMOTE, Pad


def remote(buttons=0, left_x=0.0, left_y=0.0, right_x=0.0):
    """As Unitree's SDK reads it."""
    data = bytearray(40)
    data[2:4] = buttons.to_bytes(2, "little")
    for offset, value in ((4, left_x), (8, right_x), (20, left_y)):
        struct.pack_into("<f", data, offset, value)
    return bytes(data)


def velocities(*states):
    node, pad = mock.Mock(), Pad(REMOTE, (1.0, 0.5, 2.0))
    node.get_clock().now().to_msg.return_value = Time()
    topic = RemoteTopic(node)
    for state in states:
        topic.publish(state)
    sent = [call.args[0] for call in node.create_publisher().publish.call_args_list]
    return [pad.read(list(joy.axes), list(joy.buttons))[0] for joy in sent]


def test_sticks_forward_and_to_the_right_walk_forward_and_right_while_l1_is_held():
    held, free = remote(2, 1.0, 1.0, 1.0), remote(0, 1.0, 1.0, 1.0)
    ahead = pytest.approx([1.0, -0.5, -2.0])
    assert velocities(free, held, held, free, free) == [None, ahead, ahead, [0, 0, 0]]


def test_a_stick_at_rest_or_broken_counts_for_nothing():
    assert velocities(remote(2, 0.05, float("nan"), float("inf"))) == [[0, 0, 0]]
