"""The motions that the rows are measured on, at the control rate."""

from functools import lru_cache
from pathlib import Path

from bfm_core import InputError, Motion, robot
from bfm_eval.bench import EvalSettings
from bfm_eval.results import SkippedError

_LAFAN_FPS = 30.0


def lafan_clips(settings: EvalSettings) -> dict[str, Motion]:
    if settings.lafan is None:
        raise SkippedError("give the folder of LAFAN1 clips on the G1 with --lafan")
    return _read_folder(settings.lafan)


def held_out_clips(settings: EvalSettings, category: str | None = None) -> dict[str, Motion]:
    if settings.dataset is None:
        raise SkippedError("give the folder that `bfm dataset` built with --dataset")
    from bfm_training.dataset import load_dataset

    clips = load_dataset(settings.dataset, "held_out")
    clips = [clip for clip in clips if category in (None, clip.category)]
    return {clip.name: clip.motion.resampled(robot.CONTROL_RATE) for clip in clips}


@lru_cache(maxsize=1)
def _read_folder(folder: Path) -> dict[str, Motion]:
    paths = sorted(folder.glob("*.csv*"))
    if not paths:
        raise InputError(f"{folder} holds no CSV files: name the folder of the LAFAN1 clips")
    return {
        path.name.split(".")[0]: Motion.load(path, _LAFAN_FPS).resampled(robot.CONTROL_RATE)
        for path in paths
    }
