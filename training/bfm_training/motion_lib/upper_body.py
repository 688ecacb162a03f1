"""Poses on planted feet: the least effort that puts head, pelvis and hands on their targets."""

import mujoco
import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.generative.inpainting.points import world_points
from bfm_core.robot import mjcf
from bfm_core.robot.ik import damped_step
from bfm_core.robot.kinematics import BODY_NAMES, FEET, TORSO, forward_kinematics
from bfm_training.motion_lib.legs import balanced

LOWEST_PELVIS, PITCHES = 0.45, (-0.08, 0.85)  # m and rad
SQUAT_LEAN = 1.3  # rad of the pelvis for each metre that it sinks
_STAND = robot.stand_qpos()
_ELBOWS = [BODY_NAMES.index(f"{side}_elbow_link") for side in ("left", "right")]
_ELBOW_ROOM = 0.16  # m from the torso's axis

# The unknowns are the pelvis's height and pitch, then these joints. Each is drawn toward the
# stand against errors in metres, so that the arms move first and the knees last.
_PULLS = robot.per_joint(
    0.0, waist_yaw=0.045, waist_roll=0.09, waist_pitch=0.07, shoulder=0.011, elbow=0.008
)
_JOINTS = np.flatnonzero(_PULLS)
_STIFFNESS = np.r_[0.2, 0.07, _PULLS[_JOINTS]]
_REST = np.r_[_STAND[2], 0.0, robot.STAND_POSE[_JOINTS]]
_RANGE = robot.per_joint(np.inf, waist_yaw=0.9, waist_roll=0.25, waist_pitch=0.35, elbow=1.45)
_LOWER = np.r_[LOWEST_PELVIS, PITCHES[0], np.maximum(robot.LOWER + 0.1, -_RANGE)[_JOINTS]]
_UPPER = np.r_[_STAND[2], PITCHES[1], np.minimum(robot.UPPER - 0.1, _RANGE)[_JOINTS]]
_LEVERAGE = np.r_[20, np.ones(len(_REST) - 1)]  # a metre of height does as much as several radians
_ITERATIONS, _NUDGE = 14, 1e-4


def posed(height: Array, pitch: Array, joints: Array) -> Array:
    """Poses (N, 36) above the origin. Only the waist and arms of `joints` (N, 29) count."""
    qpos = np.tile(_STAND, (len(height), 1))
    qpos[:, 2], qpos[:, 3:7] = height, rotations.from_rotvec(pitch[:, None] * [0, 1, 0])
    qpos[:, 7 + robot.LEGS.stop :] = joints[:, robot.LEGS.stop :]
    return qpos


def planted(qpos: Array) -> Array:
    """Poses of `posed`, with legs that hold them in balance on the stand's footprints."""
    qpos, count = qpos.copy(), len(qpos)
    crouch, pitch = _STAND[2] - qpos[:, 2:3], rotations.tilt(qpos[:, 3:7])[:, None]
    qpos[:, 7:19] += np.tile([-2.2, 0, 0, 4.0, -1.2, 0], 2) * crouch
    qpos[:, [7, 13]] -= pitch
    feet = forward_kinematics(_STAND).positions[FEET] * [0, 1, 1]
    flat = np.tile(rotations.IDENTITY, (count, 2, 1))
    return balanced(qpos, np.tile(feet, (count, 1, 1)), flat)


def least_effort(targets: Array, shown: Array) -> Array:
    """Poses of `posed` that near `targets` (N, 6, 3) along the axes that `shown` marks."""
    chunks = [slice(start, start + 256) for start in range(0, len(targets), 256)]
    return np.concatenate([_solve(targets[chunk], shown[chunk]) for chunk in chunks])


def collides(qpos: Array) -> Array:
    """(N,): whether the robot reaches into itself."""
    model = mjcf.build_model()
    data, depths = mujoco.MjData(model), []
    for pose in qpos:
        data.qpos[:] = pose
        data.qpos[2] += 1.0  # clear of the floor
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        depths.append(data.contact.dist.min(initial=0.0))
    return np.array(depths) < -0.005


def _solve(targets: Array, shown: Array) -> Array:
    unknowns = np.tile(_REST, (len(targets), 1))
    nudges = np.vstack([np.zeros(len(_REST)), _NUDGE * np.eye(len(_REST))])
    for damping in np.geomspace(0.02, 3e-4, _ITERATIONS):
        residuals = _residuals(unknowns[:, None] + nudges, targets[:, None], shown[:, None])
        slopes = (residuals[:, 1:] - residuals[:, :1]) / _NUDGE
        descent = -(slopes @ residuals[:, 0, :, None])[..., 0]
        held = np.where(descent > 0, unknowns >= _UPPER, unknowns <= _LOWER)
        step = damped_step(slopes @ slopes.swapaxes(1, 2), descent, damping * _LEVERAGE, held)
        unknowns = np.clip(unknowns + step, _LOWER, _UPPER)
    return _as_qpos(unknowns)


def _residuals(unknowns: Array, targets: Array, shown: Array) -> Array:
    qpos = _as_qpos(unknowns.reshape(-1, len(_REST))).reshape(*unknowns.shape[:2], -1)
    poses = forward_kinematics(qpos)
    misses = (world_points(poses) - targets) * shown
    elbows = poses.positions[..., _ELBOWS, :] - poses.positions[..., [TORSO], :]
    room = np.linalg.norm((elbows @ poses.rotations[..., TORSO, :, :])[..., :2], axis=-1)
    effort = unknowns - _REST
    effort[..., 1] += SQUAT_LEAN * effort[..., 0]
    parts = [misses.reshape(*qpos.shape[:2], -1), np.minimum(room - _ELBOW_ROOM, 0)]
    return np.concatenate([*parts, _STIFFNESS * effort], axis=-1)


def _as_qpos(unknowns: Array) -> Array:
    joints = np.tile(robot.STAND_POSE, (len(unknowns), 1))
    joints[:, _JOINTS] = unknowns[:, 2:]
    return posed(unknowns[:, 0], unknowns[:, 1], joints)
