"""Repairs for the defects that `defects.py` finds."""

import numpy as np
from scipy import ndimage

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion.motion import Motion
from bfm_core.robot.colliders import collider_heights
from bfm_core.robot.kinematics import FEET, TORSO, forward_kinematics
from bfm_motion import signals
from bfm_motion.defects import MAX_ROOT_SPEED, Defects, find_defects, spike_frames
from bfm_motion.feet import Feet, body_shift, find_contacts, flattened, pinned
from bfm_motion.ik.contacts import COLLIDER_NAMES
from bfm_motion.ik.solver import IkTask, PosturePrior, orientation_tasks, solve

_ABOVE_FEET = [
    i for i, name in enumerate(COLLIDER_NAMES) if not name.endswith(("ankle", "outer", "inner"))
]
_HOLD_WEIGHTS = robot.per_joint(1.0, hip=0.2, hip_yaw=0.6, knee=0.4, ankle=0.1)
_STRAIGHTEST_KNEE = robot.per_joint(-np.inf, knee=0.1)
_ORIGIN = np.zeros(3)
_SETTLING_STEPS = 3
_SMOOTHING_ROUNDS = 200


def repair(motion: Motion) -> tuple[Motion, Defects]:
    """The motion without its defects, and what they were. A sound motion is left as it is."""
    found = find_defects(motion)
    if found.has("joint_limits"):
        angles = np.clip(motion.qpos[:, 7:], robot.LOWER, robot.UPPER)
        motion = Motion(np.hstack([motion.qpos[:, :7], angles]), motion.fps)
    if found.has("speed_spikes"):
        motion = without_spikes(_stitched(motion))
    if find_defects(motion).has("floating", "sunken"):
        motion = on_floor(motion)
    if find_defects(motion).repairable:
        motion = settle(motion)
    return motion, found


def without_spikes(motion: Motion, share: float | Array = 0.8) -> Motion:
    """Smoothed wherever it moves faster than `share` of the speed limits, and only there."""
    qpos = motion.qpos.copy()
    qpos[:, 3:7] = rotations.with_steady_signs(qpos[:, 3:7])
    glitch = ndimage.maximum_filter1d(spike_frames(qpos, motion.fps, share), 3, axis=0)
    qpos[glitch] = signals.despiked(qpos, 5)[glitch]
    for attempt in range(_SMOOTHING_ROUNDS):
        qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
        fast = spike_frames(qpos, motion.fps, share)
        columns = np.flatnonzero(fast.any(axis=0))
        if len(columns) == 0:
            break
        near = ndimage.maximum_filter1d(fast[:, columns], 5 + 2 * attempt, axis=0)
        change = signals.blurred(qpos[:, columns], 1.0 + attempt / 4) - qpos[:, columns]
        qpos[:, columns] += signals.blurred(near, 1.0) * change
    qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
    return Motion(qpos, motion.fps)


def on_floor(motion: Motion) -> Motion:
    """Raised or lowered to rest on the floor, except in flight."""
    lowest = collider_heights(forward_kinematics(motion.qpos)).min(axis=1)
    qpos = motion.qpos.copy()
    qpos[:, 2] -= signals.floor_under(lowest, motion.fps)
    return Motion(qpos, motion.fps)


def settle(motion: Motion) -> Motion:
    """On the floor and out of itself, with planted feet flat and still."""
    qpos, fps = on_floor(motion).qpos, motion.fps
    poses = forward_kinematics(qpos)
    on_feet = collider_heights(poses)[:, _ABOVE_FEET].min(axis=1) > 0.03
    feet = Feet.of(poses, fps)
    contacts = find_contacts(feet, np.linalg.norm(motion.qvel[:, :2], axis=1), on_feet)
    feet = flattened(feet, contacts)
    shift = body_shift(feet, contacts & on_feet[:, None])
    qpos[:, :3] += shift
    feet = pinned(feet.moved(shift[:, None]), contacts, on_feet)

    planted = signals.blurred(contacts, 0.02 * fps)[..., None]
    tasks = [
        IkTask(0, _ORIGIN, qpos[:, :3], np.array([12.0, 12.0, 8.0]), True),
        *orientation_tasks(0, poses.rotations[:, 0], 2.5),
        *orientation_tasks(TORSO, poses.rotations[:, TORSO], 2.0),
    ]
    for side, body in enumerate(FEET):
        tasks.append(IkTask(body, _ORIGIN, feet.ankles[:, side], 15 + 35 * planted[:, side], True))
        tasks += orientation_tasks(body, feet.frames[:, side], 1 + 2 * planted[:, side])
    lower = np.maximum(robot.LOWER, _STRAIGHTEST_KNEE)
    posture = PosturePrior(qpos[:, 7:], _HOLD_WEIGHTS, lower, robot.UPPER)
    settled = without_spikes(Motion(solve(qpos, tasks, posture, _SETTLING_STEPS), fps))
    return _lifted_out_of_floor(settled)


def _stitched(motion: Motion) -> Motion:
    """Without leaps across the floor, as where two takes were joined: smoothing would skate."""
    qpos = motion.qpos.copy()
    steps = np.diff(qpos[:, :2], axis=0, prepend=qpos[:1, :2])
    leaps = np.linalg.norm(steps, axis=1, keepdims=True) * motion.fps > MAX_ROOT_SPEED
    excess = np.cumsum((steps - signals.despiked(steps, 7)) * leaps, axis=0)
    qpos[:, :2] -= excess - np.median(excess, axis=0)
    return Motion(qpos, motion.fps)


def _lifted_out_of_floor(motion: Motion) -> Motion:
    """The solver's floor is soft; this one is not."""
    lowest = collider_heights(forward_kinematics(motion.qpos)).min(axis=1)
    depth = ndimage.maximum_filter1d(np.maximum(-lowest - 0.005, 0), 5)
    qpos = motion.qpos.copy()
    qpos[:, 2] += signals.blurred(depth, 1.0)
    return Motion(qpos, motion.fps)
