"""What a run leaves in its folder: the bag, the nodes' log, the summary and the video."""

import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from bfm_core.arrays import Array
from bfm_core.errors import InputError

if TYPE_CHECKING:
    from bfm_sim.scene import Scene

BAG, LOG, SUMMARY, VIDEO = "bag", "nodes.log", "summary.json", "run.mp4"
SUMMARY_VERSION = 1
FRAME_RATE = 25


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


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    text = json.dumps({"version": SUMMARY_VERSION, **summary}, indent=2)
    (folder / SUMMARY).write_text(text + "\n")


def write_video(
    folder: Path, scene: "Scene", poses: list[Array], check: Callable[[], None]
) -> None:
    """Without a GL library, says what to install and goes on. `check` may raise to cut it short."""
    from bfm_core import rendering

    def frames() -> Iterator[Array]:
        for qpos in tqdm(poses, "video", unit="frame", disable=None):
            check()
            yield qpos

    try:
        rendering.graphics_backend()
    except rendering.NoGraphicsError as error:
        check()  # Ctrl-C also fails the search for a library
        print(f"bfm: no video: {error}", file=sys.stderr)
        return
    print("rendering the video (--no-video skips it)", flush=True)
    surroundings = None if scene.is_bare else scene.with_robot(meshes=True)
    rendering.write_video(folder / VIDEO, frames(), FRAME_RATE, scene=surroundings)
