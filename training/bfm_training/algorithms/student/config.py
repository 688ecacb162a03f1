"""The settings that `distill` and `refine` share."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from bfm_training.bounds import Count, Text, Widths
from bfm_training.env.task import TaskCfg
from bfm_training.mdp.prompts import PromptCommand
from bfm_training.motion_lib.prompts import LibrarySizes
from bfm_training.runner.config import PhysicsSteps, RunConfig, require
from bfm_training.tasks.prompts import PROMPTS


@dataclass(frozen=True, kw_only=True)
class StudentConfig(LibrarySizes, RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            **{"steps": 1024, "robots": 16, "threads": 1, "rollout_steps": 16, "batch_size": 128},
            **{"gaits": 24, "poses": 16, "variations": 15, "floor_tries": 8, "walker_rollouts": 1},
            **{"encoder_updates": 5, "calibration_runs": 4, "bank_runs": 8},
        },
        "workstation": {
            "steps": 50_000_000,
            "robots": 2048,
            "rollout_steps": 32,
            "batch_size": 8192,
        },
    }
    PATHS = (*RunConfig.PATHS, "teacher", "walker")
    FIXED = (*RunConfig.FIXED, "widths", "gaits", "poses", "variations", "floor_tries")
    FIXED += ("residuals_only",)
    COMMAND = PromptCommand

    physics_steps: PhysicsSteps = 2
    teacher: Text | None = None  # a bundle of `track`, or the wbc tracker's ONNX file
    walker: Text | None = None  # the Holosoma policy's ONNX file
    robots: Count = 512
    rollout_steps: Count = 16  # of each robot between updates
    batch_size: Count = 2048
    widths: Widths = (768, 640, 384)
    encoder_updates: Count = 1500
    calibration_runs: Count = 640
    bank_runs: Count = 1400
    residuals_only: bool = False  # then the policy stays as it is where its further inputs are zero
    task: TaskCfg = field(default_factory=lambda: PROMPTS)

    def check(self) -> None:
        super().check()
        if self.residuals_only:
            can_freeze = bool(self.task.further_inputs and self.start_from)
            require({"residuals_only needs a task with a further input, and --from": can_freeze})
