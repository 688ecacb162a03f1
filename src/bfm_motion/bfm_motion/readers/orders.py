"""Finds the order of the joints and of the quaternion, by which reading is physically plausible."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.joint_orders import ORDERS
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import CHOICES, Note, ReadOptions, flag_of
from bfm_motion.readers.joints import in_motor_order
from bfm_motion.readers.plausibility import (
    asymmetry,
    body_misfit,
    joint_misfit,
    sample_frames,
    stance_misfit,
)
from bfm_motion.readers.raw import RawClip

_MOST_BODIES = 100
_BODY_TOLERANCE = 0.015  # m
_SOUND_JOINTS = 0.05
_SAME_TILT = 0.06  # rad


def poses_of(
    clip: RawClip, joint_order: str, quat_order: str, frames: slice | Array = slice(None)
) -> Array:
    """The poses (T, 36) that the clip means under these orders."""
    quat = clip.rotation[frames][:, [quat_order.index(axis) for axis in "wxyz"]]
    joints = in_motor_order(clip.joints[frames], ORDERS[joint_order])
    return np.hstack([clip.position[frames], quat, joints])


class Orders:
    """The readings of a clip in metres and radians that its format and the options leave open."""

    def __init__(self, clip: RawClip, options: ReadOptions, fps: float) -> None:
        self._clip, self._options = clip, options
        self._frames = sample_frames(len(clip.joints), fps)
        if options.quat_order and "quat_order" in clip.unremarked:
            raise InputError("it stores no quaternion whose order could vary. Drop --quat-order.")
        known = options.quat_order or clip.quat_order
        self._quat_orders = [known] if known else list(CHOICES["quat_order"])
        count = clip.joints.shape[1]
        self._joint_orders = [name for name, order in ORDERS.items() if len(order) == count]
        if not self._joint_orders:
            raise InputError(f"it has {count} joints, not 29 or 23. Export a G1 motion.")
        if options.joint_order not in (None, *self._joint_orders):
            raise InputError(
                f"it has {count} joints, so --joint-order is {' or '.join(self._joint_orders)}."
            )
        # Refuses a bad quaternion, by its frame, before any reading is judged.
        Motion(poses_of(clip, self._joint_orders[0], "wxyz"), fps)

    def settle(self) -> tuple[Note, Note]:
        """The joint order and the quaternion order. Raises when two readings stay plausible."""
        joint_order = self._joint_order()
        return joint_order, self._quat_order(joint_order.value)

    def _samples(self, joint_order: str, quat_order: str) -> Array:
        poses = poses_of(self._clip, joint_order, quat_order, self._frames.ravel())
        poses[:, 3:7] = rotations.normalize(poses[:, 3:7])
        return poses.reshape(2, -1, poses.shape[1])

    def _joint_order(self) -> Note:
        if self._options.joint_order:
            return Note("joint_order", self._options.joint_order, "given")
        if self._clip.joint_order:
            return Note("joint_order", self._clip.joint_order, "stored")
        if matching := self._order_matching_bodies():
            return Note("joint_order", matching, "detected")
        return self._plausible_joint_order()

    def _plausible_joint_order(self) -> Note:
        usual, other = self._joint_orders
        partial = len(ORDERS[usual]) < robot.NUM_JOINTS
        joints, totals = {}, {}
        for order in (usual, other):
            readings = [self._samples(order, quat_order) for quat_order in self._quat_orders]
            joints[order] = joint_misfit(readings[0][0])
            # The two orders of 23 share the legs, so the stance tells nothing; the arms do.
            rest = 2 * asymmetry(readings[0][0]) if partial else min(map(stance_misfit, readings))
            totals[order] = joints[order] + rest
        if joints[usual] + _SOUND_JOINTS < joints[other] or _beats(totals[usual], totals[other]):
            return Note("joint_order", usual, "detected")
        clearly_better = _beats(totals[other], totals[usual], 0.5)
        if joints[other] < _SOUND_JOINTS and (clearly_better or joints[usual] > 4 * _SOUND_JOINTS):
            return Note("joint_order", other, "detected")
        # Nearly every tool writes 29 joints in Unitree's order; for 23 there is no such custom.
        if _beats(totals[other], totals[usual]) or (partial and totals[other] < totals[usual]):
            raise _undecided("joint_order", self._joint_orders)
        return Note("joint_order", usual, "assumed")

    def _order_matching_bodies(self) -> str | None:
        bodies = self._clip.bodies
        if (
            bodies is None
            or len(bodies) != len(self._clip.joints)
            or bodies.shape[1] > _MOST_BODIES
        ):
            return None
        misfits = {
            order: body_misfit(
                self._samples(order, self._quat_orders[0])[0], bodies[self._frames[0]]
            )
            for order in self._joint_orders
        }
        best = min(misfits, key=misfits.__getitem__)
        return best if misfits[best] < _BODY_TOLERANCE else None

    def _quat_order(self, joint_order: str) -> Note:
        if self._options.quat_order:
            return Note("quat_order", self._options.quat_order, "given")
        if self._clip.quat_order:
            return Note("quat_order", self._clip.quat_order, "stored")
        xyzw, wxyz = (self._samples(joint_order, order) for order in ("xyzw", "wxyz"))
        as_xyzw, as_wxyz = stance_misfit(xyzw), stance_misfit(wxyz)
        if _beats(as_xyzw, as_wxyz) or _beats(as_wxyz, as_xyzw):
            return Note("quat_order", "xyzw" if as_xyzw < as_wxyz else "wxyz", "detected")
        # Readings that differ only in which way the robot faces make it do the same thing.
        difference = rotations.gravity(xyzw[0, :, 3:7]) - rotations.gravity(wxyz[0, :, 3:7])
        if np.linalg.norm(difference, axis=1).max() < _SAME_TILT:
            return Note("quat_order", "xyzw", "assumed")
        raise _undecided("quat_order", self._quat_orders)


def _beats(misfit: float, rival: float, share: float = 0.7) -> bool:
    return misfit < share * rival - 0.01 or misfit < rival - 0.4


def _undecided(option: str, choices: list[str]) -> InputError:
    flags = " or ".join(f"{flag_of(option)} {choice}" for choice in choices)
    subject = "quaternion order" if option == "quat_order" else "joint order"
    return InputError(f"its {subject} is ambiguous: both readings are plausible. Pass {flags}.")
