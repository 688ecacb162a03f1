"""The control path's own encoding is that of the generated messages."""

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message

from bfm_interfaces.msg import JointCommand
from bfm_ros.control_path import COMMAND, Command


def test_a_command_keeps_its_values_and_its_fingerprint_through_the_middleware():
    q, kp, kd = np.arange(87, dtype=np.float32).reshape(3, 29)
    ours = COMMAND.encode(Command(1.5, q, kp, kd, floor_work=True))
    message = deserialize_message(ours, JointCommand)
    assert np.array_equal([message.q, message.kp, message.kd], [q, kp, kd])
    assert (message.damping, message.floor_work) == (False, True)
    assert COMMAND.fingerprint(serialize_message(message)) == COMMAND.fingerprint(ours)
