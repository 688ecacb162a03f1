"""The figures of a run: one line of JSON for each iteration, and the same for TensorBoard."""

import json
import math
import os
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from bfm_training.runner.algorithm import Metrics

FILE_NAME = "log.jsonl"
FORMAT_VERSION = 1


class RunLog:
    """Opening it drops the lines past `steps`, which a killed run wrote after its checkpoint."""

    def __init__(self, folder: Path, steps: int) -> None:
        path = folder / FILE_NAME
        if path.exists():
            os.truncate(path, _length_up_to(path, steps))
        self._lines = path.open("a")
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=steps + 1)

    def write(self, steps: int, cpu_seconds: float, metrics: Metrics) -> None:
        figures = {name: float(value) for name, value in metrics.items()}
        line = {
            "format_version": FORMAT_VERSION,
            "steps": steps,
            "cpu_seconds": round(cpu_seconds, 2),
        }
        line |= {name: value for name, value in figures.items() if math.isfinite(value)}
        print(json.dumps(line), file=self._lines, flush=True)
        for name, value in figures.items():
            self._board.add_scalar(name, value, steps)

    def flush(self) -> None:
        self._board.flush()

    def close(self) -> None:
        self._lines.close()
        self._board.close()


def _length_up_to(path: Path, steps: int) -> int:
    length = 0
    with path.open("rb") as lines:
        for line in lines:
            try:
                if json.loads(line)["steps"] > steps:
                    break
            except (ValueError, KeyError, TypeError):
                break
            length += len(line)
    return length
