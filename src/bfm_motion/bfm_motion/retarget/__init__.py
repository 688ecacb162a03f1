"""Human motion to G1 motions: one path for every format and skeleton."""

from pathlib import Path

import numpy as np

from bfm_core import robot
from bfm_core.errors import InputError
from bfm_core.motion.loading import Reading
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import Note, ReadOptions
from bfm_motion import signals
from bfm_motion.readers.raw import check_duration
from bfm_motion.readers.skeleton import SkeletonClip
from bfm_motion.repair import settle, without_spikes
from bfm_motion.retarget.human import describe
from bfm_motion.retarget.imitation import imitate
from bfm_motion.retarget.mapping import read_mapping
from bfm_motion.retarget.recognition import Recogniser
from bfm_motion.retarget.rig import HumanRig

# People move faster than is good for the motors, so retargeting stays well inside their limits.
# A shoulder gets least: raising an arm sideways past its range makes it swing half a turn.
_SPEED_SHARE = np.r_[np.full(7, 0.6), robot.per_joint(0.6, shoulder=0.3)]
_SOLVING_RATE = 25.0  # Hz
# CMU puts the shoulders behind the hips, so that its walkers seem to lean back by this much (rad).
_TRUNK_LEAN = {"CMU": 0.12}


def retarget(clip: SkeletonClip, fps: float, options: ReadOptions) -> Reading:
    """The G1's version of a person's movement, at the control rate."""
    check_duration(clip.frames / fps)
    if not any(np.any(j.offset if j.translations is None else j.translations) for j in clip.joints):
        raise InputError(
            f"it is human motion ({clip.format}), but every joint is at zero. Export it again."
        )
    mapping = options.skeleton
    roles, usual = (
        (read_mapping(Path(mapping), clip), True) if mapping else Recogniser(clip).roles()
    )
    rig = HumanRig(clip, roles, fps, options.up_axis)
    left = [clip.joints[joint].name[:40] for role, joint in roles.items() if "left" in role]
    notes = [
        *clip.notes,
        Note("skeleton", rig.family, "given" if mapping else "detected" if usual else "assumed"),
        Note("left_side", ", ".join(left), "given" if mapping else "detected"),
        rig.up_axis,
    ]
    if rig.first_frame:
        notes.append(Note("calibration_frames", f"{rig.first_frame} dropped", "detected"))
    human = describe(rig, _TRUNK_LEAN.get(rig.family, 0.0)).resampled(fps, _SOLVING_RATE)
    rough = Motion(imitate(human, _SOLVING_RATE), _SOLVING_RATE).resampled(robot.CONTROL_RATE)
    motion = Motion(signals.smoothed_poses(rough.qpos, 0.8), rough.fps)
    motion = settle(without_spikes(motion, _SPEED_SHARE))
    return Reading(motion, f"{clip.format}, retargeted", notes)
