"""Runs a policy on the simulated robot, and keeps what happened."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model import Model
from bfm_core.simulation import Sensors, SimulatedRobot

FALLEN_HEIGHT = 0.3  # m of the pelvis
FALLEN_TILT = 1.0  # rad; also how far a tracker may lean from its reference
LOST_HEIGHT = 0.25  # m between a tracker's pelvis and its reference's

Failure = Callable[[int, Array], bool]  # from the steps taken and the pose


@dataclass(frozen=True)
class Driver:
    """A prompted policy, good for one episode: `act(step, sensors)` gives joint targets."""

    act: Callable[[int, Sensors], Array]
    kp: Array
    kd: Array


@dataclass(frozen=True)
class Trace:
    """The state after each control step. If the episode `failed`, the last is where it did."""

    qpos: Array
    qvel: Array
    torque: Array
    contacts: Array  # left and right foot on the floor
    failed: bool

    def __len__(self) -> int:
        return len(self.qpos)


def steps_in(seconds: float) -> int:
    return round(seconds * robot.CONTROL_RATE)


def prompted(model: Model, latents: Array) -> Driver:
    """The model under one latent (D,), or one a step (T, D) of which the last is held."""
    policy, sequence = model.policy(), np.atleast_2d(latents)

    def act(step: int, sensors: Sensors) -> Array:
        return policy.step(*sensors, sequence[min(step, len(sequence) - 1)])

    return Driver(act, model.kp, model.kd)


def has_fallen(_step: int, qpos: Array) -> bool:
    """The failure of an upright robot."""
    return bool(qpos[2] < FALLEN_HEIGHT or rotations.gravity(qpos[3:7])[2] > -np.cos(FALLEN_TILT))


def has_lost(reference: Array) -> Failure:
    """The failure of a tracker: its pelvis is too far from the reference's height or tilt."""
    down = rotations.gravity(reference[:, 3:7])

    def failure(step: int, qpos: Array) -> bool:
        tilted = rotations.gravity(qpos[3:7]) @ down[step] < np.cos(FALLEN_TILT)
        return bool(tilted or abs(qpos[2] - reference[step, 2]) > LOST_HEIGHT)

    return failure


def roll_out(
    body: SimulatedRobot,
    driver: Driver,
    steps: int,
    failure: Failure | None = has_fallen,
) -> Trace:
    """Drives the robot on from where it is, for `steps` or until the failure."""
    states = []
    failed = False
    for step in range(steps):
        body.step(driver.act(step, body.sense()))
        qpos = body.qpos
        states.append((qpos, body.qvel, body.torque, body.foot_contacts()))
        if failure and failure(step + 1, qpos):
            failed = True
            break
    qpos, qvel, torque, contacts = (np.array(column) for column in zip(*states, strict=True))
    return Trace(qpos, qvel, torque, contacts, failed)
