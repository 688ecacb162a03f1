"""The settings of a training run. They are saved beside it as config.json."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bfm_core import InputError

FILE_NAME = "config.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class TrainConfig:
    algorithm: str
    motions: str | None = None  # a data set folder
    teacher: str | None = None  # the wbc tracker's ONNX file
    walker: str | None = None  # the Holosoma policy's ONNX file
    start_from: str | None = None  # a bundle
    steps: int = 5_000_000  # control steps, over all robots
    seed: int = 0

    robots: int = 256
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

    def check(self) -> None:
        if self.algorithm == "distill" and not self.teacher:
            raise InputError("distill needs a teacher: pass --teacher FILE")
        if self.algorithm == "refine" and not self.start_from:
            raise InputError("refine improves a trained model: pass --from BUNDLE")
        if self.steps < 1 or self.seed < 0:
            raise InputError("--steps must be positive, and --seed must not be negative")
        for path in (self.motions, self.teacher, self.walker, self.start_from):
            if path and not Path(path).exists():
                raise InputError(f"{path} does not exist")

    def smoke(self) -> "TrainConfig":
        """A run of seconds that shows the pipeline works, and learns next to nothing."""
        return replace(
            self,
            steps=1024,
            robots=16,
            rollout_steps=16,
            batch_size=128,
            gaits=24,
            poses=16,
            variations=15,
            floor_tries=8,
            walker_rollouts=1,
            encoder_updates=5,
            calibration_runs=4,
            bank_runs=8,
        )

    def save(self, path: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        path.write_text(json.dumps(content, indent=2) + "\n")

    @classmethod
    def load(cls, path: Path) -> "TrainConfig":
        try:
            content = json.loads(path.read_bytes())
            if content.pop("format_version") != FORMAT_VERSION:
                raise ValueError("it was written by a newer bfm")
            return cls(**{**content, "widths": tuple(content["widths"])})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"cannot read {path}: {error}") from error
