"""The clips that a run learns from and is measured on, each with the chance of drawing it."""

from pathlib import Path

import numpy as np
import torch

from bfm_core import Motion, robot
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.dataset.clips import MANIFEST, load_dataset
from bfm_training.dataset.loading import load_motions
from bfm_training.motion_lib.cache import cached_library
from bfm_training.motion_lib.gaits import PHASES, cadence, strides
from bfm_training.motion_lib.library import MotionLibrary, Reference, packed
from bfm_training.motion_lib.variety import plain_gaits
from bfm_training.tasks.unsupervised import PIECE_FRAMES

# Beside the given motions, which weigh 1. The controller asks for the stand between prompts.
_STAND_WEIGHT, _GENERATED_WEIGHT = 0.2, 0.8
_STAND_FRAMES = 50
_WALK = "walk"  # a category


def libraries(config: FbConfig, device: torch.device) -> tuple[MotionLibrary, MotionLibrary]:
    """To learn from, and to be measured on: a data set's held-out clips, or else the same."""
    settings = "pieces, of both sides", config.walk_share, config.generated_walks, config.seed
    library = cached_library(lambda: _training(config), settings, [config.motions], device)
    held_out = _pieces(_held_out(config))
    return library, MotionLibrary(packed(held_out), device) if held_out else library


def _pieces(clips: list[tuple[Motion, float]]) -> list[Reference]:
    references = []
    for motion, weight in clips:
        pieces = np.array_split(np.arange(len(motion)), -(-len(motion) // PIECE_FRAMES))
        references += [
            Reference(motion.qpos[p], motion.qvel[p], weight / len(pieces)) for p in pieces
        ]
    return references


def _training(config: FbConfig) -> list[Reference]:
    given = load_motions(config.motions) if config.motions else []
    walks = sum(clip.weight for clip in given if clip.category == _WALK)
    extra = config.walk_share if walks else 0.0
    factors = {_WALK: 1 - extra + extra / (walks or 1)}
    pieces = _pieces([(c.motion, c.weight * factors.get(c.category, 1 - extra)) for c in given])
    if count := config.generated_walks:
        styles = plain_gaits(count, np.random.default_rng(config.seed))
        for stride, rate in zip(strides(styles)[0], cadence(styles.velocity), strict=True):
            walk = Motion(stride, float(PHASES * rate)).resampled(robot.CONTROL_RATE)
            walk = walk.mirrored() if len(pieces) % 2 else walk  # they spin only to the left
            weight = (_GENERATED_WEIGHT if given else 1.0) / count
            pieces.append(Reference(walk.qpos, walk.qvel, weight, loops=True))
    stand = Motion(np.tile(robot.stand_qpos(), (_STAND_FRAMES, 1)), robot.CONTROL_RATE)
    return [*pieces, Reference(stand.qpos, stand.qvel, _STAND_WEIGHT, loops=True)]


def _held_out(config: FbConfig) -> list[tuple[Motion, float]]:
    """Only a built data set has any. A run that favours walks is measured on those."""
    if not config.motions or not (Path(config.motions) / MANIFEST).is_file():
        return []
    clips = [clip for clip in load_dataset(config.motions, "held_out") if not clip.mirrored]
    walks = [clip for clip in clips if clip.category == _WALK and config.walk_share]
    return [(clip.motion, clip.weight) for clip in walks or clips]
