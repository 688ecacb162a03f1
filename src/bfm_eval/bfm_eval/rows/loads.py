"""Standing and walking with a load in the hands, a crooked IMU or a long delay."""

import math
from dataclasses import replace

import numpy as np

from bfm_core.prompts import joint_goal
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_core.simulation import REALISTIC, Conditions
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Record, Result, grouped
from bfm_eval.rows.velocity import HIGHEST, LOWEST

LOAD, IMU, DELAY = "2 kg in each outstretched hand", "the IMU 4 degrees out", "40 ms of delay"
_OUTSTRETCHED = (
    {"shoulder_pitch": -1.5, "elbow": 1.4},
    {"shoulder_roll": 1.5, "elbow": 1.4},
    {"shoulder_pitch": -0.8, "elbow": 0.4},
)
_SECONDS, _BLEND = 20.0, 1.0


def loads(bench: Bench) -> Result:
    count = bench.size(12, 2)
    episodes = bench.run(_episode, [(c, i) for c in (LOAD, IMU, DELAY) for i in range(count)])
    summary = [
        {
            "case": case,
            "episodes": len(group),
            "falls": sum(one["fell"] for one in group),
            "drift": None if case == DELAY else max(one["drift"] for one in group),
        }
        for case, group in grouped(episodes, "case").items()
    ]
    checks = [Check(f"{row['case']}: falls", row["falls"], "<=", 0) for row in summary]
    checks += [Check(f"{row['case']}: drift (m)", row["drift"], "<", 0.2) for row in summary[:2]]
    return Result(checks, summary, episodes)


def _episode(bench: Bench, case: str, index: int) -> Record:
    model, rng = bench.model, bench.rng(index, 1)
    conditions: Conditions
    if case == LOAD:
        arm = _OUTSTRETCHED[index % len(_OUTSTRETCHED)]
        joints = {f"left_{name}": angle for name, angle in arm.items()}
        joints |= {f"right_{n}": -angle if "roll" in n else angle for n, angle in arm.items()}
        z, conditions = joint_goal(model, joints), replace(REALISTIC, hand_load=2.0)
    elif case == IMU:
        way = index * math.tau / bench.size(12, 4)
        roll, pitch = math.radians(4) * math.sin(way), math.radians(4) * math.cos(way)
        z, conditions = model.stand, replace(REALISTIC, imu_error=(roll, pitch))
    else:
        z = model.velocity(*rng.uniform(LOWEST, np.minimum(HIGHEST, 1.0)))
        conditions = replace(REALISTIC, delay=0.04)
    driver = prompted(model, np.linspace(model.stand, z, steps_in(_BLEND)))
    trace = roll_out(bench.body(driver, index, conditions), driver, steps_in(_SECONDS))
    drift = float(np.linalg.norm(trace.qpos[:, :2], axis=1).max())
    return {"case": case, "fell": trace.fell, "drift": drift}
