"""What a robot did in a recorded rosbag2, read with no ROS installed."""

from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.files import check_size
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import Note, ReadOptions
from bfm_core.robot.colliders import grounded
from bfm_core.robot.kinematics import forward_kinematics
from bfm_motion.feet import Feet, body_shift
from bfm_motion.readers.joints import in_motor_order, motors_named
from bfm_motion.readers.raw import RawClip, check_duration
from bfm_motion.readers.timing import set_times

_TRUTH, _JOINTS, _ODOM, _IMU = "sim/truth", "joint_states", "odom", "imu"


def read_bag(path: Path, options: ReadOptions) -> RawClip:
    """The simulator's true poses if they were recorded, else those that the sensors imply."""
    try:
        check_size(sum(f.stat().st_size for f in (path.iterdir() if path.is_dir() else [path])))
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            check_duration(reader.duration / 1e9)
            topics = [topic for topic, info in reader.topics.items() if info.msgcount]
            prefix = _namespace(topics, options.clip)
            if prefix + _TRUTH in topics:
                rows = [[m.time, *m.qpos] for m in _messages(reader, prefix + _TRUTH)]
                return _clip(*_in_order(rows), Note("poses", prefix + _TRUTH, "stored"))
            return _from_sensors(reader, prefix, _ODOM if prefix + _ODOM in topics else _IMU)
    except InputError:
        raise
    except Exception as error:  # Damaged storage surfaces as almost any type of exception.
        raise InputError(f"the bag is truncated or damaged ({error}). Copy it again.") from None


def _namespace(topics: list[str], wanted: str | None) -> str:
    """The robot's namespace, with a slash at both ends."""
    found = {t.removesuffix(_TRUTH) for t in topics if t.endswith("/" + _TRUTH)}
    with_joints = (t.removesuffix(_JOINTS) for t in topics if t.endswith("/" + _JOINTS))
    found |= {prefix for prefix in with_joints if {prefix + _ODOM, prefix + _IMU} & set(topics)}
    if not found:
        raise InputError(f"the bag holds no motion. Record {_JOINTS} with {_ODOM} or {_IMU}.")
    chosen = [
        prefix for prefix in found if wanted is None or prefix.strip("/") == wanted.strip("/")
    ]
    if len(chosen) != 1:
        raise InputError(f"choose a robot's namespace with --clip: {', '.join(sorted(found))}.")
    return chosen[0]


def _messages(reader: Any, topic: str) -> Any:
    for connection, _, data in reader.messages(reader.topics[topic].connections):
        yield reader.deserialize(data, connection.msgtype)


def _from_sensors(reader: Any, prefix: str, root_topic: str) -> RawClip:
    """Joints from the encoders and the pelvis from odometry or the IMU, resting on the floor."""
    joint_rows = []
    for message in _messages(reader, prefix + _JOINTS):
        joint_rows.append([_seconds(message), *message.position])
    columns = motors_named(message.name)
    times, angles = _in_order(joint_rows)
    angles = in_motor_order(angles[:, list(columns.values())], list(columns))
    root_times, roots = _in_order([_root_row(m) for m in _messages(reader, prefix + root_topic)])
    nearest = np.rint(np.interp(times, root_times, np.arange(len(roots)))).astype(int)
    qpos = grounded(Motion(np.hstack([roots[nearest], angles])).qpos)
    if root_topic == _IMU:
        # An IMU knows no position, so the path comes from keeping the lower foot planted.
        feet = Feet.of(forward_kinematics(qpos), len(times) / max(np.ptp(times), 1.0))
        qpos[:, :2] = body_shift(feet, feet.heights() <= feet.heights()[:, ::-1])[:, :2]
    source = f"{prefix}{_JOINTS} and {prefix}{root_topic}"
    return _clip(times, qpos, Note("poses", source, "stored"))


def _root_row(message: Any) -> list[float]:
    """The time and the pelvis's pose, from an Odometry or an Imu message."""
    if hasattr(message, "pose"):
        point, quat = message.pose.pose.position, message.pose.pose.orientation
        position = [point.x, point.y, point.z]
    else:
        position, quat = [0.0, 0.0, 0.0], message.orientation
    return [_seconds(message), *position, quat.w, quat.x, quat.y, quat.z]


def _seconds(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def _in_order(rows: list[list[float]]) -> tuple[Array, Array]:
    """Rising times, and the rest of each row."""
    table = np.array(rows)
    finite = np.isfinite(table).all(axis=1)
    if not finite.all():
        raise InputError(f"message {finite.argmin() + 1} holds NaN or infinity. Cut it out.")
    times, first = np.unique(table[:, 0], return_index=True)
    return times, table[first, 1:]


def _clip(times: Array, qpos: Array, note: Note) -> RawClip:
    clip = RawClip("rosbag2", qpos[:, :3], qpos[:, 3:7], qpos[:, 7:], notes=[note])
    clip.quat_order, clip.joint_order, clip.si_units = "wxyz", "unitree", True
    if len(times) > 1:
        set_times(clip, times - times[0])
    return clip
