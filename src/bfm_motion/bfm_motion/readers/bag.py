"""What a robot did in a recorded rosbag2, read with no ROS installed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.files import check_size
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import Note, ReadOptions
from bfm_core.robot.colliders import grounded
from bfm_core.robot.kinematics import TORSO, forward_kinematics
from bfm_motion.feet import Feet, body_shift
from bfm_motion.readers.joints import in_motor_order, known_joint, motors_named
from bfm_motion.readers.raw import RawClip, check_duration
from bfm_motion.readers.timing import set_times

_TRUTH, _JOINTS, _ODOM = "sim/truth", "joint_states", "odom"
_IMU_TYPE, _LOWSTATE_TYPE = "sensor_msgs/msg/Imu", "unitree_hg/msg/LowState"
_SOURCE = re.compile(rf"(.*?/)(?:{_TRUTH}|{_JOINTS}|(?:rt/|lf/)*lowstate)")
# Bags from before ROS 2 Iron carry no definitions, so these give the start of Unitree's state.
_UNITREE = {
    _LOWSTATE_TYPE: "uint32[2] version, uint8 mode_pr, uint8 mode_machine, uint32 tick, "
    "IMUState imu_state, MotorState[35] motor_state, uint8[40] remote, uint32[5] rest",
    "unitree_hg/msg/IMUState": "float32[4] quaternion, float32[9] rest, int16 temperature",
    "unitree_hg/msg/MotorState": "uint8 mode, float32 q, uint32[12] rest",
}


def read_bag(path: Path, options: ReadOptions) -> RawClip:
    """The simulator's true poses if they were recorded, else those that the sensors imply."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in _UNITREE.items():
        types.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    try:
        check_size(sum(f.stat().st_size for f in (path.iterdir() if path.is_dir() else [path])))
        with AnyReader([path], default_typestore=types) as reader:
            check_duration(reader.duration / 1e9)
            topics = {
                name: str(info.msgtype) for name, info in reader.topics.items() if info.msgcount
            }
            clip = _read_robot(reader, topics, _namespace(topics, options.clip))
    except InputError:
        raise
    except Exception as error:  # Damaged storage surfaces as almost any type of exception.
        raise InputError(f"the bag is truncated or damaged ({error}). Copy it again.") from None
    clip.notes += [] if options.clip is None else [Note("clip", options.clip, "given")]
    return clip


def _namespace(topics: dict[str, str], wanted: str | None) -> str:
    """The robot's namespace, with a slash at both ends."""
    found = {match[1] for match in map(_SOURCE.fullmatch, topics) if match}
    # A hand's driver may publish joint states in a namespace of its own.
    found = {prefix for prefix in found if _roots(topics, prefix)}
    if not found:
        raise InputError(
            f"the bag holds no motion. Record lowstate, or {_JOINTS} with {_ODOM} or an IMU."
        )
    chosen = [
        prefix for prefix in found if wanted is None or prefix.strip("/") == wanted.strip("/")
    ]
    if len(chosen) != 1:
        raise InputError(f"choose a robot's namespace with --clip: {', '.join(sorted(found))}.")
    return chosen[0]


def _roots(topics: dict[str, str], prefix: str) -> list[str]:
    """The topics that may give a robot's orientation, the best first."""
    ours = sorted((topic for topic in topics if topic.startswith(prefix)), key=len)
    states = [topic for topic in ours if topics[topic] == _LOWSTATE_TYPE]
    if prefix + _JOINTS not in topics:
        return [topic for topic in ours if topic == prefix + _TRUTH] + states
    imus = [topic for topic in ours if topics[topic] == _IMU_TYPE]
    imus.sort(key=lambda topic: bool(re.search("torso|secondary|cam|li(dar|vox)|head", topic)))
    named = [topic for topic in (prefix + _TRUTH, prefix + _ODOM) if topic in topics]
    return named + states + imus


def _read_robot(reader: Any, topics: dict[str, str], prefix: str) -> RawClip:
    for topic in _roots(topics, prefix):
        if topic == prefix + _TRUTH:
            rows = [[m.time, 0, *m.qpos] for _, m in _messages(reader, topic)]
            return _clip(*_in_order(rows), topic)
        if topics[topic] == _LOWSTATE_TYPE:
            times, qpos = _in_order([_lowstate_row(*each) for each in _messages(reader, topic)])
            return _clip(times, _walked(times, qpos), topic)
        root_times, roots = _in_order([_root_row(*each) for each in _messages(reader, topic)])
        if roots[:, 3:].any(axis=1).all():
            times, angles = _joint_states(reader, prefix + _JOINTS)
            nearest = np.rint(np.interp(times, root_times, np.arange(len(roots)))).astype(int)
            qpos = Motion(np.hstack([roots[nearest], angles])).qpos
            if re.search(
                "torso|secondary", topic + next(_messages(reader, topic))[1].header.frame_id
            ):
                qpos = _from_torso(qpos)
            qpos = _walked(times, qpos) if topics[topic] == _IMU_TYPE else grounded(qpos)
            return _clip(times, qpos, f"{prefix}{_JOINTS} and {topic}")
    raise InputError("no IMU in the bag gives an orientation. Record the pelvis's, or lowstate.")


def _messages(reader: Any, topic: str) -> Iterator[tuple[list[float], Any]]:
    """Each message with two times (s): its stamp, or zero, and when it was recorded."""
    for connection, recorded, data in reader.messages(reader.topics[topic].connections):
        message = reader.deserialize(data, connection.msgtype)
        stamp = message.header.stamp if hasattr(message, "header") else None
        yield [stamp.sec + stamp.nanosec / 1e9 if stamp else 0.0, recorded / 1e9], message


def _joint_states(reader: Any, topic: str) -> tuple[Array, Array]:
    """Times and angles (T, 29). Publishers of legs, arms and hands may share the topic."""
    rows: dict[tuple[str, ...], list[list[float]]] = {}
    for stamps, message in _messages(reader, topic):
        if len(message.position) == len(message.name):
            rows.setdefault(tuple(message.name), []).append([*stamps, *message.position])
    series: dict[str, list[Array]] = {}
    for names, table in rows.items():
        values = np.array(table)
        for column, name in enumerate(names, 2):
            if known_joint(name):
                series.setdefault(name, []).append(values[:, [0, 1, column]])
    columns = motors_named(list(series))
    joints = [_in_order(np.concatenate(parts)) for parts in series.values()]
    times = joints[columns[0]][0]
    angles = np.column_stack([np.interp(times, known, values[:, 0]) for known, values in joints])
    return times, in_motor_order(angles, list(columns))


def _lowstate_row(times: list[float], message: Any) -> list[float]:
    angles = (motor.q for motor in message.motor_state[: robot.NUM_JOINTS])
    return [*times, 0, 0, 0, *message.imu_state.quaternion, *angles]


def _root_row(times: list[float], message: Any) -> list[float]:
    """The times and a pose, from an Odometry or an Imu message. No orientation gives zeros."""
    if hasattr(message, "pose"):
        point, quat = message.pose.pose.position, message.pose.pose.orientation
        return [*times, point.x, point.y, point.z, quat.w, quat.x, quat.y, quat.z]
    quat, known = message.orientation, message.orientation_covariance[0] >= 0
    return [*times, 0, 0, 0, *(known * value for value in (quat.w, quat.x, quat.y, quat.z))]


def _from_torso(qpos: Array) -> Array:
    """The poses whose torso has the orientation that `qpos` gives the pelvis."""
    frames = forward_kinematics(qpos).rotations
    pelvis = frames[:, 0] @ frames[:, TORSO].swapaxes(1, 2) @ frames[:, 0]
    return np.hstack([qpos[:, :3], rotations.from_matrix(pelvis), qpos[:, 7:]])


def _walked(times: Array, qpos: Array) -> Array:
    """An IMU knows no position, so the path comes from keeping the lower foot planted."""
    qpos = grounded(Motion(qpos).qpos)
    feet = Feet.of(forward_kinematics(qpos), len(times) / max(np.ptp(times), 1.0))
    qpos[:, :2] = body_shift(feet, feet.heights() <= feet.heights()[:, ::-1])[:, :2]
    return qpos


def _in_order(rows: list[list[float]] | Array) -> tuple[Array, Array]:
    """Rising times, which are the stamps if they run, and the rest of each row."""
    table = np.array(rows)
    finite = np.isfinite(table).all(axis=1)
    if not finite.all():
        raise InputError(f"message {finite.argmin() + 1} holds NaN or infinity. Cut it out.")
    times, first = np.unique(table[:, 0 if np.ptp(table[:, 0]) else 1], return_index=True)
    return times, table[first, 2:]


def _clip(times: Array, qpos: Array, source: str) -> RawClip:
    clip = RawClip(
        "rosbag2", qpos[:, :3], qpos[:, 3:7], qpos[:, 7:], notes=[Note("poses", source, "stored")]
    )
    clip.quat_order, clip.joint_order, clip.exact = "wxyz", "unitree", source.endswith(_TRUTH)
    if len(times) > 1:
        set_times(clip, times - times[0])
    if clip.times is not None:  # Messages come in bursts, so their usual spacing may be tiny.
        clip.fps = min(clip.fps or 0, float(np.ceil(len(times) / clip.times[-1])))
    return clip
