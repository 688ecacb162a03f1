"""Turns what a skill is made from into a model's latents."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache

import numpy as np

from bfm_core import Model, Motion, rewards, robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.motion import interpolate_poses
from bfm_core.playback.leads import motion_sequence
from bfm_core.robot.colliders import grounded
from bfm_planner.skills.catalogue import MAX_TIME, SHIPPED, Skill
from bfm_planner.skills.compiled_skill import CompiledSkill
from bfm_planner.skills.keyframes import ARM_POSES, motion_through, pose_of

# Simulated performances of the skills that were cut from captured clips. They stand in for the
# clips, which bfm does not ship, when the library is built for another model.
RECORDINGS = SHIPPED.parent / "recordings.npz"
RECORDING_FPS = 25.0
_RECIPE_VERSION = 2  # of how skills are made and validated; a change outdates every stored one
_SHORT_BLEND, _MOTION_BLEND, _LONG_BLEND = 0.2, 0.7, 1.5  # s
_BLEND_SPEED = 1.8  # rad/s of the joint that has farthest to go


def reference(skill: Skill, side: str | None, clips: Mapping[str, Motion]) -> Motion | None:
    """The motion, or the single pose, to follow; a reward has none."""
    try:
        motion = _reference(skill, clips)
    except InputError as error:
        raise InputError(f"the skill {skill.name}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"the skill {skill.name} is damaged ({error}): add it again") from None
    return motion.mirrored() if motion and side not in (None, skill.side) else motion


def _reference(skill: Skill, clips: Mapping[str, Motion]) -> Motion | None:
    source = skill.source[skill.kind]
    if skill.kind == "reward":
        return None
    if skill.kind == "pose":
        return Motion(pose_of(source))
    if skill.kind == "keyframes":
        return motion_through(source)
    if skill.folder:
        return Motion.load(skill.folder / f"{skill.name}.bfm").trimmed(0.0, MAX_TIME)
    if source in clips:
        return _scaled(clips[source].trimmed(*skill.source["cut"]), skill.source.get("scale", 1))
    return Motion(recordings()[skill.name], RECORDING_FPS)


def _scaled(motion: Motion, scale: float) -> Motion:
    """A smaller movement: `scale` of the way from the stand, and of the travel."""
    if scale == 1:
        return motion
    stands = np.tile(robot.stand_qpos(), (len(motion), 1))
    stands[:, :2] = motion.qpos[0, :2]
    stands[:, 3:7] = rotations.from_yaw(rotations.twist(motion.qpos[:, 3:7]))
    poses = interpolate_poses(stands, motion.qpos, np.full(len(motion), scale))
    return Motion(grounded(poses), motion.fps)


def compile_skill(model: Model, skill: Skill, motion: Motion | None) -> CompiledSkill:
    if motion is None:
        z = rewards.infer(model, str(skill.source["reward"])).z
        return CompiledSkill(z[None], _LONG_BLEND)
    farthest = np.abs(motion.qpos[[0, -1], 7:] - robot.STAND_POSE).max()
    blend = float(np.clip(farthest / _BLEND_SPEED, _MOTION_BLEND, _LONG_BLEND))
    if len(motion) == 1:
        is_stand = np.allclose(motion.qpos[0], robot.stand_qpos())
        return CompiledSkill((model.stand if is_stand else model.goal(motion.qpos[0]))[None], blend)
    if skill.kind != "keyframes":
        return CompiledSkill(motion_sequence(model, motion).latents, _MOTION_BLEND)
    start, end = (round(time * robot.CONTROL_RATE) for time in skill.source.get("loop", (0, 0)))
    return CompiledSkill(model.track(motion), _SHORT_BLEND, (start, end) if end > start else None)


def fingerprint(model: Model, skill: Skill, side: str | None) -> str:
    """Changes with anything that a stored skill depends on."""
    text = json.dumps(skill.source, default=str)
    arms = {name: angles for name, angles in ARM_POSES.items() if f'"{name}"' in text}
    facts = [_RECIPE_VERSION, model.hash, text, arms, skill.uses, skill.held, skill.side, side]
    digest = hashlib.sha256(json.dumps([*facts, skill.seconds]).encode())
    if skill.folder and (path := skill.folder / f"{skill.name}.bfm").is_file():
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


@cache
def recordings() -> dict[str, Array]:
    with np.load(RECORDINGS, allow_pickle=False) as archive:
        return {name: archive[name] for name in archive.files if name != "format_version"}
