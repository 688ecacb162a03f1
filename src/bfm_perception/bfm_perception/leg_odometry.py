"""Where the pelvis is: a planted foot stays put, and the IMU carries it through slips and hops."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import COLLIDERS, RADII, SOLES, collider_ends, collider_heights
from bfm_core.robot.kinematics import FEET, LEG_JOINTS, BodyPoses, forward_kinematics, leg_jacobians
from bfm_core.robot.urdf import links
from bfm_perception.foot_filter import FootFilter
from bfm_perception.footing import Foothold
from bfm_perception.resting import RestingContact

ATTITUDE_GAIN = 0.1  # share of the IMU's orientation taken each step; the gyro gives the rest
CORNER_SCALE = 0.01  # m: a corner this much higher than the lowest counts e times less
LIFT_SCALE = 0.03  # m: a foot this much higher than the other is probably in the air
PLANTED_LOAD = 100.0  # N
GRAVITY = np.array([0.0, 0.0, -robot.GRAVITY])
IMU_POSITION = links()["imu_in_pelvis"].position
MAX_STEP = 0.2  # s; after a longer gap the feet may be anywhere
LONGEST_FLIGHT = 0.7  # s
LOWEST, LEAST_UPRIGHT = 0.25, 0.2  # m above the soles, and the cosine of the tilt, when on its feet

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
        self._filter = FootFilter(self.position)  # follows the IMU, not the pelvis's origin
        self._corners = np.zeros((2, 4, 3))
        self._contact = np.zeros(2)
        self.footing = Foothold()
        self._resting, self._unsupported = RestingContact(), 0.0  # s since a foot was planted

    def update(
        self, time: float, quat: Array, gyro: Array, accelerometer: Array, q: Array, tau: Array
    ) -> None:
        step, self._time = time - self._time, time
        continuous = 0 < step <= MAX_STEP
        self._update_attitude(step if continuous else None, quat, gyro)
        poses = forward_kinematics(np.concatenate([np.zeros(3), self.quat, q]))
        turn = poses.rotations[0]
        imu = turn @ IMU_POSITION
        corners = poses.points(CORNER_BODIES, CORNERS).reshape(2, 4, 3) - imu
        soles, loads = corners[..., 2].min(axis=1), _foot_loads(poses, tau)
        contact = _contact(soles, loads)
        self._unsupported = 0.0 if contact.max() > 0.5 else self._unsupported + min(step, MAX_STEP)
        above = SOLE_RADIUS - soles - imu[2]  # the pelvis, above each foot
        if self._unsupported > LONGEST_FLIGHT or above.max() < LOWEST or turn[2, 2] < LEAST_UPRIGHT:
            self._rest(poses, imu)
            height = self.footing.ground - collider_heights(poses).min()
        elif continuous:
            self._resting.leave()
            travel = _pivot_travel(self._corners, corners)
            acceleration = turn @ accelerometer + GRAVITY
            self._filter.update(step, acceleration, travel, np.minimum(contact, self._contact))
            height = self._height(step, self._filter.state[0][2] - imu[2], above, travel, loads)
        else:
            height = self.footing.ground + above.max()
            self._filter = FootFilter(self.position + imu)
        self._filter.state[0][2] = height + imu[2]
        self.position = self._filter.state[0] - imu
        swing = turn @ np.cross(gyro, IMU_POSITION)
        self.velocity = self._filter.state[1] - swing * self._filter.state[1].any()
        self._corners, self._contact = corners, contact

    def _height(
        self, step: float, carried: float, above: Array, travel: Array, loads: Array
    ) -> float:
        """Above the planted foot. Between two, the filter has `carried` it on."""
        footing, rising = self.footing, self._filter.state[1][2] + travel[:, 2] / step
        footing.update(step, carried - above, rising, loads)
        return carried if footing.support is None else footing.ground + above[footing.support]

    def _rest(self, poses: BodyPoses, imu: Array) -> None:
        """Lying, sitting or hanging. With no foot to correct it, the accelerometer would drift."""
        self.footing.rest()
        travel = self._resting.travel(collider_ends(poses).reshape(-1, 3))
        self._filter = FootFilter(self.position + travel + imu)

    def _update_attitude(self, step: float | None, quat: Array, gyro: Array) -> None:
        if self._to_odom is None:
            self._to_odom = rotations.from_yaw(-rotations.twist(quat))
        measured = rotations.normalize(rotations.multiply(self._to_odom, quat))
        if step is None:
            self.quat = measured
        else:
            turned = rotations.from_rotvec(step * (gyro + self._gyro) / 2)
            expected = rotations.normalize(rotations.multiply(self.quat, turned))
            self.quat = rotations.slerp(expected, measured, ATTITUDE_GAIN)
        self._gyro = gyro


def _pivot_travel(before: Array, after: Array) -> Array:
    """How far the lowest part of each sole moved, (2, 3): a foot rolls over its heel and toe."""
    heights = (before + after)[..., 2] / 2
    weights = np.exp((heights.min(axis=1, keepdims=True) - heights) / CORNER_SCALE)
    return np.einsum("fc,fcx->fx", weights / weights.sum(axis=1, keepdims=True), after - before)


def _contact(soles: Array, loads: Array) -> Array:
    """How surely each foot is planted, from 0 to 1. The higher one needs twice the load."""
    is_low = np.exp(-(((soles - soles.min()) / LIFT_SCALE) ** 2))
    share = loads / PLANTED_LOAD
    return np.maximum(is_low * share.clip(0, 1), (share - 1).clip(0, 1))


def _foot_loads(poses: BodyPoses, tau: Array) -> Array:
    """The upward force (N) on each foot that best explains its leg's motor torques."""
    jacobians = leg_jacobians(poses)
    transposed = jacobians.swapaxes(1, 2)
    damped = transposed @ jacobians + 1e-4 * np.eye(6)  # a straight knee is singular
    return -np.linalg.solve(damped, transposed @ tau[LEG_JOINTS, None])[:, 2, 0]
