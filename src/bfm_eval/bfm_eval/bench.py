"""What every row needs: the model, the baselines, the settings, and cores to run episodes on."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from bfm_core import InputError, Model
from bfm_core.arrays import Array
from bfm_core.robot.spec import MACHINE_TYPES, Hands, RobotSpec
from bfm_core.rollout import Driver, prompted
from bfm_core.simulation import IDEAL, REALISTIC, Conditions, SimulatedRobot
from bfm_core.world import FLAT, World
from bfm_eval.drivers import MODEL, Baselines

Size = TypeVar("Size")


@dataclass(frozen=True)
class EvalSettings:
    model: Path | None = None  # a bundle; by default the shipped one
    baselines: Path | None = None
    lafan: Path | None = None
    dataset: Path | None = None
    quick: bool = False
    noisy: bool = False  # noise and delay also where baselines are compared
    seed: int = 0
    jobs: int = 1
    mode_machine: int | None = None  # these two are by default those of the bundle's robot
    hands: Hands | None = None
    clips: Path | None = None  # any motion files


class Bench:
    """Every episode has its own seed, so results do not depend on the number of processes."""

    def __init__(self, settings: EvalSettings) -> None:
        for folder in (settings.baselines, settings.lafan, settings.dataset, settings.clips):
            if folder is not None and not folder.is_dir():
                raise InputError(f"there is no folder {folder}: check the path")
        self.settings = settings
        self.model = Model.load(settings.model)
        if settings.mode_machine not in (None, *MACHINE_TYPES):
            raise InputError(f"the machine types are {', '.join(map(str, MACHINE_TYPES))}")
        own = self.model.robot_spec
        self.robot_spec = RobotSpec(
            settings.mode_machine or own.mode_machine, settings.hands or own.hands
        )
        self.model.robot_spec = self.robot_spec  # for the searches that a row starts
        self.baselines = Baselines(settings.baselines) if settings.baselines else None
        self.comparison = REALISTIC if settings.noisy else IDEAL
        self._pool: ProcessPoolExecutor | None = None
        self._worker_seconds = 0.0

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.settings.quick else full

    def rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *stream])

    def body(
        self,
        driver: Driver | Model,
        episode: int,
        conditions: Conditions = REALISTIC,
        world: World = FLAT,
    ) -> SimulatedRobot:
        """A standing robot with the driver's gains."""
        seed = int(self.rng(episode).integers(2**32))
        return SimulatedRobot(conditions, seed, driver.kp, driver.kd, world, self.robot_spec)

    def walker(self, policy: str, command: Array) -> Driver:
        """The model or the velocity baseline, under a command of vx, vy and yaw rate."""
        if policy != MODEL and self.baselines:
            return self.baselines.walker(command)
        return prompted(self.model, self.model.velocity(*command))

    def cpu_seconds(self) -> float:
        """CPU time so far, with that of the episodes in other processes."""
        return time.process_time() + self._worker_seconds

    def run(self, episode: Callable[..., Any], cases: Sequence[tuple[Any, ...]]) -> list[Any]:
        """The results of `episode(bench, *case)` for each case, in order."""
        progress = partial(tqdm, total=len(cases), leave=False, disable=None, unit="episode")
        if self.settings.jobs == 1:
            return [episode(self, *case) for case in progress(cases)]
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(
                self.settings.jobs, context, _start_worker, (self.settings, self.model.hash)
            )
        timed = list(progress(self._pool.map(partial(_run_in_worker, episode), cases)))
        self._worker_seconds += sum(seconds for _, seconds in timed)
        return [result for result, _ in timed]

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


_worker_bench: Bench


def _start_worker(settings: EvalSettings, model_hash: str) -> None:
    global _worker_bench
    _worker_bench = Bench(settings)
    if _worker_bench.model.hash != model_hash:
        raise InputError("the bundle changed during the evaluation: run it again")


def _run_in_worker(episode: Callable[..., Any], case: tuple[Any, ...]) -> tuple[Any, float]:
    start = time.process_time()
    return episode(_worker_bench, *case), time.process_time() - start
