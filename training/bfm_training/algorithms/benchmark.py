"""`bfm bench training`: each algorithm's speed at its default settings, beside bare MuJoCo's."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from mujoco import rollout

from bfm_core import Model, Motion
from bfm_core.rollout import prompted
from bfm_core.simulation import SUBSTEPS, SimulatedRobot
from bfm_training.algorithms import find_algorithm
from bfm_training.algorithms.track.bundles import write_tracker
from bfm_training.networks.tracker import Tracker
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.heap import keep_freed_memory
from bfm_training.runner.settings import changed

_TARGETS = {"refine": 0.7, "distill": 0.45}  # times the bare rate
_NEVER = 10**12


def measure(seconds: float, teacher: str | None) -> Iterator[tuple[Any, ...]]:
    """Figures as a name, a value and any target. Each takes about `seconds`."""
    keep_freed_memory()
    model, body = Model.load(), SimulatedRobot()
    start, driver = np.r_[0, body.qpos, body.qvel], prompted(model, model.velocity(0.6))
    poses, controls = [], []
    for step in range(250):
        body.step(driver.act(step, body.sense()))
        poses.append(body.qpos)
        controls += [body.data.ctrl.copy()] * SUBSTEPS

    def walk_again() -> int:
        rollout.rollout(body.model, body.data, start, np.array(controls))
        return len(poses)

    with TemporaryDirectory() as folder:
        Motion(poses).save(motion := Path(folder, "walk.bfm"))
        write_tracker(untrained := Path(folder, "teacher"), Tracker((512, 256), 4, (1, 4, 12)), "")
        student = {"start_from": str(model.folder), "gaits": 120, "poses": 60}
        student |= {"variations": 30, "floor_tries": 8}
        runs: dict[str, dict[str, Any]] = {
            "refine": student,
            **({"refine with the teacher": student | {"teacher": teacher}} if teacher else {}),
            "distill": student | {"teacher": teacher or str(untrained)},
            "track": {"evaluation_steps": _NEVER},
            "fb-cpr": {"schedule": {"measure_steps": _NEVER, "reweight_steps": _NEVER}},
            "inpainting": {"reaches": 40},
            "tokens": {"walks": 2, "tokeniser_updates": 1},
            "adapter": {"warm_up_updates": 1},
        }
        for label, values in runs.items():
            bare = _rate(walk_again, seconds / 10)
            rate = _training_rate(label.split()[0], values | {"motions": str(motion)}, seconds, 1)
            bare = (bare + _rate(walk_again, seconds / 10)) / 2
            yield f"{label}: control steps per CPU-second (bare MuJoCo: {bare:.0f})", rate
            target = (">=", _TARGETS[label]) if label in _TARGETS else ()
            yield f"{label}: times bare MuJoCo", rate / bare, *target
        if DistributedContext().cores > 1:
            values = student | {"motions": str(motion)}
            one, two = (
                _training_rate("refine", values, seconds, n, time.monotonic) for n in (1, 2)
            )
            yield "refine: times as fast on two cores as on one", two / one, ">=", 1.8


def _training_rate(
    name: str, values: dict[str, Any], seconds: float, threads: int, *clock: Callable[[], float]
) -> float:
    """Half-way through a run, once the robots have left their first states."""
    method = find_algorithm(name)
    config = changed(method.CONFIG(), values | {"threads": threads})
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    with redirect_stdout(sys.stderr), closing(method(config, DistributedContext(), {})) as run:
        run.iterate(1)
        return _rate(lambda: run.iterate(config.steps // 2)[0], seconds, *clock)


def _rate(
    work: Callable[[], int], seconds: float, clock: Callable[[], float] = time.process_time
) -> float:
    work()
    began, steps = clock(), 0
    while not steps or clock() - began < seconds:
        steps += work()
    return steps / (clock() - began)
