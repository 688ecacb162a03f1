"""Gathers the training library from captured motions, walker rollouts and generated references."""

from pathlib import Path

import numpy as np

from bfm_core import InputError, Motion, robot
from bfm_core.arrays import Array
from bfm_core.robot.colliders import grounded
from bfm_training.config import TrainConfig
from bfm_training.dataset import load_dataset
from bfm_training.references.augmentation import is_on_floor, varied
from bfm_training.references.floor import fall, resting_poses, routine
from bfm_training.references.gaits import strides
from bfm_training.references.library import Kind, Library, Reference
from bfm_training.references.variety import (
    one_leg_stands,
    random_gaits,
    random_seats,
    random_sprawls,
    random_stances,
)
from bfm_training.references.walker import walker_rollouts

_AUGMENTED_RATIO = 1.5  # of their weight to the captured motions'
_WALKER_SHARE = 0.03  # of the motions' weight
_STAND_SHARE = 0.3  # of the poses' weight


def build_library(config: TrainConfig) -> Library:
    """The same library for the same configuration, so that a resumed run sees what it saw."""
    rng = np.random.default_rng(config.seed)
    references = _captured(Path(config.motions)) if config.motions else []
    poses = [*random_stances(config.poses, rng), *_still_frames(references, config.poses, rng)]
    poses += [*random_seats(config.poses // 12, rng), *one_leg_stands(config.poses // 6, rng)]
    if references:
        references += _augmented(references, np.array(poses), config.variations, rng)
    if config.walker:
        rollouts = walker_rollouts(Path(config.walker), config.walker_rollouts, rng)
        total = sum(clip.weight for clip in references if clip.kind == Kind.MOTION) or 1.0
        weight = _WALKER_SHARE * total / config.walker_rollouts
        references += [Reference.of_motion(motion, weight) for motion in rollouts]
    gaits = zip(*strides(random_gaits(config.gaits, rng)), strict=True)
    references += [Reference(Kind.GAIT, qpos, qvel) for qpos, qvel in gaits]
    references += [Reference.of_pose(pose) for pose in poses]
    return Library(references, stand_weight=len(poses) * _STAND_SHARE / (1 - _STAND_SHARE))


def _captured(folder: Path) -> list[Reference]:
    references = []
    for clip in load_dataset(folder, "train"):
        if clip.mirrored:  # the policy is symmetric, so a mirror image teaches it nothing new
            continue
        references.append(Reference.of_motion(clip.motion, clip.weight))
        if clip.category == "get_up":
            for motion in (clip.motion, clip.motion.mirrored()):
                references.append(Reference.of_motion(motion, 1.0, Kind.GET_UP))
    if not references:
        raise InputError(f"{folder} has no training clips: build it with `bfm dataset`")
    return references


def _augmented(
    captured: list[Reference], stances: Array, count: int, rng: np.random.Generator
) -> list[Reference]:
    """Variations of the motions, routines on the floor, and falls."""
    clips = [clip for clip in captured if clip.kind == Kind.MOTION]
    vigour = np.array([np.abs(clip.qvel[:, :18]).mean() for clip in clips])
    on_floor = np.array([is_on_floor(clip.qpos).any() for clip in clips])
    chance = np.array([clip.weight for clip in clips]) * np.where(on_floor, 3.0, vigour)
    chosen = rng.choice(len(clips), count, p=chance / chance.sum())
    motions = [varied(Motion(clips[index].qpos, robot.CONTROL_RATE), rng) for index in chosen]

    frames = np.concatenate([clip.qpos[::15] for clip in clips])
    low = [
        frames[frames[:, 2] < 0.5],
        random_sprawls(count // 3, rng),
        resting_poses(2 * count, rng),
    ]
    poses = np.concatenate([*low, stances[::4]])
    poses = np.concatenate([poses, robot.mirror_qpos(poses)])
    motions += [routine(poses, rng) for _ in range(count // 8)]
    motions += [fall(rng.choice(stances), rng.choice(poses), rng) for _ in range(count // 15)]
    weight = _AUGMENTED_RATIO * sum(clip.weight for clip in clips) / len(motions)
    return [Reference.of_motion(motion, weight) for motion in motions]


def _still_frames(references: list[Reference], count: int, rng: np.random.Generator) -> list[Array]:
    """Frames of the motions that are slow enough to be held as goals."""
    frames, weights = [], []
    for clip in references:
        slow = np.linalg.norm(clip.qvel[:, :3], axis=1) < 0.2
        slow &= np.abs(clip.qvel[:, 6:][:, robot.LEGS]).mean(axis=1) < 0.4
        frames += list(clip.qpos[slow])
        weights += [clip.weight / len(clip.qpos)] * int(slow.sum())
    if not frames:
        return []
    chosen = rng.choice(len(frames), count, p=np.array(weights) / sum(weights))
    return list(grounded(np.array(frames)[chosen]))
