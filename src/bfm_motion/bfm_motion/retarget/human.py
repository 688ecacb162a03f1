"""A person's movement in terms that no skeleton's conventions reach.

Rigs disagree on zero poses and bone axes, so every frame here is calibrated on the clip itself:
from where the joints are, how knees and elbows bend, and how the feet lie while they stand.
"""

from dataclasses import dataclass, fields

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_motion import signals
from bfm_motion.retarget.bvh import Bvh
from bfm_motion.retarget.skeletons import SIDES

# By up axis. Rigs face +z when y is up and -y when z is; the robot faces +x.
_TO_ROBOT_AXES = {
    "y": np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]]),
    "z": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
}
_UP = np.array([0.0, 0.0, 1.0])
_RESTING_HEIGHT = 0.08  # leg lengths: the lowest joint of someone on the floor
_GLITCH_SECONDS = 0.04
_SMOOTHING_SECONDS = 0.015


@dataclass(frozen=True)
class Human:
    """Points in leg lengths with z up, and rotation matrices with x forward and z up the limb.

    Paired parts are (T, 2, ...), left then right. `forearms` are unit directions.
    """

    hips: Array
    knees: Array
    ankles: Array
    shoulders: Array
    wrists: Array
    forearms: Array
    pelvis: Array
    torso: Array
    thighs: Array
    feet: Array
    upper_arms: Array

    def resampled(self, fps: float, new_fps: float) -> "Human":
        """Free of glitches and jitter, at another frame rate."""
        last = len(self.hips) - 1
        position = np.arange(int(last * new_fps / fps + 1e-6) + 1) * fps / new_fps
        before = np.minimum(position.astype(int), last)
        after = np.minimum(before + 1, last)
        window = 2 * int(_GLITCH_SECONDS * fps / 2) + 1
        parts = {}
        for field in fields(self):
            values = signals.despiked(getattr(self, field.name), window)
            values = signals.smoothed(values, _SMOOTHING_SECONDS * fps)
            fraction = (position - before).reshape(-1, *[1] * (values.ndim - 1))
            parts[field.name] = values[before] + fraction * (values[after] - values[before])
        return Human(**parts)


class Rig:
    """A BVH's joints by role, scaled to a leg length of 1."""

    def __init__(self, bvh: Bvh, roles: dict[str, int]) -> None:
        self.fps = bvh.fps
        self._roles = dict(roles)
        for centre, part in (("pelvis", "hip"), ("chest", "shoulder")):
            chains = [bvh.ancestry(roles[f"{side}_{part}"]) for side in SIDES]
            self._roles[centre] = max(set(chains[0]) & set(chains[1]), default=chains[0][0])
        self._poses = bvh.poses(list(roles.values()))
        self._built_along_z = np.abs(bvh.joints[roles["left_knee"]].offset).argmax() == 2
        self._basis = np.eye(3)
        self._scale = 1.0
        self.first_frame = 0
        bones = np.diff([self.points(part) for part in ("hip", "knee", "ankle")], axis=0)
        lengths = np.median(np.linalg.norm(bones, axis=-1), axis=(1, 2))
        if not (np.isfinite(lengths.sum()) and lengths.min() > 0.1 * lengths.sum()):
            raise InputError("its thigh or shank has no length. Check the --skeleton mapping.")
        self._scale = 1 / lengths.sum()
        self.first_frame = self._calibration_frames()

    def points(self, part: str) -> Array:
        """World positions (T, 2, 3) of a left and a right joint."""
        pair = [self._poses[self._roles[f"{side}_{part}"]][0] for side in SIDES]
        return np.stack(pair, axis=1)[self.first_frame :] @ self._basis.T * self._scale

    def rotations(self, *roles: str) -> Array:
        """World rotations (T, len(roles), 3, 3), in the rig's own bone axes."""
        matrices = [self._poses[self._roles[role]][1] for role in roles]
        return self._basis @ np.stack(matrices, axis=1)[self.first_frame :]

    def detect_up_axis(self) -> str:
        """BVH is y up, unless the body rests on z = 0 and rises along z more than along y."""
        parts = ("ankle", "knee", "hip", "shoulder")
        body = np.concatenate([self.points(part) for part in parts], axis=1)
        lowest = body.min(axis=1)
        rise = np.median(body[:, -2:].mean(axis=1) - lowest, axis=0)
        off_floor = np.percentile(np.abs(lowest - _RESTING_HEIGHT), 75, axis=0)
        # Someone lying along z with their feet near zero also passes, but rests on y = 0 as well.
        lies_on_y = off_floor[1] < 0.12 and not self._built_along_z
        return "z" if rise[2] > 2 * rise[1] and off_floor[2] < 0.25 and not lies_on_y else "y"

    def set_up_axis(self, axis: str) -> None:
        """Turn the world so that z is up."""
        self._basis = _TO_ROBOT_AXES[axis]

    def _calibration_frames(self) -> int:
        """How many opening frames jump to the next, as an added T-pose does."""
        limbs = np.concatenate([self.points("wrist")[:12], self.points("ankle")[:12]], axis=1)
        jumps = np.linalg.norm(np.diff(limbs, axis=0), axis=-1).max(axis=1, initial=0)
        if len(jumps) < 4:
            return 0
        sudden = np.flatnonzero(jumps[:3] > max(0.15, 4 * np.median(jumps)))
        return int(sudden[-1]) + 1 if len(sudden) else 0


def describe(rig: Rig, lean: float) -> Human:
    """The movement of a rig whose trunk must pitch forward by `lean` (rad) to be upright."""
    hips, knees, ankles, shoulders, elbows, wrists = (
        rig.points(part) for part in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
    )
    righting = rotations.to_matrix(rotations.from_rotvec(np.array([0.0, lean, 0.0])))
    pelvis, torso = (frames @ righting for frames in _trunk(rig, knees, hips, shoulders))
    return Human(
        hips=hips,
        knees=knees,
        ankles=ankles,
        shoulders=shoulders,
        wrists=wrists,
        forearms=_unit(wrists - elbows),
        pelvis=pelvis[:, 0],
        torso=torso[:, 0],
        thighs=_limbs(rig, "hip", hips - knees, ankles - knees, pelvis),
        feet=_feet(rig, ankles, _unit(knees - ankles)),
        upper_arms=_limbs(rig, "shoulder", shoulders - elbows, elbows - wrists, torso),
    )


def _trunk(rig: Rig, knees: Array, hips: Array, shoulders: Array) -> tuple[Array, Array]:
    """The pelvis and the torso, each (T, 1, 3, 3). In a straight body both have one pitch."""
    root, chest = rig.rotations("pelvis"), rig.rotations("chest")
    spine = _unit((shoulders - hips).mean(axis=1, keepdims=True))
    thighs = _unit(hips - knees).mean(axis=1, keepdims=True)
    straight = 1e-3 + signals.ramp(np.sum(spine * thighs, axis=-1), 0.7, 0.97)
    pelvis_up = _fixed_in(root, spine, straight)
    pelvis = _frames(pelvis_up, _fixed_in(root, hips[:, :1] - hips[:, 1:]))
    # One rigid torso stands in for the whole spine, so it follows the chord more than the chest.
    torso_up = 2 * spine + _fixed_in(chest, spine, straight)
    return pelvis, _frames(torso_up, _fixed_in(chest, shoulders[:, :1] - shoulders[:, 1:]))


def _limbs(rig: Rig, joint: str, upwards: Array, backwards: Array, trunk: Array) -> Array:
    """Thighs or upper arms, with y along the hinge. `backwards` leans back as the hinge bends."""
    upwards = _unit(upwards)
    bend = np.cross(_unit(backwards), upwards)
    # A limb that never bends shows no hinge: take it to bend in the body's forward direction.
    usual = bend + 0.02 * np.cross(upwards, trunk[..., 0])
    hinge = _fixed_in(rig.rotations(*(f"{side}_{joint}" for side in SIDES)), usual)
    return _frames(upwards, bend + 0.4 * hinge)


def _feet(rig: Rig, ankles: Array, shanks: Array) -> Array:
    """A sole is flat when it is low and still under an upright shank."""
    bones = rig.rotations(*(f"{side}_ankle" for side in SIDES))
    steps = np.linalg.norm(np.diff(ankles, axis=0, append=ankles[-1:] + 1), axis=-1)
    still = signals.ramp(signals.blurred(steps, 0.02 * rig.fps) * rig.fps, 0.8, 0.1)
    heights = ankles[..., 2] - signals.floor_under(ankles[..., 2].min(axis=1), rig.fps)[:, None]
    flat = still * signals.ramp(heights, 0.04, 0.01) * signals.ramp(shanks[..., 2], 0.8, 0.95)
    up = _fixed_in(bones, flat[..., None] * _UP + 1e-3 * shanks)
    return _frames(up, np.cross(up, _fixed_in(bones, rig.points("toe") - ankles)))


def _fixed_in(bones: Array, vectors: Array, weights: float | Array = 1.0) -> Array:
    """World directions (T, N, 3) that turn with each bone and best match `vectors`."""
    local = np.einsum("tnij,tni->nj", bones, vectors * np.asarray(weights)[..., None])
    return np.einsum("tnij,nj->tni", bones, _unit(local))


def _frames(up: Array, left: Array) -> Array:
    up = _unit(up)
    forward = _unit(np.cross(left, up))
    return np.stack([forward, np.cross(up, forward), up], axis=-1)


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
