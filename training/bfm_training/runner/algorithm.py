"""What the training loop asks of an algorithm."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from torch import Tensor

from bfm_training.env.saving import Saveable
from bfm_training.env.task import TaskCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.runner.config import RunConfig
from bfm_training.runner.distributed import DistributedContext

Metrics = dict[str, float]
Rollout = dict[str, Tensor]  # each (steps, robots, ...)
Config = TypeVar("Config", bound=RunConfig)


class Algorithm(Saveable, ABC, Generic[Config]):
    """One process's share of a run.

    `saved` names all that changes as it trains, apart from torch's global generators. That is
    restored after construction; `resumed` holds it beforehand, so that slow set-up can be
    skipped, and is empty in a new run. `inputs` are facts that a checkpoint relies on. During
    construction torch's generators are seeded alike in all processes, and differently afterwards.
    """

    CONFIG: ClassVar[Any]  # its RunConfig
    HEADLINE: ClassVar[str] = "reward"  # the figure beside the progress bar
    env: VecEnv

    def __init__(self, config: Config, dist: DistributedContext, resumed: dict[str, Any]) -> None:
        self.config, self.dist = config, dist
        self.threads = config.threads or dist.cores
        self.inputs: dict[str, int | str] = {}

    def make_env(
        self, assets: dict[str, Any], task: TaskCfg | None = None, **options: Any
    ) -> VecEnv:
        """Of this run's task, simulator and robots."""
        config, dist = self.config, self.dist
        options |= {"sim": config.sim, "physics_steps": config.physics_steps}
        options |= {"device": dist.device, "seed": dist.seed(config.seed), "threads": self.threads}
        return VecEnv(task or config.task, config.robots, assets, **options)

    @abstractmethod
    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        """Collects and learns once. Returns the control steps of this process, and figures."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Writes a bundle into an empty folder. Only the first process does, alone."""

    def close(self) -> None:
        self.env.close()
