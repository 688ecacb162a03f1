"""A walk between waypoints, with the arms held by someone else, under ever harder blows."""

import math

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.velocity_map import accelerate
from bfm_core.robot.kinematics import BODY_NAMES
from bfm_core.rollout import has_fallen, steps_in
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Record, Result, mean

_SECONDS, _EVERY, _LASTING = 60.0, 5.0, 0.08  # s
_HARDEST = 600.0  # N, of the last blow
_RECOVERY = 3.0  # s after it
_LEG_TIME, _LEG_LENGTH = 5.0, (0.8, 1.6)  # s and m from one waypoint to the next
_GAINS, _FASTEST = np.array([1.5, 1.5, 2.0]), np.array([0.7, 0.4, 1.0])


def blows(bench: Bench) -> Result:
    episodes = bench.run(_walk, [(index,) for index in range(bench.size(40, 2))])
    stayed_up = mean(one["stayed_up"] for one in episodes)
    off = mean(miss for one in episodes for miss in one["misses"])
    checks = [
        Check("share that stay up", stayed_up, ">=", 0.8),
        Check("mean distance from a waypoint when it is due (m)", off, "<=", 0.15),
    ]
    return Result(checks, [{"walks": len(episodes), "stayed_up": stayed_up, "off": off}], episodes)


def _walk(bench: Bench, index: int) -> Record:
    """It is steered by its true pose. The policy is not told that its arms' targets are ignored."""
    model, rng = bench.model, bench.rng(index, 1)
    body, policy = bench.body(model, index), model.policy()
    waypoint, velocity, misses = np.zeros(3), np.zeros(3), []
    first_blow = steps_in(rng.uniform(1.0, _EVERY - 1.0))
    last_blow = first_blow + steps_in(_SECONDS - _EVERY)
    for step in range(max(steps_in(_SECONDS) + 1, last_blow + steps_in(_RECOVERY))):
        if step % steps_in(_LEG_TIME) == 0:
            misses += [math.dist(waypoint[:2], body.qpos[:2])] * (step > 0)
            heading = waypoint[2] + rng.uniform(-1.2, 1.2)
            way = rng.uniform(*_LEG_LENGTH) * np.array([math.cos(heading), math.sin(heading)])
            waypoint = np.r_[waypoint[:2] + way, heading]
        since = (step - first_blow) % steps_in(_EVERY)
        if since == 0 and step <= last_blow:
            force = _HARDEST * (step - first_blow + steps_in(_EVERY)) / steps_in(_SECONDS)
            angle, link = rng.uniform(0, math.tau), str(rng.choice(BODY_NAMES))
            body.data.body(link).xfrc_applied[:2] = force * np.cos(angle), force * np.sin(angle)
        elif since == steps_in(_LASTING):
            body.data.xfrc_applied[:] = 0.0
        velocity = accelerate(velocity, _steering(body.qpos, waypoint))
        targets = policy.step(*body.sense(), model.velocity(*velocity))
        targets[robot.ARMS] = robot.STAND_POSE[robot.ARMS]
        body.step(targets)
        if has_fallen(body.qpos):
            return {"stayed_up": False, "misses": misses, "force": force, "link": link}
    return {"stayed_up": True, "misses": misses}


def _steering(qpos: Array, waypoint: Array) -> Array:
    heading = float(rotations.twist(qpos[3:7]))
    way = rotations.rotate_xy(waypoint[:2] - qpos[:2], -heading)
    error = np.r_[way, rotations.wrap_angle(waypoint[2] - heading)]
    return np.clip(_GAINS * error, -_FASTEST, _FASTEST)
