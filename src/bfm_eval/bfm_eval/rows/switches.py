"""Abrupt changes between upright prompts, and random points of the latent space."""

from contextlib import suppress

import numpy as np

from bfm_core import InputError, Model, robot
from bfm_core.arrays import Array
from bfm_core.prompts import joint_goal, posture_offset
from bfm_core.rewards import TASK_NAMES, infer
from bfm_core.rewards.tasks import FLOOR_TASKS
from bfm_core.robot.limiter import limit_targets
from bfm_core.rollout import Driver, prompted, roll_out, steps_in
from bfm_core.simulation import Sensors
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Record, Result, grouped
from bfm_eval.rows.velocity import HIGHEST, LOWEST

_CHAIN = 10  # switches in one episode
_UPRIGHT_TASKS = [name for name in TASK_NAMES if name not in FLOOR_TASKS]
# Ranges in radians for the left arm; the right one mirrors the roll.
_ARM = {"shoulder_pitch": (-2.2, 0.6), "shoulder_roll": (0.2, 1.5), "elbow": (-0.5, 1.4)}


def switches(bench: Bench) -> Result:
    chains = bench.run(_switch, [(chain,) for chain in range(bench.size(1000, 30) // _CHAIN)])
    episodes = [switch for chain in chains for switch in chain]
    summary = [
        {"to": kind, "switches": len(group), "falls": sum(switch["fell"] for switch in group)}
        for kind, group in sorted(grouped(episodes, "kind").items())
    ]
    falls = sum(switch["fell"] for switch in episodes)
    return Result([Check(f"falls in {len(episodes)} switches", falls, "<=", 0)], summary, episodes)


def random_latents(bench: Bench) -> Result:
    episodes = bench.run(_wander, [(point,) for point in range(bench.size(200, 5))])
    falls = sum(episode["fell"] for episode in episodes)
    bad = sum(episode["bad_outputs"] for episode in episodes)
    check = Check("outputs not finite or not within limits", bad, "<=", 0)
    toppled = Check("share that topple it", falls / len(episodes), "<=", 0.1)
    return Result([check, toppled], [{"points": len(episodes), "falls": falls}], episodes)


def _random_arms(rng: np.random.Generator) -> dict[str, float]:
    arms = {
        f"{side}_{part}": rng.uniform(*_ARM[part]) for side in ("left", "right") for part in _ARM
    }
    arms["right_shoulder_roll"] *= -1
    return arms


def _random_prompt(model: Model, rng: np.random.Generator) -> tuple[str, str, Array]:
    """Its kind, its details and its latent."""
    kind = str(rng.choice(["stand", "velocity", "reward", "goal", "velocity with arms"]))
    command = rng.uniform(LOWEST, HIGHEST).round(2)
    if kind == "velocity":
        return kind, str(command), model.velocity(*command)
    if kind == "velocity with arms":
        arms = posture_offset(model, _random_arms(rng))
        return kind, str(command), model.velocity(*command) + arms
    if kind == "goal":
        height = round(rng.uniform(0.55, 0.78), 2)
        return kind, f"{height} m", joint_goal(model, _random_arms(rng), height)
    if kind == "reward":
        task = str(rng.choice(_UPRIGHT_TASKS))
        with suppress(InputError):  # a refused prompt leaves the robot standing
            return kind, task, infer(model, task).z
    return "stand", "", model.stand


def _switch(bench: Bench, chain: int) -> list[Record]:
    model, rng = bench.model, bench.rng(chain, 1)
    policy, z = model.policy(), model.stand
    driver = Driver(lambda _, sensors: policy.step(*sensors, z), model.kp, model.kd)
    body = bench.body(driver, chain)
    records, before = [], "stand"
    for _ in range(_CHAIN):
        kind, details, z = _random_prompt(model, rng)
        fell = roll_out(body, driver, steps_in(rng.uniform(1.5, 3.0))).fell
        prompt = f"{kind} {details}".strip()
        records.append({"kind": kind, "from": before, "to": prompt, "fell": fell})
        before = "stand" if fell else prompt
        if fell:
            body.reset(robot.stand_qpos())
            policy.reset()
    return records


def _wander(bench: Bench, point: int) -> Record:
    model, rng = bench.model, bench.rng(point, 1)
    direction = rng.standard_normal(model.latent_size)
    length = float(np.linalg.norm(rng.choice(model.bank.z)))
    driver = prompted(model, model.check_latent(direction * length / np.linalg.norm(direction)))
    bad_outputs = 0

    def act(step: int, sensors: Sensors) -> Array:
        nonlocal bad_outputs
        targets = driver.act(step, sensors)
        allowed = limit_targets(targets, sensors.q, sensors.dq, driver.kp, driver.kd)
        bad_outputs += not np.all(np.abs(targets - allowed) < 1e-6)
        return targets

    watched = Driver(act, driver.kp, driver.kd)
    fell = roll_out(bench.body(driver, point), watched, steps_in(4), until_fall=False).fell
    return {"length": length, "fell": fell, "bad_outputs": bad_outputs}
