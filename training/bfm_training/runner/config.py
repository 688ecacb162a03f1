"""The settings that every algorithm has. Each algorithm adds its own in a subclass."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from bfm_core import InputError
from bfm_core.simulation import SUBSTEPS
from bfm_training.bounds import Amount, Count, Text, Whole
from bfm_training.env.task import TaskCfg
from bfm_training.env.vec_env import CommandTerm

PhysicsSteps = Annotated[Count, Field(multiple_of=2, le=SUBSTEPS)]


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    # Named sets of values. "smoke" is a run of seconds, which learns next to nothing.
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {}
    # The settings that name files or folders.
    PATHS: ClassVar[tuple[str, ...]] = ("motions", "start_from")
    # The settings that a checkpoint depends on, so that they cannot change when a run resumes.
    FIXED: ClassVar[tuple[str, ...]] = ("robots", "seed", "task.name")
    COMMAND: ClassVar[type[CommandTerm]] = CommandTerm  # what its tasks' commands must be

    sim: Literal["mujoco", "isaaclab"] = "mujoco"
    physics_steps: PhysicsSteps = SUBSTEPS  # of MuJoCo, in each 20 ms
    device: Text = "auto"  # or cpu, cuda, cuda:N
    threads: Annotated[Whole, Field(le=1024)] = 0  # of each process; 0 is its share of the cores
    motions: Text | None = None  # a data set, a folder of motions, or one motion
    start_from: Text | None = None  # a bundle
    seed: Whole = 0
    steps: Count = 5_000_000  # control steps, over all the robots of all processes
    robots: Count = 256  # in each process
    checkpoint_seconds: Amount = 60.0
    task: TaskCfg

    def check(self) -> None:
        """Refuses settings that cannot work together."""
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise InputError(f"--device is {self.device!r}: choose auto, cpu, cuda or cuda:N")
        if not issubclass(self.task.command.func, self.COMMAND):  # type: ignore[arg-type]
            raise InputError(
                f"the task {self.task.name} is for another algorithm: this one needs a "
                f"{self.COMMAND.__name__}"
            )
        for name in self.PATHS:
            path = getattr(self, name)
            if path and not Path(path).exists():
                raise InputError(f"{path} does not exist")


def require(rules: dict[str, bool]) -> None:
    for rule, holds in rules.items():
        if not holds:
            raise InputError(rule)
