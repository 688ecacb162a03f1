"""Whether a controller can follow a motion in simulation, and how well."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion.motion import Motion
from bfm_core.robot.colliders import collider_heights, sole_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.simulation import Sensors, SimulatedRobot

MAX_HEIGHT_ERROR = 0.25  # m
MAX_TILT_ERROR = 1.0  # rad
LIFTED = 0.02  # m, from which a sole is off the floor
FASTEST_START = 30.0  # m/s or rad/s; a glitch in the first frames must not burst the simulation

# Joint targets for a frame number and the sensors.
Controller = Callable[[int, Sensors], Array]


@dataclass(frozen=True)
class Attempt:
    """A run along a motion. `qpos` is what the robot did, up to any fall at `fell_at` seconds.

    Survival alone flatters, so it comes with the mean joint error (rad), the share of the time
    that each foot is up or down when it should be, and the final distance (m) from the reference.
    """

    qpos: Array
    fell_at: float | None
    joint_error: float
    contact_agreement: float
    drift: float


def has_lost(qpos: Array, reference: Array) -> Array:
    """Whether poses (..., 36) are too far from their references in height or tilt."""
    level = np.abs(qpos[..., 2] - reference[..., 2]) < MAX_HEIGHT_ERROR
    downwards = rotations.gravity(qpos[..., 3:7]) * rotations.gravity(reference[..., 3:7])
    return ~(level & (downwards.sum(axis=-1) > np.cos(MAX_TILT_ERROR)))


def follow(motion: Motion, controller: Controller, simulated: SimulatedRobot) -> Attempt:
    """Start in the first state of a motion at the control rate, and run until it ends or falls."""
    start = motion.qpos[0].copy()
    start[7:] = np.clip(start[7:], robot.LOWER, robot.UPPER)
    start[2] -= min(collider_heights(forward_kinematics(start)).min(), 0)
    simulated.reset(start, np.clip(motion.qvel[0], -FASTEST_START, FASTEST_START))
    poses, fell_at = [start], None
    for frame in range(1, len(motion)):
        simulated.step(controller(frame - 1, simulated.sense()))
        poses.append(simulated.qpos)
        if has_lost(poses[-1], motion.qpos[frame]):
            fell_at = frame / motion.fps
            break
    return compared(np.array(poses), motion.qpos[: len(poses)], fell_at)


def joint_error(qpos: Array, reference: Array) -> float:
    """Mean absolute difference over joints and frames, in radians."""
    return float(np.abs(qpos[..., 7:] - reference[..., 7:]).mean())


def contact_agreement(qpos: Array, reference: Array) -> float:
    """The share of frames and feet in which both are planted, or both lifted."""
    actual, wanted = (sole_heights(forward_kinematics(poses)) for poses in (qpos, reference))
    return float(np.mean((actual > LIFTED) == (wanted > LIFTED)))


def compared(done: Array, wanted: Array, fell_at: float | None) -> Attempt:
    """The figures of poses (T, 36) beside the wanted ones, in the same frame."""
    return Attempt(
        qpos=done,
        fell_at=fell_at,
        joint_error=joint_error(done, wanted),
        contact_agreement=contact_agreement(done, wanted),
        drift=float(np.linalg.norm(done[-1, :2] - wanted[-1, :2])),
    )
