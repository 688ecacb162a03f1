"""Poses and motions from the few numbers that a skill's file gives."""

from functools import cache
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from bfm_core import Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.prompts import pose_from_joints
from bfm_core.robot.colliders import grounded
from bfm_core.robot.joint_names import SHORT_NAMES, joint_index
from bfm_planner.skills.catalogue import SHIPPED, read_yaml

ARM_POSES: dict[str, list[float]] = read_yaml(SHIPPED.parent / "arm_poses.yaml")
_ARM_JOINTS = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow")


def pose_of(frame: dict[str, Any]) -> Array:
    """A whole pose (36,). It stands in balance, unless `pelvis_pitch` lays it on the floor."""
    joints: dict[str, float] = {}
    for key, value in frame.items():
        if key in ("arms", "left", "right"):
            if value not in ARM_POSES:
                raise InputError(f"there is no arm pose {value!r}: use {', '.join(ARM_POSES)}")
            for name, angle in zip(_ARM_JOINTS, ARM_POSES[value], strict=True):
                joints |= _sided(name, angle, ("left", "right") if key == "arms" else (key,))
        elif f"left_{key}" in SHORT_NAMES:
            joints |= _sided(key, value, ("left", "right"))
        elif key not in ("in", "height", "pelvis_pitch"):
            joints[key] = value
    if "pelvis_pitch" not in frame:
        return _balanced(tuple(joints.items()), frame.get("height")).copy()
    qpos = robot.stand_qpos()
    qpos[3:7] = rotations.from_rotvec(np.array([0.0, frame["pelvis_pitch"], 0.0]))
    qpos[[7 + joint_index(name) for name in joints]] = list(joints.values())
    return grounded(qpos)


def motion_through(frames: list[dict[str, Any]]) -> Motion:
    """From the stand through the keyframes, each reached `in` seconds after the one before."""
    times = np.cumsum([0.0, *(frame["in"] for frame in frames)])
    if np.diff(times).min() <= 0:
        raise InputError("each keyframe needs a time `in` above 0")
    poses = np.array([robot.stand_qpos(), *map(pose_of, frames)])
    keys = np.hstack([poses[:, :3], rotations.to_rotvec(poses[:, 3:7]), poses[:, 7:]])
    # A repeated end makes the motion start and finish at rest.
    curve = PchipInterpolator([-1.0, *times, times[-1] + 1], [keys[0], *keys, keys[-1]])
    values = curve(np.arange(round(times[-1] * robot.CONTROL_RATE) + 1) / robot.CONTROL_RATE)
    qpos = np.hstack([values[:, :3], rotations.from_rotvec(values[:, 3:6]), values[:, 6:]])
    return Motion(grounded(qpos), robot.CONTROL_RATE)


def _sided(name: str, angle: float, sides: tuple[str, ...]) -> dict[str, float]:
    mirrored = -angle if name.endswith(("roll", "yaw")) else angle
    return {f"{side}_{name}": angle if side == "left" else mirrored for side in sides}


@cache
def _balanced(joints: tuple[tuple[str, float], ...], height: float | None) -> Array:
    return pose_from_joints(dict(joints), height) if joints or height else robot.stand_qpos()
