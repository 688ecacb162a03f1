"""A long, quiet stand."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.rollout import prompted, roll_out, spells, steps_in
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Result

_SETTLE = steps_in(2)
_SHORTEST_STEP = 2  # control steps that a foot must be off the floor
_ANKLES = robot.per_joint(0, ankle=1) > 0


def standing(bench: Bench) -> Result:
    seconds = bench.size(600, 20)
    driver = prompted(bench.model, bench.model.stand)
    trace = roll_out(bench.body(driver, 0), driver, _SETTLE + steps_in(seconds))
    stood = Check("seconds stood", max(len(trace) - _SETTLE, 0) / robot.CONTROL_RATE, ">=", seconds)
    if len(trace) <= _SETTLE:
        return Result([stood])
    qpos, contacts, torque = (part[_SETTLE:] for part in (trace.qpos, trace.contacts, trace.torque))
    steps = sum(int(np.sum(spells(~foot) >= _SHORTEST_STEP)) for foot in contacts.T)
    drift = np.linalg.norm(qpos[:, :2] - qpos[0, :2], axis=1)
    heading = np.degrees(np.unwrap(rotations.yaw(qpos[:, 3:7])))
    ankles = np.sqrt(np.mean(torque[:, _ANKLES] ** 2, axis=0))
    checks = [
        stood,
        Check("steps", steps, "<=", 0),
        Check("drift (m)", float(drift.max()), "<", 0.05),
        Check("drift (degrees)", float(np.abs(heading - heading[0]).max()), "<", 5),
        Check("RMS torque of the hardest-worked ankle motor (N m)", float(ankles.max()), "<", 8),
    ]
    names = [name.removesuffix("_joint") for name in np.array(robot.JOINT_NAMES)[_ANKLES]]
    summary = {**dict(zip(names, ankles.tolist(), strict=True)), "jerk": metrics.jerk(qpos)}
    return Result(checks, [summary])
