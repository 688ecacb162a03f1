"""The settings that every algorithm has. Each algorithm adds its own in a subclass."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from bfm_core import InputError


@dataclass(frozen=True)
class RunConfig:
    """Whole numbers are at least 1, or 0 where that is the default. Others are not negative."""

    # Named sets of values. "smoke" is a run of seconds, which learns next to nothing.
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {}
    # The settings that name files or folders.
    PATHS: ClassVar[tuple[str, ...]] = ("motions", "start_from")
    # The settings that a checkpoint depends on, so that they cannot change when a run resumes.
    FIXED: ClassVar[tuple[str, ...]] = ("robots", "seed")

    sim: Literal["mujoco", "isaaclab"] = "mujoco"
    device: str = "auto"  # or cpu, cuda, cuda:N
    threads: int = 1  # of torch, in each process
    motions: str | None = None  # a data set, a folder of motions, or one motion
    start_from: str | None = None  # a bundle
    seed: int = 0
    steps: int = 5_000_000  # control steps, over all the robots of all processes
    robots: int = 256  # in each process
    checkpoint_seconds: float = 60.0

    def check(self) -> None:
        """Refuses settings that cannot work together."""
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise InputError(f"--device is {self.device!r}: choose auto, cpu, cuda or cuda:N")
        for name in self.PATHS:
            path = getattr(self, name)
            if path and not Path(path).exists():
                raise InputError(f"{path} does not exist")
