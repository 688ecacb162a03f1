"""Reaching and holding still, upright poses from LAFAN1."""

import numpy as np

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion.following import contact_agreement, joint_error
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.clips import lafan_clips
from bfm_eval.results import Check, Record, Result, mean, means

_REACH, _HOLD = steps_in(3), steps_in(2)
_HELD_ERROR = 0.15  # rad
_APART = steps_in(2)


def still_frames(motion: Motion) -> list[int]:
    """Frames, at least 2 s apart, in which the reference is upright and nearly at rest."""
    qpos, qvel = motion.qpos, motion.qvel
    upright = (qpos[:, 2] > 0.6) & (rotations.tilt(qpos[:, 3:7]) < 0.5)
    still = (np.abs(qvel[:, 6:]).mean(axis=1) < 0.3) & (np.linalg.norm(qvel[:, :3], axis=1) < 0.15)
    frames: list[int] = []
    for frame in np.flatnonzero(upright & still):
        if not frames or frame - frames[-1] >= _APART:
            frames.append(int(frame))
    return frames


def goals(bench: Bench) -> Result:
    clips = lafan_clips(bench.settings)
    rng = bench.rng(0)
    # Taken from the clips in turn, so that one with long pauses does not fill the set.
    ranked = sorted(
        (turn, name, int(frame))
        for name, motion in clips.items()
        for turn, frame in enumerate(rng.permutation(still_frames(motion)))
    )
    if not ranked:
        raise InputError(f"the clips in {bench.settings.lafan} hold no still, upright pose")
    cases = [
        (episode, name, frame, clips[name].qpos[frame])
        for episode, (_, name, frame) in enumerate(ranked[: bench.size(50, 12)])
    ]
    episodes = bench.run(_hold, cases)
    summary = {
        "poses": len(episodes),
        "falls": sum(episode["fell"] for episode in episodes),
        **means(episodes, "joint_error", "contact_agreement", "drift", "jerk"),
    }
    held = mean(episode["held"] for episode in episodes)
    return Result([Check("share held within 0.15 rad", held, ">=", 0.9)], [summary], episodes)


def _hold(bench: Bench, episode: int, clip: str, frame: int, pose: Array) -> Record:
    driver = prompted(bench.model, bench.model.goal(pose))
    trace = roll_out(bench.body(driver, episode), driver, _REACH + _HOLD)
    holding = trace.qpos[-_HOLD:]
    error = joint_error(holding, pose)
    figures = {
        "joint_error": error,
        "contact_agreement": contact_agreement(holding, pose),
        "drift": float(np.linalg.norm(holding[-1, :2] - holding[0, :2])),
        "jerk": metrics.jerk(holding),
    }
    return {
        "clip": clip,
        "time": frame / robot.CONTROL_RATE,
        "fell": trace.fell,
        "held": not trace.fell and error <= _HELD_ERROR,
        **(dict.fromkeys(figures) if trace.fell else figures),
    }
