"""What a run leaves in its folder: the bag, the nodes' log, the summary and the video."""

import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.robot import CONTROL_RATE

BAG, LOG, SUMMARY, VIDEO = "bag", "nodes.log", "summary.json", "run.mp4"
SUMMARY_VERSION = 1
STATES_PER_FRAME = 2


def prepare_folder(named: str | None) -> Path:
    """Create the folder. An earlier run's files in it are moved aside, never overwritten."""
    try:
        if named is None:
            return _new_folder(Path("runs", time.strftime("%Y%m%d-%H%M%S")))
        folder = Path(named).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        if earlier := [name for name in (BAG, LOG, SUMMARY, VIDEO) if (folder / name).exists()]:
            aside = _new_folder(folder / "earlier")
            for name in earlier:
                (folder / name).rename(aside / name)
            print(f"moved the earlier run to {aside}", file=sys.stderr)
        (folder / LOG).touch()
    except OSError as error:
        raise InputError(f"cannot write the results: {error}. Name another --out") from None
    return folder


def _new_folder(wanted: Path) -> Path:
    wanted.parent.mkdir(parents=True, exist_ok=True)
    numbers = itertools.count(2)
    folder = wanted
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")


class TruthLog:
    """The simulator's true states, kept for the summary and the video."""

    def __init__(self) -> None:
        self.poses: list[Array] = []
        self.fell = False
        self._began = self._latest = time.monotonic()

    def begin(self) -> None:
        """Leave out the wait for the stack to start and for the prompt to be encoded."""
        del self.poses[:-1]
        self._began = time.monotonic()

    def add(self, truth: Any) -> None:
        self.poses.append(truth.qpos)
        self.fell |= truth.fallen
        self._latest = time.monotonic()

    def summary(self) -> dict[str, Any]:
        """The simulated robot starts at the origin, facing along x."""
        x = y = yaw = 0.0
        if self.poses:
            last = self.poses[-1]
            x, y, yaw = float(last[0]), float(last[1]), float(rotations.twist(last[3:7]))
        duration = max(len(self.poses) - 1, 0) / CONTROL_RATE
        figures = {"x": x, "y": y, "yaw": yaw, "duration": duration}
        figures["real_time_factor"] = duration / max(self._latest - self._began, 1e-3)
        return {"fell": self.fell} | {name: round(value, 4) for name, value in figures.items()}


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    text = json.dumps({"version": SUMMARY_VERSION, **summary}, indent=2)
    (folder / SUMMARY).write_text(text + "\n")


def write_video(folder: Path, poses: list[Array], check: Callable[[], None]) -> None:
    """Without a GL library, says what to install and goes on. `check` may raise to cut it short."""
    from bfm_core import rendering

    def frames() -> Iterator[Array]:
        for qpos in tqdm(poses[::STATES_PER_FRAME], "video", unit="frame", disable=None):
            check()
            yield qpos

    try:
        rendering.graphics_backend()
    except rendering.NoGraphicsError as error:
        check()  # Ctrl-C also fails the search for a library
        print(f"bfm: no video: {error}", file=sys.stderr)
        return
    print("rendering the video (--no-video skips it)", flush=True)
    rendering.write_video(folder / VIDEO, frames(), CONTROL_RATE / STATES_PER_FRAME)
