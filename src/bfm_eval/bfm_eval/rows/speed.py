"""What a policy step, a reward prompt and a motion prompt cost, in CPU time."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from bfm_core import InputError, Model, Motion, robot
from bfm_core.rewards import TASK_NAMES, infer
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_core.simulation import read_sensors
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Result

_REPEATS = 5


def speed(bench: Bench) -> Result:
    model = Model.load(bench.settings.model)  # a new one, whose bank is not yet encoded
    driver = prompted(model, model.velocity(0.5))
    walk = roll_out(bench.body(driver, 0), driver, steps_in(6), until_fall=False)
    rng = bench.rng(0)
    readings = [read_sensors(*state, 1.0, rng) for state in zip(walk.qpos, walk.qvel, strict=True)]
    policy, z = model.policy(), model.velocity(0.5)
    minute = np.resize(walk.qpos, (60 * 30, robot.QPOS_SIZE))

    def prompt(task: str) -> None:
        with suppress(InputError):
            infer(model, task)

    first_reward = _milliseconds(partial(prompt, TASK_NAMES[0]), repeats=1)
    reward = max(_milliseconds(partial(prompt, task), repeats=1) for task in TASK_NAMES)
    step = _milliseconds(lambda: [policy.step(*sensors, z) for sensors in readings]) / len(readings)
    motion = _milliseconds(lambda: model.track(Motion(minute, fps=30)))
    checks = [
        Check("policy step (ms)", step, "<=", 0.25),
        Check("slowest reward prompt (ms)", reward, "<=", 100),
        Check("a minute of motion (ms)", motion, "<=", 200),
    ]
    return Result(checks, [{"first_reward_prompt_ms": first_reward}])


def _milliseconds(work: Callable[[], object], repeats: int = _REPEATS) -> float:
    """The median CPU time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))
