"""Settles a raw clip's rate, units and orders, and notes the grounds for each."""

from dataclasses import replace

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.loading import Reading
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import Note, ReadOptions
from bfm_core.motion.rates import checked_fps
from bfm_motion.readers.joints import in_motor_order, known_joint, motors_named
from bfm_motion.readers.orders import Orders, poses_of
from bfm_motion.readers.raw import RawClip, check_duration, check_magnitude

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_RADIANS = {"rad": 1.0, "deg": np.pi / 180}


def interpret(clip: RawClip, options: ReadOptions) -> Reading:
    """The motion that a raw clip means."""
    fps, rate = _frame_rate(clip, options)
    check_duration(len(clip.joints) / fps if clip.times is None else clip.times[-1])
    for values in (clip.position, clip.rotation, clip.joints):
        check_magnitude(values)
    clip = _with_named_joints(clip, options)
    length, angle = _length_unit(clip, options), _angle_unit(clip, options)
    clip = _in_si_units(clip, _METRES[length.value], _RADIANS[angle.value])
    joint_order, quat_order = Orders(clip, options, fps).settle()
    motion = Motion(poses_of(clip, joint_order.value, quat_order.value), fps)
    if clip.times is not None and options.fps is None:
        motion = _evenly_spaced(motion, clip.times)
    notes = [*clip.notes, rate, length, angle, quat_order, joint_order]
    return Reading(motion, clip.format, [n for n in notes if n.subject not in clip.unremarked])


def _frame_rate(clip: RawClip, options: ReadOptions) -> tuple[float, Note]:
    if options.fps is not None:
        return options.fps, Note("fps", f"{options.fps:g}", "given")
    if clip.fps is not None:
        return checked_fps(clip.fps), Note("fps", f"{clip.fps:g}", "stored")
    return clip.usual_fps, Note("fps", f"{clip.usual_fps:g}", "assumed")


def _with_named_joints(clip: RawClip, options: ReadOptions) -> RawClip:
    """Joints that the file names are put in motor order. A given order overrides the names."""
    names, count = clip.joint_names or [], clip.joints.shape[1]
    notes = clip.notes
    if options.joint_order is None and any(map(known_joint, names)):
        if len(names) != count:
            raise InputError(f"it names {len(names)} joints and holds {count}. Export it again.")
        columns = motors_named(names)
        joints = in_motor_order(clip.joints[:, list(columns.values())], list(columns))
        notes = [*notes, Note("joints", f"{len(columns)}, by name", "stored")]
        unremarked = (*clip.unremarked, "joint_order")
        return replace(
            clip, joints=joints, joint_order="unitree", notes=notes, unremarked=unremarked
        )
    if count == 23:
        notes = [*notes, Note("joints", "23; the other six stay at zero", "detected")]
    return replace(clip, notes=notes)


def _length_unit(clip: RawClip, options: ReadOptions) -> Note:
    if options.length_unit:
        return Note("length_unit", options.length_unit, "given")
    if clip.si_units:
        return Note("length_unit", "m", "stored")
    # The pelvis is 0.06 m up when lying, and under 2 m at the top of a jump.
    height = np.percentile(np.abs(clip.position[:, 2]), 75)
    return Note("length_unit", "m" if height < 4 else "cm" if height < 200 else "mm", "detected")


def _angle_unit(clip: RawClip, options: ReadOptions) -> Note:
    if options.angle_unit:
        return Note("angle_unit", options.angle_unit, "given")
    if clip.si_units:
        return Note("angle_unit", "rad", "stored")
    # No joint reaches 3.2 rad, and in any real pose several are past 3.2 degrees.
    past_range = np.median((np.abs(clip.joints) > 3.2).sum(axis=1))
    largest = np.median(np.abs(clip.joints).max(axis=1))
    return Note("angle_unit", "deg" if past_range >= 3 or largest > 15 else "rad", "detected")


def _in_si_units(clip: RawClip, metres: float, radians: float) -> RawClip:
    bodies = None if clip.bodies is None else clip.bodies * metres
    clip = replace(
        clip, position=clip.position * metres, joints=clip.joints * radians, bodies=bodies
    )
    if clip.rotation.shape[1] == 4:
        return clip
    return replace(
        clip,
        rotation=rotations.from_rpy(clip.rotation * radians),
        quat_order="wxyz",
        notes=[*clip.notes, Note("root_rotation", "extrinsic xyz Euler angles", "detected")],
        unremarked=(*clip.unremarked, "quat_order"),
    )


def _evenly_spaced(motion: Motion, times: Array) -> Motion:
    grid = np.arange(int(times[-1] * motion.fps + 1e-3) + 1) / motion.fps
    return Motion(motion.at(np.interp(grid, times, np.arange(len(times))) / motion.fps), motion.fps)
