"""A flat map of the latent space: where each steady behaviour of the model's bank lies."""

import numpy as np
from scipy.linalg import eigh

from bfm_core.arrays import Array
from bfm_core.rewards.runs import runs_of
from bfm_eval.bench import Bench
from bfm_eval.results import Result, grouped

_AXES = 6


def latent_map(bench: Bench) -> Result:
    runs = runs_of(bench.model)
    states = runs.measures
    forward, left = (runs.means(part) for part in states.heading_velocity.T)
    turn, height = runs.means(states.torso_gyro[:, 2]), runs.means(states.height)
    kinds = {  # the first that fits
        "on the floor": height < 0.3,
        "spinning left": turn > 2,
        "spinning right": turn < -2,
        "crouching": height < 0.62,
        "stepping sideways": np.abs(left) > np.maximum(np.abs(forward), 0.15),
        "going forward": forward > 0.15,
        "going backward": forward < -0.15,
        "turning": np.abs(turn) > 0.3,
        "standing, a hand up": runs.means(states.wrists.max(axis=1)) > 1.0,
    }
    labels = np.select(list(kinds.values()), list(kinds), "standing")
    points = zip(labels, _discriminants(runs.latents, labels), strict=True)
    episodes = [{"kind": str(kind), "position": place.round(3).tolist()} for kind, place in points]
    episodes.sort(key=lambda point: point["kind"])
    groups = grouped(episodes, "kind")
    return Result([], [{"kind": kind, "runs": len(groups[kind])} for kind in groups], episodes)


def _discriminants(latents: Array, labels: Array) -> Array:
    """The latents along the straight axes (N, 6) that best tell the kinds apart."""
    means = {kind: latents[labels == kind].mean(axis=0) for kind in set(labels)}
    centres = np.array([means[kind] for kind in labels])
    within = np.cov((latents - centres).T) + 0.01 * np.eye(latents.shape[1])
    _, axes = eigh(np.cov(centres.T), within)
    return latents @ axes[:, ::-1][:, :_AXES]
