"""Poses at an image's time from `tf`, and from an outside source of odometry."""

from functools import partial

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from bfm_core import BfmError, InputError, robot, rotations
from bfm_perception.frames import FrameHistory, NoPoseError
from bfm_perception.links import link_poses
from bfm_perception.outside_fix import OutsideFix
from bfm_ros.images import read_depth
from bfm_ros.messages import set_quaternion, to_stamp


def message(parent, child, time=0.0, x=0.0, yaw=0.0):
    link = TransformStamped(child_frame_id=child)
    link.header.frame_id, link.header.stamp = parent, to_stamp(time)
    link.transform.translation.x = x
    set_quaternion(link.transform.rotation, rotations.from_yaw(yaw))
    return TFMessage(transforms=[link])


@pytest.fixture
def frames():
    history = FrameHistory(partial(deserialize_message, message_type=TFMessage))
    history.add_static(message("neck", "camera", x=1.0))
    history.add(serialize_message(TFMessage()))
    for time in np.arange(10.0, 11.01, 0.02):
        history.add(serialize_message(message("odom", "base", time, x=time)))
        history.add(serialize_message(message("base", "neck", time + 0.005, yaw=time - 10)))
    return history


def test_a_pose_is_that_of_the_images_time(frames):
    position, quat = frames.poses(["camera"], 10.51)["camera"]
    assert rotations.yaw(quat) == pytest.approx(0.505, abs=1e-4)
    np.testing.assert_allclose(position, [10.51 + np.cos(0.505), np.sin(0.505), 0], atol=1e-4)


@pytest.mark.parametrize(("frame", "time"), [("camera", 9.0), ("camera", 11.2), ("lens", 10.5)])
def test_no_pose_is_made_up(frames, frame, time):
    with pytest.raises(NoPoseError):
        frames.poses([frame], time)


def test_depth_is_read_in_metres_from_either_encoding():
    padded = np.array([1500, 0, 7], ">u2").tobytes()
    whole = Image(height=1, width=2, step=6, encoding="16UC1", is_bigendian=1, data=padded)
    floats = np.array([1.5, np.nan], "<f4").tobytes()
    real = Image(height=1, width=2, step=8, encoding="32FC1", data=floats)
    np.testing.assert_allclose([read_depth(whole), read_depth(real)], [[[1.5, 0]]] * 2, atol=1e-6)
    with pytest.raises(BfmError, match="whole"):
        read_depth(Image(height=2, width=2, step=8, encoding="32FC1", data=floats))


def test_a_late_fix_of_the_lidar_places_the_pelvis_and_the_legs_carry_on():
    fix, legs, true = OutsideFix(), robot.stand_qpos(), robot.stand_qpos()
    true[:2], true[3:7] = (5.0, 2.0), rotations.from_yaw(np.pi / 2)
    legs[19] = true[19] = 0.4  # the waist is turned
    for time in (0.0, 0.5):
        fix.apply(time, legs[:3] + np.array([time, 0, 0]), legs[3:7], legs[7:])
    position, quat = link_poses(true, ["mid360_link"])["mid360_link"]
    fix.correct(0.0, "mid360_link", position - [0, 0, 1.2], quat)
    position, quat = fix.apply(1.0, legs[:3] + np.array([1.0, 0, 0]), legs[3:7], legs[7:])
    np.testing.assert_allclose([*position, *quat], [5, 3, *true[2:7]], atol=1e-6)

    for time, link, x in ((50.0, "base_link", 0.0), (1.0, "moon", 0.0), (1.0, "", np.nan)):
        with pytest.raises(InputError):
            fix.correct(time, link, np.array([x, 0, 0]), quat)
