"""Generated kicks and kneeling, of which capture has few."""

import numpy as np

from bfm_core import Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import COLLIDERS, SOLES, collider_heights, grounded
from bfm_core.robot.kinematics import FEET, forward_kinematics
from bfm_training.motion_lib.legs import place_feet
from bfm_training.motion_lib.variety import upper_body_poses

_SHIN = [collider.name for collider in COLLIDERS].index("right_shin")
_KNEE_ANGLES = np.linspace(1.3, 2.85, 32)  # rad, among which a kneeling one is sought
_TOE = np.array([[0.125, 0.0, -0.035]])  # m from the ankle
# The hip's pitch and roll and the knee at the end of a kick: to the front, the side and the back.
_KICKS = (
    np.array([(-2.0, 0, 0.1), (-0.9, 0.3, 0.5)]),
    np.array([(-0.7, 0.7, 0.1), (0, 1.4, 0.5)]),
    np.array([(0.4, 0, 0.1), (1.0, 0.3, 0.6)]),
)


def kneeling_poses(count: int, rng: np.random.Generator) -> Array:
    """Poses (count, 36) on both knees, with the toes tucked, from tall to near the heels."""
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    posed = rng.random((count, 1)) < 0.4
    qpos[:, 7:] = np.where(posed, upper_body_poses(count, rng)[0], robot.STAND_POSE)
    thigh, lean = rng.uniform((0.25, 0.0), (0.9, 0.15), (count, 2)).T
    qpos[:, 3:7] = rotations.from_rotvec(lean[:, None] * [0, 1, 0])
    tries = np.repeat(qpos[:, None], len(_KNEE_ANGLES), axis=1)
    for leg in (tries[..., 7:13], tries[..., 13:19]):
        leg[..., 0], leg[..., 3], leg[..., 4] = -(thigh + lean)[:, None], _KNEE_ANGLES, -0.6
    heights = collider_heights(forward_kinematics(tries))
    level = np.abs(heights[..., _SHIN] - heights[..., SOLES[1]].min(axis=-1)).argmin(axis=1)
    return grounded(tries[np.arange(count), level])


def kneeling(pose: Array, rng: np.random.Generator) -> Motion:
    """From the stand through a squat to one of `kneeling_poses`, and back."""
    stand = robot.stand_qpos()
    squat, ankles = stand.copy(), forward_kinematics(stand).positions[None, FEET]
    squat[:3] = -0.07, 0.0, rng.uniform(0.42, 0.5)
    squat[3:7] = rotations.from_rotvec(np.array([0, 0.45, 0]))
    squat[7:19] = np.tile([-1.6, 0, 0, 2.0, -0.8, 0], 2)
    squat = place_feet(squat[None], ankles, np.tile(rotations.IDENTITY, (1, 2, 1)))[0]
    seconds = rng.uniform(0.6, 1.3) * np.array([0.4, 1.0, 0.8, 1.2, 0.7, 1.0, 0.6])
    return _through([stand, stand, squat, pose, pose, squat, stand, stand], seconds)


def kick(chamber: Array, rng: np.random.Generator) -> Motion:
    """From the stand through a balanced pose with the left foot raised, to a kick and back."""
    stand, out = robot.stand_qpos(), chamber.copy()
    out[[7, 8, 10]] = rng.uniform(*_KICKS[rng.integers(len(_KICKS))])
    pitch, roll = out[7:9]
    lean = np.array([0.3 * roll, 0.1 * pitch + 0.4 * max(pitch, 0), 0.0])  # away from the foot
    out[3:7] = rotations.multiply(chamber[3:7], rotations.from_rotvec(lean))
    out[[13, 14]] -= lean[1], lean[0]
    shifted = np.r_[chamber[:7], (stand[7:13] + chamber[7:13] * [0, 0, 1, 0, 0, 0]), chamber[13:]]
    shifted[[8, 12]] = chamber[[14, 18]]
    seconds = rng.uniform(0.7, 1.3) * np.array([0.3, 0.4, 0.25, 0.2, 0.25, 0.3, 0.35, 0.5])
    return _through([stand, stand, shifted, chamber, out, chamber, shifted, stand, stand], seconds)


def _through(poses: list[Array], seconds: Array) -> Motion:
    """Eases from each pose to the next, in so many seconds, while the right toe stays put."""
    times = np.arange(0, seconds.sum(), 1 / robot.CONTROL_RATE)
    place = np.interp(times, np.r_[0, seconds.cumsum()], np.arange(len(poses)))
    eased = place - np.sin(2 * np.pi * place) / (2 * np.pi)
    qpos = grounded(Motion(np.array(poses), 1.0).at(eased))
    toes = forward_kinematics(qpos).points(FEET[1:], _TOE)[:, 0, :2]
    qpos[:, :2] -= toes - toes[0]
    return Motion(qpos, robot.CONTROL_RATE)
