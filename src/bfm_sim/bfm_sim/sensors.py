"""The simulated IMU and encoders, cheap enough to read at every step."""

from collections.abc import Iterator

import mujoco
import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.simulation import Sensors, read_sensors

MAX_HEADING_DRIFT = 0.001  # rad/s
ACCELEROMETER_BIAS, ACCELEROMETER_NOISE = 0.05, 0.2  # m/s^2, half-widths
BATCH = 100  # errors drawn at once
UP = np.array([0.0, 0.0, 1.0])


class NoisySensors:
    """The standard sensor noise times `noise`, and a heading that starts anywhere and drifts."""

    def __init__(self, noise: float, rng: np.random.Generator) -> None:
        self._heading = rng.uniform(-np.pi, np.pi)
        self._drift = rng.uniform(-MAX_HEADING_DRIFT, MAX_HEADING_DRIFT)
        self._errors = _errors(noise, rng)
        self._noise, self._rng = noise, rng
        self._bias = rng.uniform(-ACCELEROMETER_BIAS, ACCELEROMETER_BIAS, 3)

    def accelerometer(self, true: Array) -> Array:
        jitter = self._rng.uniform(-ACCELEROMETER_NOISE, ACCELEROMETER_NOISE, 3)
        return true + self._noise * (self._bias + jitter)

    def read(self, time: float, qpos: Array, qvel: Array) -> Sensors:
        error = next(self._errors)
        quat = np.empty(4)
        mujoco.mju_axisAngle2Quat(quat, UP, self._heading + self._drift * time)
        mujoco.mju_mulQuat(quat, quat, qpos[3:7])
        mujoco.mju_mulQuat(quat, quat, error.quat)
        return Sensors(quat, qvel[3:6] + error.gyro, qpos[7:] + error.q, qvel[6:] + error.dq)


def _errors(noise: float, rng: np.random.Generator) -> Iterator[Sensors]:
    """What the sensors read on an upright robot with every joint at zero, at rest."""
    qpos, qvel = np.zeros((BATCH, robot.QPOS_SIZE)), np.zeros((BATCH, robot.QVEL_SIZE))
    qpos[:, 3] = 1.0
    while True:
        yield from map(Sensors, *read_sensors(qpos, qvel, noise, rng))
