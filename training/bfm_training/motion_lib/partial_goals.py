"""The references that the inpainting network learns to fill in."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bfm_core import Model, Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.generative.inpainting.contract import keyframes_of, places_of
from bfm_core.generative.inpainting.points import BODIES, body_points
from bfm_core.model.features import to_heading_frame
from bfm_core.motion.posture import is_upright
from bfm_training.dataset.clips import Clip
from bfm_training.generative.captions import captions
from bfm_training.generative.vocabulary import VOCABULARY
from bfm_training.motion_lib import upper_body
from bfm_training.motion_lib.library import Reference
from bfm_training.motion_lib.reaches import Script, foot_lifts, reaches

_SHORTEST = 50  # frames
_SOLVED_EVERY = 5  # frames; the legs of a mime are interpolated between those
_TRUNK_SMOOTHING = 6.0  # frames, so that a mime does not bob with each step of its clip
_TRAVEL_LABELS = VOCABULARY.vector(["forward", "backward", "sideways", "turn", "left", "right"])


class GoalSource(IntEnum):
    CLIP = 0  # a captured motion
    MIME = 1  # its trunk and arms, on planted feet
    REACH = 2
    FOOT_LIFT = 3


def goal_references(model: Model, clips: list[Clip], generated: int, seed: int) -> list[Reference]:
    """Their column `due` counts from each one's first frame."""
    rng, unlabelled = np.random.default_rng(seed), np.zeros(len(VOCABULARY))
    scripts = [each for clip in clips if not clip.mirrored for each in _captured(clip)]
    scripts += [(GoalSource.REACH, each, unlabelled, 1.0) for each in reaches(generated, rng)]
    lifts = foot_lifts(generated // 16 + 1, rng)
    scripts += [(GoalSource.FOOT_LIFT, each, unlabelled, 1.0) for each in lifts]
    references = []
    for source, script, labels, weight in scripts:
        motion = Motion(script.qpos, robot.CONTROL_RATE)
        columns = {
            "z": model.track(motion),
            "keyframes": keyframes_of(script.qpos),
            "places": places_of(script.qpos),
            "targets": script.targets,
            "shown": script.shown[..., 1:],
            "labels": np.broadcast_to(labels > 0, (len(motion), len(VOCABULARY))),
            "due": script.due,
        }
        references.append(Reference(script.qpos, motion.qvel, weight, source, columns=columns))
    return references


def _captured(clip: Clip) -> Iterator[tuple[GoalSource, Script, Array, float]]:
    qpos, labels = clip.motion.qpos, captions(clip)
    edges = np.flatnonzero(np.diff(np.r_[False, is_upright(qpos), False]))
    for start, end in edges.reshape(-1, 2):
        if end - start >= _SHORTEST:
            part, weight = slice(start, end), clip.weight * (end - start) / len(qpos)
            targets, count = body_points(qpos[part]), end - start
            unscripted = np.zeros((count, len(BODIES), 3), bool), np.arange(count)
            yield GoalSource.CLIP, Script(qpos[part], targets, *unscripted), labels[part], weight
            mime = Script(_mimed(qpos[part]), targets, *unscripted)
            yield GoalSource.MIME, mime, labels[part] * (1 - _TRAVEL_LABELS), weight


def _mimed(qpos: Array) -> Array:
    up = to_heading_frame(qpos[:, 3:7], rotations.rotate(qpos[:, 3:7], np.array([0, 0, 1.0])))
    pitch, roll = np.arctan2(up[:, 0], up[:, 2]), -np.arcsin(up[:, 1])
    height, lean = gaussian_filter1d([qpos[:, 2], pitch], _TRUNK_SMOOTHING, mode="nearest")
    height = np.clip(height, upper_body.LOWEST_PELVIS, robot.stand_qpos()[2])
    lean = np.clip(lean, *upper_body.PITCHES)
    joints = qpos[:, 7:].copy()
    joints[:, robot.WAIST] += np.stack([0 * roll, roll, pitch - lean], axis=1)
    mime = upper_body.posed(height, lean, np.clip(joints, robot.LOWER, robot.UPPER))

    frames = np.arange(len(qpos))
    solved = upper_body.planted(mime[::_SOLVED_EVERY])
    for column in (0, 1, 2, *range(7, 7 + robot.LEGS.stop)):
        coarse = np.interp(frames, frames[::_SOLVED_EVERY], solved[:, column])
        mime[:, column] = gaussian_filter1d(coarse, _SOLVED_EVERY, mode="nearest")
    return mime
