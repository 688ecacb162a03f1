"""The 38 reward tasks, each under one constant latent, scored by the code that prompts them."""

import numpy as np

from bfm_core import InputError
from bfm_core.arrays import Array
from bfm_core.rewards import TASK_NAMES, infer, parse_reward
from bfm_core.rewards.tasks import FLOOR_TASKS
from bfm_core.robot.colliders import COLLIDERS, collider_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.rollout import Trace, prompted, roll_out
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Record, Result, mean

STEPS = 500
ASK_FOR_THE_STAND = ("move-ego-0-0", "raisearms-l-l")
# The same shares of still, walking, spinning and floor tasks as the whole list, near enough.
_QUICK_TASKS = (
    *("move-ego-low0.5-0-0", "raisearms-m-l", "move-ego-0-0.7", "move-ego-90-0.3"),
    *("move-arms-0-0.7-m-m", "move-arms-90-0.7-l-m", "move-arms-180-0.4-m-l"),
    *("move-arms--90-0.7-l-l", "rotate-z-5-0.5", "spin-arms--5-l-m", "crouch-0.25"),
)
_TRUNK = [index for index, part in enumerate(COLLIDERS) if part.name in ("torso", "head")]


def rewards(bench: Bench) -> Result:
    bench.model.require("reward")
    names = bench.size(TASK_NAMES, _QUICK_TASKS)
    episodes = bench.run(_earn, [(TASK_NAMES.index(name), name) for name in names])
    standing = _from_standing(bench, len(TASK_NAMES), bench.model.stand)
    for episode in episodes:
        episode["standing_return"] = _return(episode["task"], standing)
    no_better = [
        episode
        for episode in episodes
        if episode["task"] not in ASK_FOR_THE_STAND
        and (episode["match"] == "none" or episode["return"] <= episode["standing_return"])
    ]
    checks = [
        Check("mean return", mean(episode["return"] for episode in episodes), ">=", 400),
        Check("tasks that do not beat the standing prompt", len(no_better), "<=", 0),
        Check("unintended falls", sum(episode["fell"] for episode in episodes), "<=", 0),
    ]
    return Result(checks, episodes, episodes)


def _earn(bench: Bench, episode: int, task: str) -> Record:
    try:
        inference = infer(bench.model, task)
    except InputError:
        return {"task": task, "return": 0.0, "fell": False, "match": "none"}
    trace = _from_standing(bench, episode, inference.z)
    return {
        "task": task,
        "return": _return(task, trace),
        "fell": _fell(task, trace),
        "match": "poor" if inference.note else "good",
        "best_in_bank": inference.best * STEPS,
    }


def _from_standing(bench: Bench, episode: int, z: Array) -> Trace:
    driver = prompted(bench.model, z)
    return roll_out(bench.body(driver, episode), driver, STEPS, until_fall=False)


def _return(task: str, trace: Trace) -> float:
    return float(parse_reward(task)(trace.qpos, trace.qvel).sum())


def _fell(task: str, trace: Trace) -> bool:
    """Where the task is to go down to the floor, only the torso or the head on it is a fall."""
    if task in FLOOR_TASKS:
        return bool(np.any(collider_heights(forward_kinematics(trace.qpos))[:, _TRUNK] < 0.01))
    return trace.fell
