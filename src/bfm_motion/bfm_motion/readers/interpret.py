"""Settles a raw clip's units, axes and orders, and notes the grounds for each."""

from dataclasses import replace
from itertools import product

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.joint_orders import ORDERS
from bfm_core.motion.loading import Reading
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import Note, ReadOptions
from bfm_motion.readers.conventions import ConventionSearch
from bfm_motion.readers.joints import in_motor_order, known_joint, motors_named
from bfm_motion.readers.plausibility import SOUND_JOINTS, asymmetry, joint_misfit, sample_frames
from bfm_motion.readers.raw import RawClip, check_duration, check_magnitude

_RADIANS = {"rad": 1.0, "deg": np.pi / 180}
_WITH_FINGERS = (41, 43, 53)  # Inspire and Dex3 hands, which a model lists after each arm
_WITH_VELOCITIES = (46, 52)  # 23 joints, with or without the root's


def interpret(clip: RawClip, fps: float, options: ReadOptions) -> Reading:
    """The motion that a raw clip means."""
    check_duration(len(clip.joints) / fps if clip.times is None else clip.times[-1])
    for values in (clip.position, clip.rotation, clip.joints):
        check_magnitude(values)
    clip = _with_named_joints(clip, options)
    angle = _angle_unit(clip, options)
    clip = _without_extra_columns(_in_radians(clip, _RADIANS[angle.value]), options)
    qpos, found = ConventionSearch(clip, options, fps).settle()
    motion = Motion(qpos, fps)
    if clip.times is not None and options.fps is None:
        motion = _evenly_spaced(motion, clip.times)
    notes = [note for note in (*clip.notes, angle, *found) if note.subject not in clip.unremarked]
    return Reading(motion, clip.format, notes)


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


def _without_extra_columns(clip: RawClip, options: ReadOptions) -> RawClip:
    """Unnamed columns after the joints may be contacts, velocities or fingers."""
    count = clip.joints.shape[1]
    if count <= 23 or count == robot.NUM_JOINTS or not (clip.is_table or count in _WITH_FINGERS):
        return clip
    choices = [np.arange(robot.NUM_JOINTS)] if count > robot.NUM_JOINTS else []
    if count in _WITH_FINGERS:
        choices.append(np.r_[:22, np.arange(7) + 22 + (count - robot.NUM_JOINTS) // 2])
    if count in _WITH_VELOCITIES or np.isin(clip.joints[:, 23:], (0, 1)).all():
        choices.append(np.arange(23))
    samples = clip.joints[sample_frames(len(clip.joints), 1)[0]]
    misfits = []
    for (index, columns), (name, motors) in product(enumerate(choices), ORDERS.items()):
        if len(motors) == len(columns) and options.joint_order in (None, name):
            qpos = np.tile(robot.stand_qpos(), (len(samples), 1))
            qpos[:, 7:] = in_motor_order(samples[:, columns], motors)
            misfits.append((joint_misfit(qpos) + asymmetry(qpos), joint_misfit(qpos), index))
    if not misfits or (min(misfits)[1] > SOUND_JOINTS and not options.joint_order):
        raise InputError(
            f"it has {count} joints or other columns after the root's pose, and no 29 or 23 of "
            "them fit the G1. Export a G1 motion, name the joints, or pass --joint-order."
        )
    columns = choices[min(misfits)[2]]
    note = Note("extra_columns", f"{count - len(columns)} left out", "assumed")
    return replace(clip, joints=clip.joints[:, columns], notes=[*clip.notes, note])


def _angle_unit(clip: RawClip, options: ReadOptions) -> Note:
    if options.angle_unit:
        return Note("angle_unit", options.angle_unit, "given")
    if clip.exact:
        return Note("angle_unit", "rad", "stored")
    # No joint reaches 3.2 rad, and in any real pose several are past 3.2 degrees.
    angles = np.abs(
        clip.joints if clip.joints.shape[1] == robot.NUM_JOINTS else clip.joints[:, :23]
    )
    past_range, largest = np.median((angles > 3.2).sum(axis=1)), np.median(angles.max(axis=1))
    return Note("angle_unit", "deg" if past_range >= 3 or largest > 15 else "rad", "detected")


def _in_radians(clip: RawClip, radians: float) -> RawClip:
    clip = replace(clip, joints=clip.joints * radians)
    if clip.rotation.shape[1] == 4:
        return clip
    clip.rotation = rotations.from_rpy(clip.rotation * radians)
    return clip.with_made_quaternions("extrinsic xyz Euler angles")


def _evenly_spaced(motion: Motion, times: Array) -> Motion:
    grid = np.arange(int(times[-1] * motion.fps + 1e-3) + 1) / motion.fps
    return Motion(motion.at(np.interp(grid, times, np.arange(len(times))) / motion.fps), motion.fps)
