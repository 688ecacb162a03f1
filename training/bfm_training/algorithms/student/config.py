"""The settings that `distill` and `refine` share."""

from dataclasses import dataclass
from typing import Any, ClassVar

from bfm_training.runner.config import RunConfig


@dataclass(frozen=True)
class StudentConfig(RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "steps": 1024,
            "robots": 16,
            "rollout_steps": 16,
            "batch_size": 128,
            "gaits": 24,
            "poses": 16,
            "variations": 15,
            "floor_tries": 8,
            "walker_rollouts": 1,
            "encoder_updates": 5,
            "calibration_runs": 4,
            "bank_runs": 8,
        },
        "workstation": {"steps": 50_000_000, "robots": 2048, "batch_size": 8192},
    }
    PATHS = (*RunConfig.PATHS, "teacher", "walker")
    FIXED = (*RunConfig.FIXED, "widths", "gaits", "poses", "variations", "floor_tries")

    teacher: str | None = None  # a bundle of `track`, or the wbc tracker's ONNX file
    walker: str | None = None  # the Holosoma policy's ONNX file

    rollout_steps: int = 32  # of each robot between updates
    batch_size: int = 2048
    widths: tuple[int, ...] = (768, 640, 384)

    gaits: int = 4000
    poses: int = 2000  # generated, and as many again from the motions
    variations: int = 3000  # of the motions
    floor_tries: int = 1200  # of each move, in the search for ways up
    walker_rollouts: int = 30
    encoder_updates: int = 1500
    calibration_runs: int = 500
    bank_runs: int = 1400
