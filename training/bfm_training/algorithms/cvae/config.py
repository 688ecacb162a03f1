"""The settings of an `inpainting` run. The defaults made the shipped part."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from bfm_training.bounds import Amount, Count, Widths
from bfm_training.env.task import TaskCfg
from bfm_training.runner.config import RunConfig, require
from bfm_training.tasks.partial_goals import PARTIAL_GOALS, PartialGoalCommand

_SMOKE = {
    "steps": 512,
    "robots": 8,
    "threads": 1,
    "widths": (32, 32),
    "reaches": 4,
    "rollout_steps": 16,
    "replay": 256,
    "batch": 32,
    "updates": 2,
}


@dataclass(frozen=True, kw_only=True)
class InpaintingConfig(RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": _SMOKE,
        "workstation": {
            "steps": 100_000_000,
            "robots": 2048,
            "widths": (2048, 1024, 1024),
            "reaches": 20_000,
            "replay": 4_000_000,
            "batch": 8192,
        },
    }
    FIXED = (*RunConfig.FIXED, "widths", "reaches", "replay")
    COMMAND = PartialGoalCommand

    steps: Count = 2_000_000
    checkpoint_seconds: Amount = 300.0

    widths: Widths = (640, 512, 384)
    reaches: Count = 2000  # generated references, beside the motions
    rollout_steps: Count = 8  # of each robot, between updates
    replay: Count = 400_000  # steps
    batch: Count = 1024
    updates: Count = 12  # after each rollout
    learning_rate: Amount = 1.5e-3
    divergence_weight: Amount = 1e-3  # of the KL term; it rises from a hundredth of this
    task: TaskCfg = field(default_factory=lambda: PARTIAL_GOALS)

    def check(self) -> None:
        super().check()
        enough = self.replay >= self.robots * self.rollout_steps
        require(
            {
                "widths must be multiples of 4": not any(width % 4 for width in self.widths),
                "replay must hold at least rollout_steps steps of every robot": enough,
            }
        )
