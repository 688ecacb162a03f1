"""Where the feet are, when they bear weight, and where they would be if they never slid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import COLLIDERS, SOLES
from bfm_core.robot.kinematics import FEET, BodyPoses
from bfm_motion import signals

_SOLE = COLLIDERS[SOLES[0, 0]]
# The underside of the heel and of the toe, in the foot's frame.
SOLE_POINTS = np.array([[end[0], 0.0, end[2] - _SOLE.radius] for end in (_SOLE.start, _SOLE.end)])

_CONTACT_HEIGHT = 0.035  # m
_CONTACT_SPEED = 0.25  # m/s, plus a share of the body's speed
_SUPPORT_SPEED = 1.2  # m/s: the most that the only foot on the floor is taken to slide
_LARGEST_CORRECTION = 0.12  # m
_SWING_CLEARANCE = 0.035  # m
_LIFT_SECONDS = 0.14


@dataclass(frozen=True)
class Feet:
    """Ankle positions (T, 2, 3) and foot rotations (T, 2, 3, 3), left then right."""

    ankles: Array
    frames: Array
    fps: float

    @staticmethod
    def of(poses: BodyPoses, fps: float) -> "Feet":
        """The feet of a clip's poses."""
        return Feet(poses.positions[:, FEET], poses.rotations[:, FEET], fps)

    def moved(self, offsets: Array) -> "Feet":
        """The same feet, shifted by offsets that broadcast to (T, 2, 3)."""
        return Feet(self.ankles + offsets, self.frames, self.fps)

    def heights(self) -> Array:
        """Height (T, 2) of the lower of heel and toe, in metres."""
        return self.ankles[..., 2] + (self.frames[..., 2, :] @ SOLE_POINTS.T).min(axis=-1)

    def slips(self) -> Array:
        """How far (T, 2, 2) the sole's bearing point has moved over the floor since the last frame.

        That point is the heel or the toe of a tilted foot, so rolling over either is no slip.
        """
        rise = (self.frames[1:, :, 2, 0] + self.frames[:-1, :, 2, 0]) / 2
        heel, toe = SOLE_POINTS
        pivots = np.tile(heel, (*rise.shape, 1))
        pivots[..., 0] = np.interp(rise, [-0.05, 0.0, 0.05], [toe[0], 0.0, heel[0]])
        turns = np.einsum("tfij,tfj->tfi", np.diff(self.frames, axis=0), pivots)
        steps = (np.diff(self.ankles, axis=0) + turns)[..., :2]
        return np.concatenate([steps[:1] if len(steps) else np.zeros((1, 2, 2)), steps])

    def speeds(self) -> Array:
        """The slip as a speed (T, 2), in m/s."""
        return np.linalg.norm(self.slips(), axis=-1) * self.fps


def find_contacts(feet: Feet, body_speed: Array, on_feet: Array) -> Array:
    """Which feet (T, 2) are meant to be planted. `on_feet` (T,) is false when lying or kneeling."""
    speeds = signals.blurred(feet.speeds(), 0.02 * feet.fps)
    low = feet.heights() < _CONTACT_HEIGHT
    slow = speeds < _CONTACT_SPEED + 0.15 * body_speed[:, None]
    on_floor = np.where(feet.heights() < _CONTACT_HEIGHT / 2, speeds, np.inf)
    supports = (on_floor <= on_floor[:, ::-1]) & (on_floor < _SUPPORT_SPEED) & on_feet[:, None]
    contacts = (low & slow) | supports
    # No step is as short as this, and no stance is.
    gap = int(0.1 * feet.fps) | 1
    contacts = ndimage.grey_closing(contacts, size=(gap, 1), mode="nearest")
    return ndimage.grey_opening(contacts, size=(max(gap - 2, 1), 1), mode="nearest")


def flattened(feet: Feet, contacts: Array) -> Feet:
    """Planted feet that are nearly flat laid flat. A clear heel strike or push-off is kept."""
    widened = ndimage.maximum_filter1d(contacts, int(0.08 * feet.fps) | 1, axis=0)
    planted = signals.blurred(widened, 0.025 * feet.fps)
    rpy = rotations.to_rpy(rotations.from_matrix(feet.frames))
    sole_down = signals.ramp(feet.frames[..., 2, 2], 0.3, 0.6)
    rpy[..., 0] *= 1 - planted * sole_down
    pitch = rpy[..., 1]
    pitch -= planted * sole_down * np.clip(pitch, -0.2, 0.2)
    return Feet(feet.ankles, rotations.to_matrix(rotations.from_rpy(rpy)), feet.fps)


def body_shift(feet: Feet, bearing: Array) -> Array:
    """The move (T, 3) of the whole body that undoes what the bearing feet have in common."""
    count = bearing.sum(axis=1)
    slip = (feet.slips() * bearing[..., None]).sum(axis=1) / np.maximum(count, 1)[:, None]
    travel = -np.cumsum(signals.blurred(slip, 0.08 * feet.fps), axis=0)
    height = (feet.heights() * bearing).sum(axis=1)
    blur = 0.25 * feet.fps
    drop = signals.blurred(height, blur) / (signals.blurred(count, blur) + 0.02)
    return np.column_stack([travel - travel[0], -drop])


def pinned(feet: Feet, contacts: Array, on_feet: Array) -> Feet:
    """Planted feet held still on the floor, and swinging feet lifted clear of it."""
    slips, heights = feet.slips(), feet.heights()
    frames = np.arange(len(contacts))
    offsets = np.zeros_like(feet.ankles)
    for side, planted in enumerate(contacts.T):
        if not planted.any():
            continue
        for stance in signals.runs(planted):
            drift = np.cumsum(slips[stance, side], axis=0)
            correction = drift.mean(axis=0) - drift
            offsets[stance, side, :2] = np.clip(
                correction, -_LARGEST_CORRECTION, _LARGEST_CORRECTION
            )
        offsets[:, side, 2] = -heights[:, side]
        for axis in range(3):
            known = offsets[planted, side, axis]
            offsets[:, side, axis] = np.interp(frames, frames[planted], known)
    feet = feet.moved(offsets)
    upright = signals.blurred(on_feet, 0.1 * feet.fps)[:, None]
    lift = np.maximum(_clearance(feet, contacts) * upright - feet.heights(), 0) * ~contacts
    lift = np.maximum(lift, signals.blurred(lift, 0.015 * feet.fps)) * ~contacts
    return feet.moved(lift[..., None] * np.array([0.0, 0.0, 1.0]))


def _clearance(feet: Feet, contacts: Array) -> Array:
    """The least height (T, 2) of a swinging foot. People skim the floor; a robot would trip."""
    frames = np.arange(len(contacts))[:, None]
    last = np.maximum.accumulate(np.where(contacts, frames, -np.inf))
    upcoming = np.minimum.accumulate(np.where(contacts, frames, np.inf)[::-1])[::-1]
    risen = np.minimum(np.minimum(frames - last, upcoming - frames) / (_LIFT_SECONDS * feet.fps), 1)
    moving = signals.ramp(signals.blurred(feet.speeds(), 0.08 * feet.fps), 0.05, 0.5)
    skimming = 0.33 * signals.ramp(feet.speeds(), 0.0, 0.6)
    return _SWING_CLEARANCE * np.maximum(np.sin(np.pi / 2 * risen) * moving, skimming)
