"""What the training loop asks of an algorithm."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from torch import Tensor

from bfm_training.runner.config import RunConfig
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.state import Stateful

Metrics = dict[str, float]
Rollout = dict[str, Tensor]  # each (steps, robots, ...)
Config = TypeVar("Config", bound=RunConfig)


class Algorithm(ABC, Generic[Config]):
    """One process's share of a run.

    `saved` names everything that changes as it trains, apart from torch's global generators. It
    is restored after construction; `resumed` holds those states beforehand, so that slow set-up
    can be skipped, and is empty in a new run. During construction torch's generators are seeded
    alike in all processes, and differently afterwards.
    """

    CONFIG: ClassVar[type[RunConfig]]
    HEADLINE: ClassVar[str] = "reward"  # the figure beside the progress bar

    def __init__(self, config: Config, dist: DistributedContext, resumed: dict[str, Any]) -> None:
        self.config, self.dist = config, dist
        self.saved: dict[str, Stateful] = {}

    @abstractmethod
    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        """Collects and learns once. Returns the control steps of this process, and figures."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Writes a bundle into an empty folder. Only the first process does, alone."""

    def close(self) -> None:
        """Releases the simulator."""
