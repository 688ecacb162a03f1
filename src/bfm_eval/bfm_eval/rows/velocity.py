"""How closely the mean velocity follows a constant command."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.rollout import roll_out, steps_in
from bfm_core.simulation import REALISTIC
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.drivers import HOLOSOMA, MODEL
from bfm_eval.results import Check, Record, Result, grouped, means

LOWEST, HIGHEST = np.array([-0.6, -0.4, -1.2]), np.array([1.5, 0.4, 1.2])  # vx, vy, yaw rate
_SLOW = np.array([0.2, 0.15, 0.3])
_ONE_AXIS = (
    (-0.6, -0.3, -0.1, 0.1, 0.2, 0.5, 0.8, 1.0, 1.25, 1.5),
    (-0.4, -0.2, -0.1, 0.1, 0.2, 0.4),
    (-1.2, -0.6, -0.2, 0.2, 0.6, 1.2),
)
_QUICK_ONE_AXIS = ((-0.6, 0.15, 0.5, 1.0, 1.5), (-0.2, 0.4), (-1.2, 0.3))
_SETTLE, _AVERAGE = steps_in(3), steps_in(5)
_HOLOSOMA_RANGE = 1.0
WHOLE, SHARED = "whole", "Holosoma's"


def commands(bench: Bench) -> list[Array]:
    """Commands along each axis, then mixed ones from the whole range, then slow mixed ones."""
    along = bench.size(_ONE_AXIS, _QUICK_ONE_AXIS)
    single = [
        value * axis for axis, values in zip(np.eye(3), along, strict=True) for value in values
    ]
    mixed = bench.rng(0).uniform(LOWEST, HIGHEST, (bench.size(28, 3), 3))
    slow = bench.rng(1).uniform(-_SLOW, _SLOW, (bench.size(10, 1), 3))
    return [*single, *mixed, *slow]


def velocity(bench: Bench) -> Result:
    numbered = list(enumerate(commands(bench)))
    cases = [(MODEL, WHOLE, *case) for case in numbered]
    if bench.baselines:
        shared = [case for case in numbered if np.abs(case[1]).max() <= _HOLOSOMA_RANGE]
        cases += [(policy, SHARED, *case) for policy in (MODEL, HOLOSOMA) for case in shared]
    episodes = bench.run(_walk, cases)
    summary = [
        {
            "policy": policy,
            "range": span,
            "commands": len(group),
            "falls": sum(episode["fell"] for episode in group),
            **means(group, "speed_error", "yaw_rate_error", "jerk"),
        }
        for (policy, span), group in grouped(episodes, "policy", "range").items()
    ]
    whole, ours, theirs = summary if bench.baselines else (summary[0], {}, {})
    checks = [
        Check("falls", whole["falls"], "<=", 0),
        Check("speed error (m/s)", whole["speed_error"], "<=", 0.07),
        Check("yaw rate error (rad/s)", whole["yaw_rate_error"], "<=", 0.08),
        *(
            Check(f"{key.replace('_', ' ')}, to Holosoma", ours.get(key), "<", theirs.get(key))
            for key in ("speed_error", "yaw_rate_error")
        ),
    ]
    return Result(checks, summary, episodes)


def _walk(bench: Bench, policy: str, span: str, episode: int, command: Array) -> Record:
    driver = bench.walker(policy, command)
    body = bench.body(driver, episode, REALISTIC if span == WHOLE else bench.comparison)
    trace = roll_out(body, driver, _SETTLE + _AVERAGE)
    settled = trace.qpos[_SETTLE - 1 :]
    measured = np.zeros(3) if trace.fell else metrics.mean_velocity(settled)
    return {
        "policy": policy,
        "range": span,
        "command": command.tolist(),
        "measured": measured.tolist(),
        "fell": trace.fell,
        "speed_error": float(np.linalg.norm((measured - command)[:2])),
        "yaw_rate_error": float(abs(measured - command)[2]),
        "jerk": None if trace.fell else metrics.jerk(settled),
    }
