"""The monitor's lowering, begun at a random place on stairs or a slope."""

import math
from contextlib import closing
from itertools import product

import numpy as np

from bfm_core import Model
from bfm_core.robot import CONTROL_RATE
from bfm_core.world import World, ramps, staircase
from bfm_eval.bench import Bench
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.results import Check, Record, Result, grouped, mean
from bfm_eval.rows.terrain import placed, require_camera_and_scan
from bfm_eval.safety.episodes import HARD_LANDING, SETTLING_TIME
from bfm_safety.faults import Fault
from bfm_safety.machine import LOWERING_TIME
from bfm_sim.scene import Scene

UP, DOWN = "going up", "going down"
SLID = 0.5  # m from where it came to stand
_START, _LANDING, _STEPS, _RUN = 1.2, 1.0, 6, 1.6  # m ahead, m long, of a flight, and m of a slope


def lowering(bench: Bench) -> Result:
    require_camera_and_scan(bench)
    episodes = bench.run(_episode, list(product((UP, DOWN), range(bench.size(30, 2)))))
    summary = [
        {
            "case": name,
            "episodes": len(group),
            **{key: mean(one[key] for one in group) for key in ("soft", "gentle")},
        }
        for name, group in grouped(episodes, "case").items()
    ]
    checks = [Check(f"{row['case']}: share gentle", row["gentle"], ">=", 0.9) for row in summary]
    return Result(checks, summary, episodes)


def _episode(bench: Bench, way: str, index: int) -> Record:
    return {"case": way, **lower(bench.model, way, bench.rng(int(way == UP), index))}


def lower(model: Model, way: str, rng: np.random.Generator) -> Record:
    """It is `soft` if nothing lands hard, and `gentle` if it also stays where it stood."""
    if is_slope := rng.random() < 0.2:
        run, shapes = _RUN, ramps(math.radians(rng.uniform(10, 18)), run=_RUN)
        shapes = tuple(placed(each, _START, 0.0) for each in shapes)
    else:
        rise, tread = rng.uniform(0.07, 0.14), rng.uniform(0.26, 0.36)
        run, shapes = (_STEPS - 1) * tread, staircase(rise, tread, _STEPS, (_START, 0.0))
    place = _START + (way == DOWN) * (run + _LANDING) + rng.uniform(-0.3, run - 0.3)
    scene, heights = Scene(World(terrain=shapes)), []
    with closing(AutonomousStack(model, int(rng.integers(2**31)), scene)) as stack:
        data = stack.g1.data
        parts = [data.geom(name).id for name in ("pelvis", "torso", "head")]
        stack.say("walk 8 m")
        is_there = stack.run(30.0, until=lambda: stack.g1.qpos[0] > place)
        stack.report(Fault.REST)
        stack.run(1.0)
        stood = stack.g1.qpos[:2].copy()
        stack.each_period = lambda: heights.append(data.geom_xpos[parts, 2])
        stack.run(LOWERING_TIME - 1.0 + SETTLING_TIME)
    descent = float(-np.diff(heights, axis=0).min() * CONTROL_RATE)
    moved = math.dist(stack.g1.qpos[:2], stood)
    is_soft = bool(is_there and stack.damping and descent < HARD_LANDING)
    verdict = {"soft": is_soft, "gentle": is_soft and moved < SLID}
    return {"slope": is_slope, "descent": descent, "moved": moved, **verdict}
