"""Staying up after a shove, standing and walking."""

from functools import lru_cache
from itertools import product

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.rollout import Driver, roll_out, steps_in
from bfm_core.simulation import IDEAL, REALISTIC, Sensors
from bfm_eval.bench import Bench
from bfm_eval.drivers import HOLOSOMA, MODEL, TEACHER, TWIST2
from bfm_eval.results import Check, Record, Result, grouped, mean

TARGET, CURVE = "target", "curve"
_TARGET_SPEED = 1.0  # m/s
_CURVE_SPEEDS = (0.5, 1.0, 1.5, 2.0, 2.5)
_GAITS = {"standing": np.zeros(3), "walking": np.array([0.5, 0.0, 0.0])}
_DIRECTIONS = range(0, 360, 45)  # degrees to the left of the heading
_EARLIEST, _LATEST, _RECOVERY = steps_in(1.5), steps_in(2.5), steps_in(3)


def pushes(bench: Bench) -> Result:
    shoves = list(product(_GAITS, _DIRECTIONS))
    repeated = enumerate(shoves * bench.size(5, 1))
    cases = [(TARGET, MODEL, _TARGET_SPEED, episode, *shove) for episode, shove in repeated]
    policies = [MODEL, HOLOSOMA, TEACHER, TWIST2] if bench.baselines else [MODEL]
    for policy, speed in product(policies, bench.size(_CURVE_SPEEDS, ())):
        cases += [(CURVE, policy, speed, episode, *shove) for episode, shove in enumerate(shoves)]
    episodes = bench.run(_shove, cases)
    summary = [
        {
            "set": name,
            "policy": policy,
            "speed": speed,
            "pushes": len(group),
            "stayed_up": _stayed_up(group),
            **{gait: _stayed_up(some) for gait, some in grouped(group, "gait").items()},
        }
        for (name, policy, speed), group in grouped(episodes, "set", "policy", "speed").items()
    ]
    check = Check("share that stay up at 1.0 m/s", summary[0]["stayed_up"], ">=", 0.95)
    return Result([check], summary, episodes)


def _stayed_up(episodes: list[Record]) -> float | None:
    return mean(episode["stayed_up"] for episode in episodes)


def _shove(
    bench: Bench, name: str, policy: str, speed: float, episode: int, gait: str, degrees: int
) -> Record:
    if policy in (TEACHER, TWIST2) and bench.baselines:
        driver = bench.baselines.tracker(policy, *_reference(bench, gait))
    else:
        driver = bench.walker(policy, _GAITS[gait])
    body = bench.body(driver, episode, REALISTIC if name == TARGET else bench.comparison)
    moment = int(bench.rng(episode, 1).integers(_EARLIEST, _LATEST))

    def act(step: int, sensors: Sensors) -> Array:
        if step == moment:
            angle = rotations.yaw(body.qpos[3:7]) + np.radians(degrees)
            body.push(speed * np.array([np.cos(angle), np.sin(angle)]))
        return driver.act(step, sensors)

    trace = roll_out(body, Driver(act, driver.kp, driver.kd), moment + _RECOVERY)
    labels = {"set": name, "policy": policy, "speed": speed, "gait": gait, "degrees": degrees}
    return {**labels, "stayed_up": not trace.fell}


@lru_cache(maxsize=len(_GAITS))
def _reference(bench: Bench, gait: str) -> tuple[Array, Array]:
    """What a tracker follows: our stand, or the velocity baseline's undisturbed walk."""
    steps = _LATEST + _RECOVERY
    if not _GAITS[gait].any():
        return np.tile(robot.stand_qpos(), (steps, 1)), np.zeros((steps, robot.QVEL_SIZE))
    driver = bench.walker(HOLOSOMA, _GAITS[gait])
    trace = roll_out(bench.body(driver, 0, IDEAL), driver, steps, until_fall=False)
    return trace.qpos, trace.qvel
