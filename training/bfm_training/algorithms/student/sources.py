"""Gathers the training library from captured motions, walker rollouts and generated references."""

from pathlib import Path

import numpy as np

from bfm_core import Motion, robot
from bfm_core.arrays import Array
from bfm_core.robot.colliders import grounded, sole_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.dataset.loading import load_motions
from bfm_training.motion_lib.augmentation import is_on_floor, varied
from bfm_training.motion_lib.floor import fall, resting_poses
from bfm_training.motion_lib.gaits import strides
from bfm_training.motion_lib.library import RAISED_FOOT, Kind, Library, Reference
from bfm_training.motion_lib.rising import ways_up
from bfm_training.motion_lib.variety import (
    one_leg_stands,
    plain_gaits,
    random_gaits,
    random_seats,
    random_sprawls,
    random_stances,
)
from bfm_training.motion_lib.walker import walker_rollouts
from bfm_training.teachers import open_teacher

# Beside the captured motions, which weigh 0.5 without their mirror images.
_VARIATIONS_WEIGHT, _FLOOR_WEIGHT, _WALKER_WEIGHT = 0.7, 0.4, 0.03
_STAND_WEIGHT = 0.45  # of the other poses' together
_BALANCE_WEIGHT = 12.0  # of another pose's


def build_library(config: StudentConfig) -> Library:
    """The same library for the same configuration, so that a resumed run sees what it saw."""
    rng = np.random.default_rng(config.seed)
    references = _captured(Path(config.motions)) if config.motions else []
    poses = [*random_stances(config.poses, rng), *_still_frames(references, config.poses, rng)]
    poses += list(random_seats(config.poses // 12, rng))
    balances = one_leg_stands(config.poses // 6, rng)
    if clips := [clip for clip in references if clip.kind == Kind.MOTION]:
        references += _sharing(_variations(clips, config.variations, rng), _VARIATIONS_WEIGHT)
        references += _sharing(
            _floor_work(clips, np.array(poses + balances), config, rng), _FLOOR_WEIGHT
        )
    if config.walker:
        rollouts = walker_rollouts(Path(config.walker), config.walker_rollouts, rng)
        references += _sharing(rollouts, _WALKER_WEIGHT)
    references += _gaits(config.gaits, rng)
    references += [Reference.of_pose(pose) for pose in poses]
    references += [Reference.of_pose(pose, _BALANCE_WEIGHT) for pose in balances]
    return Library(references, stand_weight=_STAND_WEIGHT * len(poses))


def _captured(folder: Path) -> list[Reference]:
    references = []
    for clip in load_motions(folder):
        if clip.mirrored:  # the policy is symmetric, so a mirror image teaches it nothing new
            continue
        references.append(Reference.of_motion(clip.motion, clip.weight))
        if clip.category == "get_up":
            for motion in (clip.motion, clip.motion.mirrored()):
                references.append(Reference.of_motion(motion, 1.0, Kind.GET_UP))
    return references


def _gaits(count: int, rng: np.random.Generator) -> list[Reference]:
    kinds = random_gaits(count - count // 3, rng), plain_gaits(count // 3, rng)
    pairs = [pair for styles in kinds for pair in zip(*strides(styles), strict=True)]
    return [Reference(Kind.GAIT, qpos, qvel) for qpos, qvel in pairs]


def _variations(clips: list[Reference], count: int, rng: np.random.Generator) -> list[Motion]:
    """Mostly of the vigorous clips and of those on the floor."""
    vigour = np.array([np.abs(clip.qvel[:, :18]).mean() for clip in clips])
    on_floor = np.array([is_on_floor(clip.qpos).any() for clip in clips])
    chance = np.array([clip.weight for clip in clips]) * np.where(on_floor, 2.0, vigour**1.5)
    chosen = rng.choice(len(clips), count, p=chance / chance.sum())
    return [varied(Motion(clips[index].qpos, robot.CONTROL_RATE), rng) for index in chosen]


def _floor_work(
    clips: list[Reference], stances: Array, config: StudentConfig, rng: np.random.Generator
) -> list[Motion]:
    """Falls and, given a teacher, ways up from the floor with variations of them."""
    tries = config.floor_tries
    frames = np.concatenate([clip.qpos[::15] for clip in clips])
    low = [frames[frames[:, 2] < 0.55], random_sprawls(tries, rng), resting_poses(12 * tries, rng)]
    poses = np.concatenate([*low, stances[::4]])
    poses = np.concatenate([poses, robot.mirror_qpos(poses)])
    motions = [fall(rng.choice(stances), rng.choice(poses), rng) for _ in range(tries // 5 + 1)]
    if config.teacher:
        paths = ways_up(open_teacher(Path(config.teacher)), poses, tries, rng)
        motions += [*paths, *(varied(path, rng) for path in paths)]
    return motions


def _sharing(motions: list[Motion], weight: float) -> list[Reference]:
    return [Reference.of_motion(motion, weight / len(motions)) for motion in motions]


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
    poses = grounded(np.array(frames)[chosen])
    on_left_foot = sole_heights(forward_kinematics(poses))[:, 1:] > RAISED_FOOT
    return list(np.where(on_left_foot, robot.mirror_qpos(poses), poses))
