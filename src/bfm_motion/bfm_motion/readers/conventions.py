"""Finds a clip's joint order, quaternion order and up axis, by which reading is plausible."""

from functools import cache
from itertools import product

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.joint_orders import ORDERS
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import CHOICES, Note, ReadOptions, flag_of
from bfm_motion.readers.joints import in_motor_order
from bfm_motion.readers.plausibility import (
    SOUND_JOINTS,
    asymmetry,
    body_misfit,
    joint_misfit,
    sample_frames,
    stance_misfit,
)
from bfm_motion.readers.raw import RawClip

_MOST_BODIES = 100
_BODY_TOLERANCE = 0.015  # m
_SAME_STANCE, _SOUND_STANCE, _ABSURD_STANCE = 0.05, 0.24, 0.9
_OTHER_ROBOT = 0.5  # as a `joint_misfit`: two joints or more are always far out of range
_FEW_FRAMES = 20
_SAME_TILT = 0.06  # rad
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_ABOUT_X, _CYCLIC = np.array([1, 1, 0, 0]) / np.sqrt(2), np.full(4, 0.5)
# By up axis, the turns from the file's world and from its pelvis frame to ours. With y up, some
# tools turn only the world, and others the body's own axes too.
_AXES = {
    "z": [(rotations.IDENTITY, rotations.IDENTITY)],
    "y": [(_ABOUT_X, rotations.IDENTITY), (_ABOUT_X, _ABOUT_X), (_CYCLIC, _CYCLIC)],
}
_Axes = tuple[Array, Array]


class ConventionSearch:
    """The readings of a clip in radians that its file and the options leave open."""

    def __init__(self, clip: RawClip, options: ReadOptions, fps: float) -> None:
        self._clip, self._options = clip, options
        self._frames = sample_frames(len(clip.joints), fps)
        self._stance = cache(self._best_stance)
        made = "quat_order" in clip.unremarked
        if options.quat_order and made:
            raise InputError("it stores no quaternion whose order could vary. Drop --quat-order.")
        known = options.quat_order or (clip.quat_order if made or clip.exact else None)
        self._quat_orders = [known] if known else list(CHOICES["quat_order"])
        up_axis = options.up_axis or ("z" if clip.exact else None)
        self._up_axes = [up_axis] if up_axis else list(_AXES)
        count = clip.joints.shape[1]
        self._joint_orders = [name for name, order in ORDERS.items() if len(order) == count]
        if not self._joint_orders:
            raise InputError(f"it has {count} joints, not 29 or 23. Export a G1 motion.")
        if options.joint_order not in (None, *self._joint_orders):
            raise InputError(
                f"it has {count} joints, so --joint-order is {' or '.join(self._joint_orders)}."
            )
        # Refuses a bad quaternion, by its frame, before any reading is judged.
        Motion(self._poses(self._joint_orders[0], "wxyz", _AXES["z"][0], slice(None)), fps)

    def settle(self) -> tuple[Array, list[Note]]:
        """The poses (T, 36), and the grounds. Raises when two readings stay plausible."""
        matching = self._match_bodies()
        # Most files stand soundly with z up, and then no other axis is tried.
        readings = product([matching] if matching else self._joint_orders, self._quat_orders)
        if "z" in self._up_axes and any(self._stance(*r, "z")[0] < _SOUND_STANCE for r in readings):
            self._up_axes = ["z"]
        joints = self._joint_order(matching)
        up = self._up_axis(joints.value)
        quat = self._quat_order(joints.value, up.value)
        axes = self._stance(joints.value, quat.value, up.value)[1]
        qpos = self._poses(joints.value, quat.value, axes, slice(None))
        return qpos, [self._length_unit(axes), up, quat, joints]

    def _poses(
        self, joint_order: str, quat_order: str, axes: _Axes, frames: slice | Array
    ) -> Array:
        clip, (world, body) = self._clip, axes
        quat = clip.rotation[frames][:, [quat_order.index(axis) for axis in "wxyz"]]
        quat = rotations.multiply(rotations.multiply(world, quat), rotations.conjugate(body))
        joints = in_motor_order(clip.joints[frames], ORDERS[joint_order])
        return np.hstack([self._placed(clip.position[frames], axes), quat, joints])

    def _placed(self, points: Array, axes: _Axes) -> Array:
        return points @ rotations.to_matrix(axes[0]).T * _METRES[self._length_unit(axes).value]

    def _samples(self, joint_order: str, quat_order: str, axes: _Axes) -> Array:
        poses = self._poses(joint_order, quat_order, axes, self._frames.ravel())
        poses[:, 3:7] = rotations.normalize(poses[:, 3:7])
        return poses.reshape(2, -1, poses.shape[1])

    def _best_stance(self, joint_order: str, quat_order: str, up: str) -> tuple[float, _Axes]:
        """The misfit of a reading, and the axes that give it."""
        misfits = [stance_misfit(self._samples(joint_order, quat_order, a)) for a in _AXES[up]]
        best = int(np.argmin(misfits))
        best = best if _beats(misfits[best], misfits[0]) else 0
        return misfits[best], _AXES[up][best]

    def _length_unit(self, axes: _Axes) -> Note:
        if self._options.length_unit:
            return Note("length_unit", self._options.length_unit, "given")
        if self._clip.exact:
            return Note("length_unit", "m", "stored")
        # The pelvis is 0.06 m up when lying, and under 2 m at the top of a jump.
        heights = self._clip.position[self._frames[0]] @ rotations.to_matrix(axes[0])[2]
        height = np.percentile(np.abs(heights), 75)
        return Note(
            "length_unit", "m" if height < 4 else "cm" if height < 200 else "mm", "detected"
        )

    def _match_bodies(self) -> str | None:
        """The joint order under which the links lie where the file stores them.

        A quaternion order that puts them elsewhere is ruled out.
        """
        bodies = self._clip.bodies
        if (
            bodies is None
            or len(bodies) != len(self._clip.joints)
            or bodies.shape[1] > _MOST_BODIES
        ):
            return None
        misfits: dict[tuple[str, str], float] = {}
        for joints, quat, up in product(self._joint_orders, self._quat_orders, self._up_axes):
            axes = _AXES[up][0]
            stored = self._placed(bodies[self._frames[0]], axes)
            misfit = body_misfit(self._samples(joints, quat, axes)[0], stored)
            if misfit < misfits.get((joints, quat), _BODY_TOLERANCE):
                misfits[joints, quat] = misfit
        if not misfits:
            return None
        best = min(misfits, key=misfits.__getitem__)[0]
        self._quat_orders = [quat for quat in self._quat_orders if (best, quat) in misfits]
        return best

    def _joint_order(self, matching_bodies: str | None) -> Note:
        if self._options.joint_order:
            return Note("joint_order", self._options.joint_order, "given")
        if self._clip.joint_order:
            return Note("joint_order", self._clip.joint_order, "stored")
        if matching_bodies:
            return Note("joint_order", matching_bodies, "detected")
        return self._plausible_joint_order()

    def _plausible_joint_order(self) -> Note:
        usual, other = self._joint_orders
        partial = len(ORDERS[usual]) < robot.NUM_JOINTS
        joints, totals = {}, {}
        for order in (usual, other):
            qpos = self._samples(order, self._quat_orders[0], _AXES["z"][0])[0]
            joints[order] = joint_misfit(qpos)
            roots = product(self._quat_orders, self._up_axes)
            stances = (self._stance(order, *root)[0] for root in roots)
            # The two orders of 23 share the legs, so the stance tells nothing; the arms do.
            rest = 2 * asymmetry(qpos) if partial else min(stances)
            totals[order] = joints[order] + rest
        if min(joints.values()) > _OTHER_ROBOT:
            raise InputError(
                "its joints are far outside of the G1's ranges in every known order, as another "
                "robot's would be. If it is a G1's, pass --joint-order, or --angle-unit."
            )
        if joints[usual] + SOUND_JOINTS < joints[other] or _beats(totals[usual], totals[other]):
            return Note("joint_order", usual, "detected")
        clearly_better = _beats(totals[other], totals[usual], 0.5)
        if joints[other] < SOUND_JOINTS and (clearly_better or joints[usual] > 4 * SOUND_JOINTS):
            return Note("joint_order", other, "detected")
        # Nearly every tool writes 29 joints in Unitree's order; for 23 there is no such custom.
        if _beats(totals[other], totals[usual]) or (partial and totals[other] < totals[usual]):
            raise _undecided("joint_order", self._joint_orders)
        return Note("joint_order", usual, "assumed")

    def _up_axis(self, joint_order: str) -> Note:
        """Nearly every tool has z up, so y must be clearly better."""
        if self._options.up_axis:
            return Note("up_axis", self._options.up_axis, "given")
        if self._up_axes == ["z"]:
            return Note("up_axis", "z", "stored" if self._clip.exact else "detected")
        z, y = (min(self._stance(joint_order, q, up)[0] for q in self._quat_orders) for up in "zy")
        # A body that lies still also stands along some other axis, though not on a floor there.
        moves = len(self._clip.joints) > _FEW_FRAMES and z > _ABSURD_STANCE
        if _beats(y, z) if moves else y < _SOUND_STANCE and _beats(y, z, 0.5):
            return Note("up_axis", "y", "detected")
        if moves and y < z:
            raise _undecided("up_axis", self._up_axes)
        return Note("up_axis", "z", "detected" if _beats(z, y) else "assumed")

    def _quat_order(self, joint_order: str, up: str) -> Note:
        stances = {order: self._stance(joint_order, order, up) for order in self._quat_orders}
        stated, usual = self._clip.quat_order, self._clip.usual_quat_order
        if self._options.quat_order:
            return Note("quat_order", self._options.quat_order, "given")
        best, *others = sorted(stances, key=lambda order: stances[order][0])
        clear = all(_beats(stances[best][0], stances[other][0]) for other in others)
        if stated and not (best != stated and clear and stances[best][0] < _SOUND_STANCE):
            return Note("quat_order", stated, "stored")
        if clear:
            return Note("quat_order", best, "detected")
        # Readings that differ only in which way the robot faces make it do the same thing.
        quats = (self._samples(joint_order, q, axes)[0, :, 3:7] for q, (_, axes) in stances.items())
        alike = (
            np.linalg.norm(np.subtract(*map(rotations.gravity, quats)), axis=1).max() < _SAME_TILT
        )
        if alike or (usual and stances[usual][0] < stances[best][0] + _SAME_STANCE):
            return Note("quat_order", usual or "xyzw", "assumed")
        raise _undecided("quat_order", self._quat_orders)


def _beats(misfit: float, rival: float, share: float = 0.7) -> bool:
    return misfit < share * rival - 0.01 or misfit < rival - 0.4


def _undecided(option: str, choices: list[str]) -> InputError:
    flags = " or ".join(f"{flag_of(option)} {choice}" for choice in choices)
    subject = option.replace("quat", "quaternion").replace("_", " ")
    return InputError(f"its {subject} is ambiguous: both readings are plausible. Pass {flags}.")
