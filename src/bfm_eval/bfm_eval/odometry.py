"""The stack's leg odometry, on a simulated robot's noisy sensors."""

from collections.abc import Callable

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.simulation import Sensors, SimulatedRobot
from bfm_perception.leg_odometry import IMU_POSITION, LegOdometry
from bfm_sim.sensors import NoisySensors


def locator(
    body: SimulatedRobot, seed: int = 0, places: list[Array] | None = None
) -> Callable[[Sensors], Array]:
    """For `behaving`: call it once a step. It appends each place that it gives to `places`."""
    places = [] if places is None else places
    odometry, steps, before = LegOdometry(), 0, np.zeros(3)
    imu = NoisySensors(body.conditions.noise, np.random.default_rng(seed))

    def locate(sensors: Sensors) -> Array:
        nonlocal steps, before
        quat, qvel = body.qpos[3:7], body.qvel
        velocity = qvel[:3] + rotations.rotate(quat, np.cross(qvel[3:6], IMU_POSITION))
        # The accelerometer reads the mean over the step.
        force = (velocity - before) * robot.CONTROL_RATE + np.array([0, 0, robot.GRAVITY])
        reading = imu.accelerometer(rotations.rotate_inverse(quat, force))
        steps, before = steps + 1, velocity
        time = steps / robot.CONTROL_RATE
        odometry.update(time, sensors.quat, sensors.gyro, reading, sensors.q, body.torque)
        places.append(np.r_[odometry.position[:2], rotations.twist(odometry.quat)])
        return places[-1]

    return locate
