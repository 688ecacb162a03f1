"""Measures a tracker: clips from their start, without exploration, on robots new to it."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import torch

from bfm_core import robot
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_core.motion.following import LIFTED, MAX_HEIGHT_ERROR, MAX_TILT_ERROR
from bfm_training.algorithms.track.networks import Tracker
from bfm_training.algorithms.track.references import Playheads, References
from bfm_training.algorithms.track.task import place, sense
from bfm_training.dataset import Clip
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.robots import Robots
from bfm_training.runner.algorithm import Metrics


@torch.no_grad()
def evaluate(
    tracker: Tracker, clips: Sequence[Clip], count: int, seconds: float, seed: int
) -> Metrics:
    """In MuJoCo on the CPU, fully randomised. Errors are means over the steps before any fall."""
    chosen = [clips[index * len(clips) // count] for index in range(count)]
    references = References([replace(c, motion=c.motion.trimmed(0, seconds)) for c in chosen])
    starts = references.first.unique()
    playheads = Playheads(references, count)
    with closing(Robots(count, "mujoco", "cpu", Randomisation(bodies=count), seed)) as robots:
        playheads.jump(robots.all_env_ids, starts, 0 * starts, 1 + 0 * starts)
        place(robots, robots.all_env_ids, references.qpos[starts], references.qvel[starts])
        fallen, sums = torch.zeros(count, dtype=torch.bool), torch.zeros(4)
        while (going := ~fallen & (playheads.position < playheads.last)).any():
            robots.step(tracker(sense(robots), playheads.features(tracker.ahead).flatten(1)))
            playheads.position += 1
            features, wanted = robots.state.features, references.features[playheads.frames]
            error = features - wanted
            aligned = (features * wanted)[:, FEATURES["gravity"]].sum(1) > math.cos(MAX_TILT_ERROR)
            level = error[:, FEATURES["height"]][:, 0].abs() < MAX_HEIGHT_ERROR
            fallen |= going & ~(aligned & level)
            lifted = [state[:, SOLE_HEIGHTS] > LIFTED for state in (features, wanted)]
            measures = [
                torch.ones(count),
                error[:, FEATURES["joint_angles"]].abs().mean(dim=1),
                error[:, FEATURES["linear_velocity"]].norm(dim=1),
                (lifted[0] == lifted[1]).float().mean(dim=1),
            ]
            sums += torch.stack(measures, dim=1)[going].sum(dim=0)
    joint_error, velocity_error, contact_agreement = (sums[1:] / sums[0]).tolist()
    return {
        "survival": 1 - fallen.float().mean().item(),
        "seconds": sums[0].item() / count / robot.CONTROL_RATE,
        "joint_error": joint_error,
        "velocity_error": velocity_error,
        "contact_agreement": contact_agreement,
    }
