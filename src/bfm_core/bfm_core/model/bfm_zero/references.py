"""How the released checkpoints were shown reference motions, which is not how they saw the robot.

The skeleton has the G1's older waist. Velocities are smoothed differences of the clip's own frames.
The angular velocity in `state` is in the world's frame, and unscaled.
"""

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.model.bfm_zero.features import HEAD_HEIGHT, heading_frame_state
from bfm_core.motion import Motion
from bfm_core.robot.kinematics import BODY_NAMES, PARENTS, TORSO, forward_kinematics

_SMOOTHING = 2.0  # frames of the clip: the standard deviation of a Gaussian
_REACH = 10  # frames on either side that bear on a velocity
# Metres by which each link sits higher on its parent than in revision 1.0.
_OLDER_WAIST = {
    "waist_roll_link": -0.009,
    "torso_link": 0.019,
    "left_shoulder_pitch_link": -0.01,
    "right_shoulder_pitch_link": -0.01,
}


def released_features(motion: Motion, seconds: Array, default_pose: Array) -> Array:
    """FEATURES (N, 527) of a motion at the given, increasing times."""
    frames = np.clip(seconds * motion.fps, 0, len(motion) - 1)
    first = max(int(frames[0]) - _REACH, 0)
    nearby = _velocities(motion.qpos[first : int(frames[-1]) + _REACH + 2], motion.fps)
    speeds, linear, angular = (_between(values, frames - first) for values in nearby)
    qpos = motion.at(seconds)
    positions, matrices = _bodies(qpos)
    parts = [qpos[:, 7:] - default_pose, speeds, rotations.gravity(qpos[:, 3:7]), angular[:, 0]]
    parts += [heading_frame_state(positions, matrices[..., 0], matrices[..., 2], linear, angular)]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _bodies(qpos: Array) -> tuple[Array, Array]:
    """World positions (N, 31, 3) and rotation matrices, with the head last."""
    poses = forward_kinematics(qpos)
    ups, shifts = poses.rotations[..., 2], np.zeros_like(poses.positions)
    for body, parent in enumerate(PARENTS, 1):
        shifts[:, body] = shifts[:, parent] + _OLDER_WAIST.get(BODY_NAMES[body], 0) * ups[:, parent]
    bodies = [*range(len(BODY_NAMES)), TORSO]
    positions = (poses.positions + shifts)[:, bodies]
    positions[:, -1] += HEAD_HEIGHT * ups[:, TORSO]
    return positions, poses.rotations[:, bodies]


def _velocities(qpos: Array, fps: float) -> tuple[Array, Array, Array]:
    """Of the joints, and of the bodies in the world, linear and angular, at every frame."""
    from scipy.ndimage import gaussian_filter1d  # slow to import

    qpos = qpos if len(qpos) > 1 else np.repeat(qpos, 2, axis=0)
    positions, matrices = _bodies(qpos)
    turns = np.zeros_like(positions)
    turns[:-1] = rotations.to_rotvec(
        rotations.from_matrix(matrices[1:] @ matrices[:-1].swapaxes(2, 3))
    )
    linear, angular = (
        gaussian_filter1d(fps * change, _SMOOTHING, axis=0, mode="nearest")
        for change in (np.gradient(positions, axis=0), turns)
    )
    speeds = fps * np.diff(qpos[:, 7:], axis=0)
    return np.vstack([speeds, speeds[-1]]), linear, angular


def _between(values: Array, frames: Array) -> Array:
    before = frames.astype(int)
    after = np.minimum(before + 1, len(values) - 1)
    return (values[before].T + (frames - before) * (values[after] - values[before]).T).T
