"""A Kalman filter that joins the IMU's acceleration with the feet's hold on the floor."""

import numpy as np

from bfm_core.arrays import Array

ACCELERATION_NOISE = 1.0  # m/s^2
LEG_NOISE = 0.006  # m, of a foot's position as the encoders and the IMU give it
PLANTED_SPEED, FREE_SPEED = 0.03, 3.0  # m/s at which a foot may be moving
SLIP_SPEED = 1.2  # m/s; a foot that seems faster is sliding or in the air, whatever its load

_FEET = [2, 3]


class FootFilter:
    """The rows of `state` (4, 3) are the body's position, its velocity, and how far each foot
    has moved relative to it.

    The three axes have the same noise, so they share one covariance.
    """

    def __init__(self, position: Array) -> None:
        self.state = np.array([position, *np.zeros((3, 3))])
        self._covariance = np.diag([0.0, 0.1, 0.0, 0.0])
        self._feet = np.zeros((2, 3))

    def update(self, step: float, acceleration: Array, feet_moved: Array, contact: Array) -> None:
        """`feet_moved` (2, 3) is relative to the body; `contact` (2,) is from 0 to 1."""
        response = np.array([step**2 / 2, step, -(step**2) / 2, -(step**2) / 2])
        motion = np.eye(4)
        motion[:, 1] = step, 1.0, -step, -step
        self.state = motion @ self.state + np.outer(response, acceleration)

        seeming_speed = np.linalg.norm(self.state[1] + feet_moved / step, axis=1)
        # While the velocity is in doubt, so is that speed: or a wrong velocity could never mend.
        doubt = SLIP_SPEED + 3 * np.sqrt(self._covariance[1, 1])
        planted = contact / (1 + (seeming_speed / doubt) ** 6)
        foot_speed = PLANTED_SPEED * (FREE_SPEED / PLANTED_SPEED) ** (1 - planted)
        covariance = motion @ self._covariance @ motion.T
        covariance += ACCELERATION_NOISE**2 * np.outer(response, response)
        covariance[_FEET, _FEET] += (step * foot_speed) ** 2

        self._feet += feet_moved
        shared = covariance[:, _FEET]
        gain = shared @ np.linalg.inv(shared[_FEET] + LEG_NOISE**2 * np.eye(2))
        self.state += gain @ (self._feet - self.state[_FEET])
        covariance -= gain @ shared.T
        self._covariance = (covariance + covariance.T) / 2  # rounding would grow otherwise
