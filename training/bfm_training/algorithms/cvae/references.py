"""Every frame that the network learns to fill in, in flat tensors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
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
from bfm_training.motion_lib.reaches import Script, foot_lifts, reaches

_SHORTEST = 50  # frames
_SOLVED_EVERY = 5  # frames; the legs of a mime are interpolated between those
_TRUNK_SMOOTHING = 6.0  # frames, so that a mime does not bob with each step of its clip
_TRAVEL_LABELS = VOCABULARY.vector(["forward", "backward", "sideways", "turn", "left", "right"])


class Kind(IntEnum):
    CLIP = 0  # a captured motion
    MIME = 1  # its trunk and arms, on planted feet
    REACH = 2
    FOOT_LIFT = 3


@dataclass(frozen=True)
class _Reference:
    kind: Kind
    script: Script
    labels: Array
    weight: float


class References:
    """One row a frame. `last` and `due` are rows too."""

    def __init__(
        self, model: Model, clips: list[Clip], generated: int, seed: int, device: torch.device
    ) -> None:
        rng = np.random.default_rng(seed)
        references = [each for clip in clips if not clip.mirrored for each in _captured(clip)]
        for kind, scripts in (
            (Kind.REACH, reaches(generated, rng)),
            (Kind.FOOT_LIFT, foot_lifts(generated // 16 + 1, rng)),
        ):
            references += [
                _Reference(kind, each, np.zeros((len(each.due), len(VOCABULARY))), 1.0)
                for each in scripts
            ]
        lengths = np.array([len(each.labels) for each in references])
        firsts = np.cumsum(lengths) - lengths

        def column(
            rows_of: Callable[[_Reference], Array], dtype: type = np.float32
        ) -> torch.Tensor:
            rows = np.concatenate([rows_of(each).astype(dtype) for each in references])
            return torch.from_numpy(rows).to(device)

        def motion(reference: _Reference) -> Motion:
            return Motion(reference.script.qpos, robot.CONTROL_RATE)

        def repeated(values: Array) -> torch.Tensor:
            return torch.from_numpy(np.repeat(values, lengths)).to(device)

        self.qpos = column(lambda each: each.script.qpos)
        self.qvel = column(lambda each: motion(each).qvel, np.float16)
        self.z = column(lambda each: model.track(motion(each)))
        self.keyframes = column(lambda each: keyframes_of(each.script.qpos))
        self.places = column(lambda each: places_of(each.script.qpos))
        self.targets = column(lambda each: each.script.targets)
        self.shown = column(lambda each: each.script.shown[..., 1:], bool)
        self.labels = column(lambda each: each.labels, bool)
        self.due = column(lambda each: each.script.due, np.int64) + repeated(firsts)
        self.last = repeated(firsts + lengths - 1)
        self.kind = repeated(np.array([each.kind for each in references]))
        self.weight = repeated(np.array([each.weight for each in references]) / lengths)

    def __len__(self) -> int:
        return len(self.kind)


def _captured(clip: Clip) -> Iterator[_Reference]:
    qpos, labels = clip.motion.qpos, captions(clip)
    edges = np.flatnonzero(np.diff(np.r_[False, is_upright(qpos), False]))
    for start, end in edges.reshape(-1, 2):
        if end - start >= _SHORTEST:
            part, weight = slice(start, end), clip.weight * (end - start) / len(qpos)
            targets, count = body_points(qpos[part]), end - start
            unscripted = np.zeros((count, len(BODIES), 3), bool), np.arange(count)
            yield _Reference(
                Kind.CLIP, Script(qpos[part], targets, *unscripted), labels[part], weight
            )
            mime = Script(_mimed(qpos[part]), targets, *unscripted)
            yield _Reference(Kind.MIME, mime, labels[part] * (1 - _TRAVEL_LABELS), weight)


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
