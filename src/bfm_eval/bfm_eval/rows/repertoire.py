"""Eight behaviours by reward, each as an expression and as a function, and the top speed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bfm_core import InputError, robot
from bfm_core.arrays import Array
from bfm_core.model.velocity_map import ACCELERATION
from bfm_core.rewards import RewardFunction, infer
from bfm_core.rewards.measures import Measures, measure
from bfm_core.rollout import Trace, prompted, roll_out, steps_in
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Record, Result

_BLEND, _SECONDS, _JUDGED = 1.0, 7.0, 4.0
_LEFT_HIP, _LEFT_KNEE, _RIGHT_KNEE = (7 + joint for joint in (0, 3, 9))
_ROLLS = [7 + robot.JOINT_NAMES.index(f"{side}_shoulder_roll_joint") for side in ("left", "right")]
_SPEEDS = (2.0, 2.4, 2.6, 2.8)  # m/s


class RewardCase(NamedTuple):
    expression: str
    function: RewardFunction
    holds: Callable[[Measures, Trace], bool]  # over the end of a run


def _flight(trace: Trace) -> float:
    return float(np.mean(~trace.contacts.any(axis=1)))


def _velocity(trace: Trace) -> Array:
    return metrics.mean_velocity(trace.qpos)


def _on_right_leg(trace: Trace) -> bool:
    return bool(np.mean(trace.contacts[:, 1] & ~trace.contacts[:, 0]) > 0.8)


BEHAVIOURS = {
    "hopping": RewardCase(
        "airborne() * upright() * move()",
        lambda q, v: np.abs(v[:, 2]) - np.hypot(v[:, 0], v[:, 1]),
        lambda m, t: _flight(t) > 0.2 and np.hypot(*_velocity(t)[:2]) < 0.3,
    ),
    "one leg": RewardCase(
        "feet(left=0.15, right=0) * still()",
        lambda q, v: np.minimum(q[:, _LEFT_KNEE] - q[:, _RIGHT_KNEE], 1.0) - np.abs(v[:, 0]),
        lambda m, t: _on_right_leg(t),
    ),
    "a raised knee": RewardCase(
        "joints(left_hip_pitch=-1.1, left_knee=1.3) * feet(right=0) * height(0.77)",
        lambda q, v: -np.abs(q[:, _LEFT_HIP] + 1.1) - 4 * np.abs(q[:, 2] - 0.77),
        lambda m, t: _on_right_leg(t) and t.qpos[:, _LEFT_HIP].mean() < -0.8,
    ),
    "kneeling": RewardCase(
        "knees(left=0.05, right=0.05) * upright()",
        lambda q, v: -4 * np.abs(q[:, 2] - 0.42) - np.abs(q[:, _LEFT_HIP] + 0.5),
        lambda m, t: m.knees.max() < 0.1 and m.torso_up[:, 2].min() > 0.85,
    ),
    "leaning": RewardCase(
        "lean(forward=0.6) * height(0.74) * still()",
        lambda q, v: -np.abs(q[:, 5] - 0.3) - np.abs(q[:, 2] - 0.74) - np.abs(v[:, 0]),
        lambda m, t: 0.4 < m.torso_lean[:, 0].mean() < 0.9 and m.height.min() > 0.65,
    ),
    "spinning with the arms out": RewardCase(
        "move(yaw_rate=3) * joints(left_shoulder_roll=1.4, right_shoulder_roll=-1.4)",
        lambda q, v: -np.abs(v[:, 5] - 3) / 2 - np.abs(q[:, _ROLLS] - [1.4, -1.4]).sum(axis=1),
        lambda m, t: _velocity(t)[2] > 2 and np.abs(t.qpos[:, _ROLLS]).mean() > 1.0,
    ),
    "walking crouched backward": RewardCase(
        "move(vx=-0.4) * height(0.6)",
        lambda q, v: -np.abs(v[:, 0] + 0.4) - 4 * np.abs(q[:, 2] - 0.6),
        lambda m, t: _velocity(t)[0] < -0.25 and m.height.mean() < 0.66,
    ),
    "running": RewardCase(
        "move(vx=2.4)",
        lambda q, v: -np.abs(v[:, 0] - 2.4),
        lambda m, t: _velocity(t)[0] > 2.0 and _flight(t) > 0.05,
    ),
}


def repertoire(bench: Bench) -> Result:
    bench.model.require("reward")
    names = list(BEHAVIOURS)[:: bench.size(1, 4)]
    episodes = bench.run(_perform, [(name, text) for name in names for text in (True, False)])
    runs = bench.run(_run, [(speed,) for speed in bench.size(_SPEEDS, _SPEEDS[-1:])])
    fastest = max((run["speed"] for run in runs if run["flight"] > 0.05), default=0.0)
    checks = [
        Check(
            "rewards that do as asked", sum(one["done"] for one in episodes), ">=", len(episodes)
        ),
        Check("top speed with a flight phase (m/s)", fastest, ">=", 2.5),
    ]
    return Result(checks, episodes + runs, episodes + runs)


def performance(bench: Bench, z: Array, blend: float = _BLEND) -> Trace | None:
    """The end of a run from the stand; None after a fall."""
    driver = prompted(bench.model, np.linspace(bench.model.stand, z, steps_in(blend)))
    trace = roll_out(bench.body(driver, 0), driver, steps_in(_SECONDS))
    end = (part[-steps_in(_JUDGED) :] for part in vars(trace).values())
    return None if trace.fell else Trace(*end)


def _perform(bench: Bench, name: str, as_text: bool) -> Record:
    behaviour = BEHAVIOURS[name]
    labels = {"case": name, "as": "an expression" if as_text else "a function"}
    try:
        z = infer(bench.model, behaviour.expression if as_text else behaviour.function).z
    except InputError as refusal:
        return labels | {"done": False, "why": str(refusal).rpartition(": ")[2][:50]}
    if not (trace := performance(bench, z)):
        return labels | {"done": False, "why": "it fell"}
    return labels | {"done": bool(behaviour.holds(measure(trace.qpos, trace.qvel), trace))}


def _run(bench: Bench, speed: float) -> Record:
    trace = performance(bench, bench.model.velocity(speed), speed / ACCELERATION[0])
    found = (float(_velocity(trace)[0]), _flight(trace)) if trace else (0.0, 0.0)
    return {"case": f"asked for {speed:g} m/s", "speed": found[0], "flight": found[1]}
