"""Plays a prompt in simulation as the controller would, from the stand and back to it."""

from dataclasses import dataclass

import numpy as np

from bfm_core import Model, rotations
from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE
from bfm_core.robot.colliders import sole_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.rollout import (
    HARDEST_LANDING,
    LANDING_HEIGHT,
    has_fallen,
    prompted,
    roll_out,
    steps_in,
)
from bfm_core.simulation import Conditions, SimulatedRobot
from bfm_planner.skills.step_prompt import StepPrompt

# Each has the standard sensor noise.
WORLDS = (
    Conditions(noise=1.0, delay=0.01, friction=0.8),
    Conditions(noise=1.0, delay=0.015, friction=0.6),
    Conditions(noise=1.0, delay=0.005, friction=1.0, payload=1.0),
)
_LEAD_IN, _SETTLING, _GETTING_UP = 0.4, 1.5, 7.0  # s
_STANDING_HEIGHT, _STANDING_TILT = 0.68, 0.3  # m and rad
_LARGEST_ERROR, _LARGEST_DRIFT = 0.3, 0.8  # rad and m
_RAISED, _DOWN, _LEAST_UP = 0.05, 0.005, 0.6  # m, m, and a share of the time


@dataclass(frozen=True)
class Validation:
    """`failure` is empty if every trial passed. `qpos` is the prompt's part of the last trial."""

    failure: str
    qpos: Array


def validate(
    model: Model, prompt: StepPrompt, seconds: float, velocity: Array | None = None, rounds: int = 1
) -> Validation:
    """Plays `seconds` of it in each of WORLDS, `rounds` times; a steered one at `velocity`."""
    assert prompt.latents is not None
    rows = prompt.latents[np.minimum(np.arange(max(steps_in(seconds), 1)), len(prompt.latents) - 1)]
    if velocity is not None:
        rows = rows + model.velocity(*velocity) - model.stand
    before = [
        np.tile(model.stand, (steps_in(_LEAD_IN), 1)),
        _eased(model.stand, rows[0], prompt.blend_in),
    ]
    latents = np.vstack(
        [*before, rows, _eased(rows[-1], model.stand, prompt.blend_out), model.stand]
    )
    latents = np.array([model.check_latent(z) for z in latents])
    steps = len(latents) + steps_in(_GETTING_UP if prompt.on_floor else _SETTLING)
    first = sum(map(len, before))
    for seed, world in reversed(list(enumerate(WORLDS * rounds))):
        body = SimulatedRobot(world, seed, model.kp, model.kd, robot_spec=model.robot_spec)
        trace = roll_out(body, prompted(model, latents), steps, until_fall=not prompt.on_floor)
        if failure := _failure(trace.qpos, trace.qvel, prompt.on_floor):
            break
    return Validation(failure, trace.qpos[min(first, len(trace) - 1) : first + len(rows)])


def likeness(wanted: Array, performed: Array) -> tuple[str, float]:
    """Why poses (T, 36) are not the wanted ones, if they are not; and the mean joint error, rad.

    A robot can stay up by not doing what it was asked.
    """
    error = round(float(np.abs(wanted - performed)[:, 7:].mean()), 3)
    asked = (sole_heights(forward_kinematics(wanted)) > _RAISED).sum(axis=0)
    lifted = (sole_heights(forward_kinematics(performed)) > _DOWN).sum(axis=0)
    travel = [
        np.linalg.norm(qpos[:, :2] - qpos[0, :2], axis=1).max() for qpos in (wanted, performed)
    ]
    if error > _LARGEST_ERROR:
        return f"its joints were {error:.2f} rad off", error
    share = np.min(lifted / np.maximum(asked, 1), where=asked >= 10, initial=1)
    if share < (_LEAST_UP if asked.max() >= CONTROL_RATE else _LEAST_UP / 2):  # a hop may be low
        return f"a raised foot was off the floor for only {share:.0%} of its time", error
    if travel[1] - travel[0] > _LARGEST_DRIFT:
        return f"the robot strayed {travel[1] - travel[0]:.1f} m", error
    return "", error


def _failure(qpos: Array, qvel: Array, on_floor: bool) -> str:
    if not on_floor and has_fallen(qpos[-1]):
        return f"the robot fell after {len(qpos) / CONTROL_RATE - _LEAD_IN:.1f} s"
    landing = -qvel[qpos[:, 2] < LANDING_HEIGHT, 2].min(initial=0.0)
    if landing > HARDEST_LANDING:
        return f"the robot hit the floor at {landing:.1f} m/s"
    if qpos[-1, 2] < _STANDING_HEIGHT or rotations.tilt(qpos[-1, 3:7]) > _STANDING_TILT:
        return "the robot did not stand up again"
    return ""


def _eased(start: Array, end: Array, seconds: float) -> Array:
    fraction = np.linspace(0, 1, max(steps_in(seconds), 2))[:, None]
    return start + fraction**2 * (3 - 2 * fraction) * (end - start)
