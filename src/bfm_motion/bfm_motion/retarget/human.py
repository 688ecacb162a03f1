"""A person's movement in terms that no skeleton's conventions reach.

Rigs disagree on zero poses and bone axes, so every frame here is calibrated on the clip itself:
from where the joints are, how knees and elbows bend, and how the feet lie while they stand.
"""

from dataclasses import dataclass, fields

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_motion import signals
from bfm_motion.retarget.rig import HumanRig
from bfm_motion.signals import unit

_UP = np.array([0.0, 0.0, 1.0])
# A knee or an elbow shows its hinge only between these bends (sines). Less may be a joint that is
# locked backwards, or a limb that is bowed.
_SLIGHT_BEND, _CLEAR_BEND = 0.2, 0.45
_MOST_OVERSTRETCH = 0.15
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


def describe(rig: HumanRig, lean: float) -> Human:
    """The movement of a rig whose trunk must pitch forward by `lean` (rad) to be upright."""
    hips, knees, ankles, shoulders, elbows, wrists = (
        rig.points(part) for part in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
    )
    righting = rotations.to_matrix(rotations.from_rotvec(np.array([0.0, lean, 0.0])))
    pelvis, torso = (frames @ righting for frames in _trunk(rig, knees, hips, shoulders))
    thighs = _thighs(rig, hips, knees, ankles, pelvis)
    upper_arms, forearms = _arms(rig, unit(shoulders - elbows), unit(wrists - elbows), torso)
    return Human(
        hips=hips,
        knees=knees,
        ankles=ankles,
        shoulders=shoulders,
        wrists=wrists,
        forearms=forearms,
        pelvis=pelvis[:, 0],
        torso=torso[:, 0],
        thighs=thighs,
        feet=_feet(rig, ankles, _frames(knees - ankles, thighs[..., 1])),
        upper_arms=upper_arms,
    )


def _trunk(rig: HumanRig, knees: Array, hips: Array, shoulders: Array) -> tuple[Array, Array]:
    """The pelvis and the torso, each (T, 1, 3, 3). In a straight body both have one pitch."""
    root, chest = rig.bone_between("hip"), rig.bone_between("shoulder")
    spine = unit((shoulders - hips).mean(axis=1, keepdims=True))
    thighs = unit(hips - knees).mean(axis=1, keepdims=True)
    straight = 1e-3 + signals.ramp(np.sum(spine * thighs, axis=-1), 0.7, 0.97)
    pelvis_up = _fixed_in(root, spine, straight)
    pelvis = _frames(pelvis_up, _fixed_in(root, hips[:, :1] - hips[:, 1:]))
    # One rigid torso stands in for the whole spine, so it follows the chord more than the chest.
    torso_up = 2 * spine + _fixed_in(chest, spine, straight)
    return pelvis, _frames(torso_up, _fixed_in(chest, shoulders[:, :1] - shoulders[:, 1:]))


def _thighs(rig: HumanRig, hips: Array, knees: Array, ankles: Array, pelvis: Array) -> Array:
    """With y along the knee's hinge. A knee that shows none faces where its foot points."""
    bones, up, shanks = rig.bones_to("knee"), unit(hips - knees), unit(knees - ankles)
    left = _swung(pelvis, up)
    if rig.has_toes:
        left = 0.05 * left + np.cross(shanks, unit(rig.points("toe") - ankles))
    left = _fixed_in(bones, left)
    bends = np.cross(up, shanks)
    shown = signals.ramp(_dot(bends, left), _SLIGHT_BEND, _CLEAR_BEND)
    return _hinged(bones, up, bends * shown, left)


def _arms(rig: HumanRig, up: Array, forearms: Array, torso: Array) -> tuple[Array, Array]:
    """Upper arms with y along the elbow's hinge, and forearms that turn about it alone."""
    bends = np.cross(-forearms, up)
    bones, left = rig.bones_to("elbow"), _swung(torso, up)
    # An arm may be twisted any way, but a bend that is not forwards must be clearer to count.
    size = np.maximum(_dot(bends, left), np.sqrt(_dot(bends, bends)) - _MOST_OVERSTRETCH)
    shown = signals.ramp(size, _SLIGHT_BEND, _CLEAR_BEND)
    upper_arms = _hinged(bones, up, bends * shown, left)
    forward = upper_arms[..., 0]
    hinged = np.maximum(_dot(forearms, forward), 0) * forward + _dot(forearms, up) * up
    return upper_arms, unit(hinged + shown * (forearms - hinged))


def _hinged(bones: Array | None, up: Array, bends: Array, usual_left: Array) -> Array:
    """Frames whose y follows the bends, and between them the hinge that they show in the bone."""
    hinge = _fixed_in(bones, bends + (0.1 if bones is None else 0.005) * usual_left)
    return _frames(up, bends + 0.4 * hinge)


def _swung(trunk: Array, up: Array) -> Array:
    """The left of a limb that has swung, without twisting, from hanging to `up`."""
    left, halfway = trunk[..., 1], unit(trunk[..., 2] + up)
    return left - 2 * _dot(left, halfway) * halfway


def _feet(rig: HumanRig, ankles: Array, shanks: Array) -> Array:
    """A sole is flat when it is low and still under an upright shank."""
    toes = rig.points("toe") - ankles if rig.has_toes else shanks[..., 0]
    bones = rig.bones_to("toe") if rig.has_toes else rig.bones_from("ankle")
    if bones is None:
        up = np.cross(toes, shanks[..., 1])
        bones = _frames(up, np.cross(up, toes))
    steps = np.linalg.norm(np.diff(ankles, axis=0, append=ankles[-1:] + 1), axis=-1)
    still = signals.ramp(signals.blurred(steps, 0.02 * rig.fps) * rig.fps, 0.8, 0.1)
    heights = ankles[..., 2] - signals.floor_under(ankles[..., 2].min(axis=1), rig.fps)[:, None]
    flat = still * signals.ramp(heights, 0.04, 0.01) * signals.ramp(shanks[..., 2, 2], 0.8, 0.95)
    up = _fixed_in(bones, flat[..., None] * _UP + 1e-3 * shanks[..., 2])
    return _frames(up, np.cross(up, _fixed_in(bones, toes)))


def _fixed_in(bones: Array | None, vectors: Array, weights: float | Array = 1.0) -> Array:
    """World directions (T, N, 3) that turn with each bone and best match `vectors`.

    A clip of positions has no bones' rotations, so each of its frames speaks for itself.
    """
    if bones is None:
        return unit(vectors)
    local = np.einsum("tnij,tni->nj", bones, vectors * np.asarray(weights)[..., None])
    return np.einsum("tnij,nj->tni", bones, unit(local))


def _frames(up: Array, left: Array) -> Array:
    up = unit(up)
    forward = unit(np.cross(left, up))
    return np.stack([forward, np.cross(up, forward), up], axis=-1)


def _dot(first: Array, second: Array) -> Array:
    return np.sum(first * second, axis=-1, keepdims=True)
