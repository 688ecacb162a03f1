"""Runs a policy on the simulated robot, and keeps what happened."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.simulation import Conditions, Sensors, SimulatedRobot
from bfm_core.world import FLAT, World

FALLEN_HEIGHT = 0.3  # m of the pelvis
FALLEN_TILT = 1.0  # rad
HARDEST_LANDING, LANDING_HEIGHT = 1.6, 0.25  # m/s at which the pelvis may sink below this many m


class Promptable(Protocol):
    """What a rollout needs of a `Model`, which is built on this module."""

    kp: Array
    kd: Array
    robot_spec: robot.RobotSpec

    def policy(self) -> Any: ...


@dataclass(frozen=True)
class Driver:
    """A prompted policy, good for one episode: `act(step, sensors)` gives joint targets."""

    act: Callable[[int, Sensors], Array]
    kp: Array
    kd: Array


@dataclass(frozen=True)
class Trace:
    """The state after each control step."""

    qpos: Array
    qvel: Array
    torque: Array
    contacts: Array  # left and right foot on the floor

    @property
    def fell(self) -> bool:
        return bool(has_fallen(self.qpos).any())

    def __len__(self) -> int:
        return len(self.qpos)


def steps_in(seconds: float) -> int:
    return round(seconds * robot.CONTROL_RATE)


def body_for(
    model: Promptable, conditions: Conditions, seed: int = 0, world: World = FLAT
) -> SimulatedRobot:
    """The model's own robot, with its gains."""
    return SimulatedRobot(conditions, seed, model.kp, model.kd, world, model.robot_spec)


def prompted(model: Promptable, latents: Array) -> Driver:
    """The model under one latent (D,), or one a step (T, D) of which the last is held."""
    policy, sequence = model.policy(), np.atleast_2d(latents)

    def act(step: int, sensors: Sensors) -> Array:
        return policy.step(*sensors, sequence[min(step, len(sequence) - 1)])

    return Driver(act, model.kp, model.kd)


def has_fallen(qpos: Array) -> Array:
    """Whether a robot that should be upright is down, for poses (..., 36)."""
    tilted = rotations.gravity(qpos[..., 3:7])[..., 2] > -np.cos(FALLEN_TILT)
    return tilted | (qpos[..., 2] < FALLEN_HEIGHT)


def roll_out(
    body: SimulatedRobot,
    driver: Driver,
    steps: int,
    until_fall: bool = True,
    stop: Callable[[int, Array], bool] | None = None,
) -> Trace:
    """Drives the robot on from where it is. `stop(step, foot_contacts)` may end it sooner."""
    states = []
    for step in range(steps):
        body.step(driver.act(step, body.sense()))
        qpos, contacts = body.qpos, body.foot_contacts()
        states.append((qpos, body.qvel, body.torque, contacts))
        if (until_fall and has_fallen(qpos)) or (stop and stop(step, contacts)):
            break
    qpos, qvel, torque, contacts = (np.array(column) for column in zip(*states, strict=True))
    return Trace(qpos, qvel, torque, contacts)


def spells(flags: Array) -> Array:
    """The lengths, in steps, of each unbroken stretch of true flags."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return edges[1::2] - edges[::2]
