"""Where the pelvis is, from the IMU and the legs: what a foot presses on the floor stays put."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import COLLIDERS, RADII, SOLES
from bfm_core.robot.kinematics import FEET, JOINT_AXES, BodyPoses, forward_kinematics

ATTITUDE_GAIN = 0.1  # share of the IMU's orientation taken each step; the gyro gives the rest
VELOCITY_GAIN = 0.2
CONTACT_SCALE = 0.01  # m: a corner this much higher than the lowest counts e times less
MAX_STEP = 0.2  # s; after a longer gap the feet may be anywhere
LEG_JOINTS = np.arange(robot.LEGS.stop).reshape(2, -1)

# The corners of the soles are the ends of their capsules' axes, in the feet's frames.
CORNERS = np.array([[COLLIDERS[i].start, COLLIDERS[i].end] for i in SOLES.flat]).reshape(-1, 3)
CORNER_BODIES = np.repeat(FEET, 4)
SOLE_RADIUS = RADII[SOLES].max()


class LegOdometry:
    """The pelvis in a frame that starts on the floor below it, facing as it does (m, wxyz)."""

    def __init__(self) -> None:
        self.position = np.zeros(3)
        self.quat = np.array([1.0, 0.0, 0.0, 0.0])
        self.velocity = np.zeros(3)  # m/s, in that frame
        self._to_odom: Array | None = None
        self._time = float("-inf")
        self._gyro = np.zeros(3)
        self._corners = np.zeros((2, 4, 3))
        self._support = np.zeros((2, 4))

    def update(self, time: float, quat: Array, gyro: Array, q: Array, tau: Array) -> None:
        step, self._time = time - self._time, time
        continuous = 0 < step <= MAX_STEP
        self._update_attitude(step if continuous else None, quat, gyro)
        poses = forward_kinematics(np.concatenate([np.zeros(3), self.quat, q]))
        corners = poses.points(CORNER_BODIES, CORNERS).reshape(2, 4, 3)
        support = _support(poses, corners, tau)
        if continuous:
            weights = support * self._support + 1e-12
            moved = -np.einsum("fc,fcx->x", weights / weights.sum(), corners - self._corners)
            self.position += moved
            self.velocity += VELOCITY_GAIN * (moved / step - self.velocity)
        self.position[2] = SOLE_RADIUS - corners[..., 2].min()
        self._corners, self._support = corners, support

    def _update_attitude(self, step: float | None, quat: Array, gyro: Array) -> None:
        if self._to_odom is None:
            self._to_odom = rotations.from_yaw(-rotations.twist(quat))
        measured = rotations.normalize(rotations.multiply(self._to_odom, quat))
        if step is None:
            self.quat = measured
        else:
            turned = rotations.from_rotvec(step * (gyro + self._gyro) / 2)
            self.quat = rotations.slerp(
                rotations.multiply(self.quat, turned), measured, ATTITUDE_GAIN
            )
        self._gyro = gyro


def _support(poses: BodyPoses, corners: Array, tau: Array) -> Array:
    """How surely each corner of each sole (2, 4) is on the floor: low, and on a loaded foot."""
    heights = corners[..., 2] - corners[..., 2].min()
    return np.exp(-heights / CONTACT_SCALE) * np.maximum(_foot_loads(poses, tau), 1.0)[:, None]


def _foot_loads(poses: BodyPoses, tau: Array) -> Array:
    """The upward force (N) on each foot that best explains its leg's motor torques."""
    bodies = LEG_JOINTS + 1
    axes = np.einsum("ljxy,ljy->ljx", poses.rotations[bodies], JOINT_AXES[LEG_JOINTS])
    levers = poses.positions[FEET, None] - poses.positions[bodies]
    jacobians = np.concatenate([np.cross(axes, levers), axes], axis=-1)
    transposed = jacobians.swapaxes(1, 2)
    damped = transposed @ jacobians + 1e-4 * np.eye(6)  # a straight knee is singular
    return -np.linalg.solve(damped, transposed @ tau[LEG_JOINTS, None])[:, 2, 0]
