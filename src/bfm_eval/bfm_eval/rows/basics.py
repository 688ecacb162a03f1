"""The first things to ask of a young model: does it stand, walk, and go where a reward pays?"""

import numpy as np

from bfm_core import InputError, Motion, robot
from bfm_core.rewards import infer
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.clips import held_out_clips
from bfm_eval.results import Check, Record, Result, mean
from bfm_eval.rows.tracking import Window, tracked, windows

# What each asks for: the index among vx, vy and yaw rate, and its sign.
DIRECTIONS = {
    "move-ego-0-0.3": (0, 1),
    "move-ego-0-0.7": (0, 1),
    "move-ego-180-0.3": (0, -1),
    "move-ego-90-0.3": (1, 1),
    "move-ego--90-0.3": (1, -1),
    "move(yaw_rate=1)": (2, 1),
    "move(yaw_rate=-1)": (2, -1),
    "rotate-z-5-0.5": (2, 1),
    "rotate-z--5-0.5": (2, -1),
}
_LEAST = np.array([0.1, 0.1, 0.3])  # m/s and rad/s that count as moving
_SETTLE, _AVERAGE = steps_in(3), steps_in(5)


def basics(bench: Bench) -> Result:
    stands = bench.run(_stand, [(episode,) for episode in range(bench.size(40, 5))])
    moves = bench.run(_move, list(enumerate(DIRECTIONS)))
    checks = [
        Check("share of stands that last 20 s", mean(each["stood"] for each in stands), ">=", 0.9),
        Check("rewards that it moves the right way for", _count(moves), ">=", len(moves)),
    ]
    walks: list[Record] = []
    if bench.settings.dataset:
        every = windows(held_out_clips(bench.settings, "walk"), steps_in(1)) * bench.size(4, 1)
        walks = bench.run(_walk, list(enumerate(every)))
        share = mean(each["survived"] for each in walks)
        checks.append(Check("share of held-out walking windows survived", share, ">=", 0.7))
    return Result(checks, moves, stands + walks)


def _count(moves: list[Record]) -> int:
    return sum(each["right_way"] for each in moves)


def _stand(bench: Bench, episode: int) -> Record:
    driver = prompted(bench.model, bench.model.stand)
    trace = roll_out(bench.body(driver, episode), driver, steps_in(20))
    drift = float(np.linalg.norm(trace.qpos[-1, :2]))
    return {"stood": not trace.fell, "drift": drift, "jerk": metrics.jerk(trace.qpos)}


def _walk(bench: Bench, episode: int, window: Window) -> Record:
    driver = prompted(bench.model, bench.model.track(Motion(window.qpos, robot.CONTROL_RATE)))
    return tracked(window, driver, bench.body(driver, episode))


def _move(bench: Bench, episode: int, reward: str) -> Record:
    """A reward that is refused, or ends in a fall, has a velocity of zero."""
    velocity, (axis, sign) = np.zeros(3), DIRECTIONS[reward]
    try:
        driver = prompted(bench.model, infer(bench.model, reward).z)
        trace = roll_out(bench.body(driver, episode), driver, _SETTLE + _AVERAGE)
        if not trace.fell:
            velocity = metrics.mean_velocity(trace.qpos[_SETTLE - 1 :])
        outcome = "fell" if trace.fell else "upright"
    except InputError as error:
        outcome = str(error)
    sizes = velocity / _LEAST
    right_way = bool(sign * sizes[axis] >= max(np.abs(sizes).max(), 1))
    measured = dict(zip(("vx", "vy", "yaw_rate"), velocity.tolist(), strict=True))
    return {"reward": reward, **measured, "right_way": right_way, "outcome": outcome}
