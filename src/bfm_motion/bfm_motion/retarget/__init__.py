"""Human motion capture, as BVH, to G1 motions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bfm_core import robot
from bfm_core.motion.loading import Reading
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import Note, ReadOptions
from bfm_motion import signals
from bfm_motion.readers.raw import check_duration
from bfm_motion.repair import settle, without_spikes
from bfm_motion.retarget.bvh import parse_bvh
from bfm_motion.retarget.human import Rig, describe
from bfm_motion.retarget.imitation import imitate
from bfm_motion.retarget.skeletons import TRUNK_LEAN, find_roles

# People move faster than is good for the motors, so retargeting stays well inside their limits.
# A shoulder gets least: raising an arm sideways past its range makes it swing half a turn.
_SPEED_SHARE = np.r_[np.full(7, 0.6), robot.per_joint(0.6, shoulder=0.3)]
_SOLVING_RATE = 25.0  # Hz


def retarget_bvh(text: str, options: ReadOptions) -> Reading:
    """The G1's version of a BVH file's movement, at the control rate."""
    bvh = parse_bvh(text)
    bvh = replace(bvh, fps=options.fps or bvh.fps)
    check_duration(len(bvh.values) / bvh.fps)
    family, roles = find_roles(bvh, Path(options.skeleton) if options.skeleton else None)
    rig = Rig(bvh, roles)
    up_axis = options.up_axis or rig.detect_up_axis()
    rig.set_up_axis(up_axis)
    notes = [
        Note("skeleton", family, "given" if options.skeleton else "detected"),
        Note("fps", f"{bvh.fps:g}", "given" if options.fps else "stored"),
        Note("up_axis", up_axis, "given" if options.up_axis else "detected"),
    ]
    if rig.first_frame:
        notes.append(Note("calibration_frames", f"{rig.first_frame} dropped", "detected"))
    human = describe(rig, TRUNK_LEAN.get(family, 0.0)).resampled(bvh.fps, _SOLVING_RATE)
    rough = Motion(imitate(human, _SOLVING_RATE), _SOLVING_RATE).resampled(robot.CONTROL_RATE)
    motion = Motion(signals.smoothed_poses(rough.qpos, 0.8), rough.fps)
    return Reading(settle(without_spikes(motion, _SPEED_SHARE)), "BVH, retargeted", notes)
