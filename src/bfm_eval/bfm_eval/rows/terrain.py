"""Stairs, slopes and rubble, crossed by the whole stack with its simulated camera."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np

from bfm_core import Model, rotations
from bfm_core.arrays import Array
from bfm_core.elevation import HEIGHT_SCAN
from bfm_core.rollout import roll_out, steps_in
from bfm_core.simulation import SimulatedRobot
from bfm_core.world import Shape, World, ramps, rubble, staircase
from bfm_eval.bench import Bench
from bfm_eval.drivers import DWAQ
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.inprocess.vision import require_graphics
from bfm_eval.results import Check, Record, Result, SkippedError, grouped, mean
from bfm_ros.lifecycle import Outcome
from bfm_sim.scene import Scene

STAIRS, SLOPE, RUBBLE, KERB = "stairs", "slope", "rubble", "kerb, no camera"
KILLED, BLINDED = "controller killed", "camera lost"
_MOST_ASKEW, _WIDTH = math.radians(20), 8.0  # rad and m; wide enough to leave by its far end
_RUN_OUT, _LONGEST, _AFTER_A_FAULT = 0.7, 90.0, 8.0  # m past the end, and s
_HIGHEST_STEP = 0.2  # m; so that it tries every staircase
_BASELINE_SPEEDS = (0.5, 0.8)  # m/s

Course = tuple[tuple[Shape, ...], Record]  # its shapes from x = 0 on, and what was drawn


def random_stairs(rng: np.random.Generator) -> Course:
    rise, tread, steps = rng.uniform(0.05, 0.18), rng.uniform(0.26, 0.36), int(rng.integers(3, 11))
    shapes = staircase(rise, tread, steps, (0.0, 0.0), _WIDTH)
    return shapes, {"rise": rise, "tread": tread, "steps": steps}


COURSES: dict[str, Callable[[np.random.Generator], Course]] = {
    STAIRS: random_stairs,
    SLOPE: lambda _: (ramps(math.radians(15), width=_WIDTH), {}),
    RUBBLE: lambda rng: (rubble(0.05, rng.uniform(0.25, 0.45), rng), {}),
    KERB: lambda _: (staircase(0.08, 0.0, 1, (0.0, 0.0), _WIDTH), {}),
    KILLED: random_stairs,
    BLINDED: random_stairs,
}


def require_camera_and_scan(bench: Bench) -> None:
    require_graphics()
    if HEIGHT_SCAN not in bench.model.manifest.inputs:
        raise SkippedError("the model takes no height scan")


def terrain(bench: Bench) -> Result:
    require_camera_and_scan(bench)
    counts = {name: bench.size(100 if name == STAIRS else 20, 2) for name in COURSES}
    cases = [name for name, count in counts.items() for _ in range(count)]
    episodes = bench.run(_episode, list(enumerate(cases)))
    if bench.baselines and bench.baselines.has_climber:
        episodes += bench.run(_baseline, list(product(range(counts[STAIRS]), _BASELINE_SPEEDS)))
    summary = [
        {
            "case": name,
            "episodes": len(group),
            **{key: mean(one[key] for one in group) for key in ("crossed", "stayed_up")},
        }
        for name, group in grouped(episodes, "case").items()
    ]
    checks = [
        Check(f"{row['case']}: share that stay up", row["stayed_up"], ">=", 0.9)
        if row["case"] in (KILLED, BLINDED)
        else Check(f"{row['case']}: share crossed", row["crossed"], ">=", 0.95)
        for row in summary[: len(COURSES)]
    ]
    if rivals := [row["crossed"] for row in summary[len(COURSES) :]]:
        checks.append(Check(f"stairs: more than {DWAQ}", summary[0]["crossed"], ">", max(rivals)))
    return Result(checks, summary, episodes)


def _episode(bench: Bench, index: int, case: str) -> Record:
    return {"case": case, **cross(bench.model, case, bench.rng(index))}


def _baseline(bench: Bench, index: int, speed: float) -> Record:
    """On the model's stairs. It is blind, and is steered by its true pose."""
    world, _, distance, drawn = _course(STAIRS, bench.rng(index))

    def command() -> Array:
        off = body.qpos[1] + rotations.yaw(body.qpos[3:7])
        return np.array([speed, 0.0, np.clip(-1.5 * off, -0.5, 0.5)])

    assert bench.baselines
    driver = bench.baselines.climber(command)
    body = SimulatedRobot(bench.comparison, index, driver.kp, driver.kd, world, bench.robot_spec)
    steps = steps_in(3 * distance / speed)
    trace = roll_out(body, driver, steps, stop=lambda *_: body.qpos[0] > distance + _RUN_OUT)
    outcome = {"stayed_up": not trace.fell, "crossed": bool(body.qpos[0] > distance + _RUN_OUT)}
    return {"case": f"{DWAQ} at {speed:g} m/s", **drawn, **outcome}


def _course(case: str, rng: np.random.Generator) -> tuple[World, float, float, Record]:
    """With how far ahead of the robot it begins and ends."""
    shapes, drawn = COURSES[case](rng)
    length = max(shape.footprint[1, 0] for shape in shapes)
    start, askew = rng.uniform(1.0, 1.5), rng.uniform(-_MOST_ASKEW, _MOST_ASKEW)
    world = World(terrain=tuple(placed(shape, start, askew) for shape in shapes))
    return world, start, start + length / math.cos(askew), drawn | {"askew": askew}


def cross(model: Model, case: str, rng: np.random.Generator) -> Record:
    """The robot is told only to walk far enough."""
    world, start, distance, drawn = _course(case, rng)
    seed = int(rng.integers(2**31))
    with closing(AutonomousStack(model, seed, Scene(world), camera=case != KERB)) as stack:
        assert stack.controller and stack.controller.guard
        stack.controller.guard.highest_step = _HIGHEST_STEP
        goal = stack.say(f"walk {distance + _RUN_OUT:.1f} m")
        fault_at = rng.uniform(start, distance) if case in (KILLED, BLINDED) else np.inf
        stack.run(_LONGEST, lambda: goal.result.done() or stack.fell or stack.g1.qpos[0] > fault_at)
        if is_struck := stack.g1.qpos[0] > fault_at:
            stack.close() if case == BLINDED else setattr(stack, "controller", None)
        stack.run(_AFTER_A_FAULT if is_struck else 0.0, lambda: stack.fell)
    result = goal.result.result() if goal.result.done() else None
    is_done = result is not None and result.error_code == Outcome.NONE
    return drawn | {
        "outcome": result.message if result else "",
        "distance": float(stack.g1.qpos[0] - start),
        "seconds": stack.now,
        "stayed_up": not stack.fell and (is_struck or fault_at == np.inf),
        "crossed": bool(is_done and not stack.fell and stack.g1.qpos[0] > distance),
    }


def placed(shape: Shape, start: float, angle: float) -> Shape:
    """Turned about the origin, which is then moved ahead."""
    x, y, z = rotations.rotate(rotations.from_yaw(angle), np.array(shape.position)).tolist()
    return replace(shape, position=(x + start, y, z), rpy=(*shape.rpy[:2], shape.rpy[2] + angle))
