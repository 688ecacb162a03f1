"""The settings of an `inpainting` run. The defaults made the shipped part."""

from dataclasses import dataclass
from typing import Any, ClassVar

from bfm_core import InputError
from bfm_training.runner.config import RunConfig

_SMOKE = {
    "steps": 512,
    "robots": 8,
    "widths": (32, 32),
    "reaches": 4,
    "rollout_steps": 16,
    "replay": 256,
    "batch": 32,
    "updates": 2,
}


@dataclass(frozen=True)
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

    steps: int = 2_000_000
    checkpoint_seconds: float = 300.0

    widths: tuple[int, ...] = (640, 512, 384)
    reaches: int = 2000  # generated references, beside the motions
    rollout_steps: int = 8  # of each robot, between updates
    replay: int = 400_000  # steps
    batch: int = 1024
    updates: int = 12  # after each rollout
    learning_rate: float = 1.5e-3
    divergence_weight: float = 1e-3  # of the KL term; it rises from a hundredth of this
    push_speed: float = 0.6  # m/s at most, about every 6 s

    def check(self) -> None:
        super().check()
        if not self.widths or any(width % 4 for width in self.widths):
            raise InputError("widths must be multiples of 4")
        if self.replay < self.robots * self.rollout_steps:
            raise InputError("replay must hold at least rollout_steps steps of every robot")
