"""Paths of 10 m as partial goals: with free hands or held ones, and on uneven ground."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.generative import Inpainter, PartialGoal, Route, Target
from bfm_core.generative.behaviour import behaving
from bfm_core.generative.inpainting.points import LEFT_HAND, RIGHT_HAND, body_points
from bfm_core.generative.route import random_waypoints
from bfm_core.rollout import body_for, has_fallen, steps_in
from bfm_core.simulation import REALISTIC
from bfm_core.world import FLAT, World
from bfm_eval.bench import Bench
from bfm_eval.generative.tally import share_met, tallied
from bfm_eval.odometry import locator
from bfm_eval.results import Check, Record, Result, mean

_LENGTH, _NEAR = 10.0, 0.2  # m
_HAND_HEIGHTS = (0.8, 1.35)  # m
_SETTLED = steps_in(3)
_HELD = "hands held"


def paths(bench: Bench) -> Result:
    count = bench.size(10, 1)
    cases = [(path, name, FLAT) for name in ("flat", _HELD) for path in range(count)]
    for path in range(count):  # half begin uphill; a curved path then meets the slope every way
        for degrees in (5, 10):
            slope = float(np.radians(degrees)) * (-1) ** path
            cases.append((path, f"{degrees} degree slope", World(slope=slope)))
        cases.append((path, "3 cm bumps", World(bumps=0.03)))
    episodes = bench.run(_follow, cases)
    result, held = tallied(episodes), mean(episode["hand_error"] for episode in episodes)
    result.checks = [
        Check(f"{line['measure']}: share within {_NEAR} m", share_met(line), ">=", 1.0)
        for line in result.summary[:2]
    ]
    result.checks.append(Check("hands on a path: mean error in height (m)", held, "<=", 0.06))
    return result


def _follow(bench: Bench, path: int, name: str, world: World) -> Record:
    rng, held = bench.rng(81, path), name == _HELD
    waypoints, height = random_waypoints(rng, _LENGTH), rng.uniform(*_HAND_HEIGHTS)
    hands = [Target(f"{side}_hand", (np.nan, np.nan, height)) for side in ("left", "right")]
    goal = PartialGoal(hands if held else (), waypoints=waypoints, frame="odom")
    behaviour = Inpainter(bench.model, goal)
    seed = int(rng.integers(2**32))
    body = body_for(bench.model, REALISTIC, seed, replace(world, seed=seed))
    body.reset(body.qpos + np.r_[np.zeros(7), robot.per_joint(0.0, ankle_pitch=-world.slope)])
    places, poses = list[Array](), list[Array]()
    driver, fell = behaving(bench.model, behaviour, locator(body, path, places)), False
    with suppress(BfmError):
        while not (behaviour.done or fell):  # it gives up by itself if it gets nowhere
            body.step(driver.act(len(poses), body.sense()))
            poses.append(qpos := body.qpos)
            qpos[2] -= np.tan(world.slope) * qpos[0]  # to a height above the slope
            fell = bool(has_fallen(poses[-1]))
    route, qpos = Route(waypoints), np.array(poses)
    error = float(route.distances_to(np.array(places)[:, :2]).max())
    heights = body_points(qpos[_SETTLED:])[:, [LEFT_HAND, RIGHT_HAND], 2] if held else None
    return {
        "measure": f"path, {name}",
        "fell": fell,
        "met": behaviour.done and error <= _NEAR,
        "error": error,
        "true_error": float(route.distances_to(qpos[:, :2]).max()),
        "hand_error": None if heights is None else float(np.abs(heights - height).mean()),
        "seconds": len(qpos) / steps_in(1),
    }
