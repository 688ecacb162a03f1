"""A flat map of the latent space: where each steady behaviour of the model's bank lies."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist

from bfm_core.arrays import Array
from bfm_core.rewards.inference import runs_of
from bfm_training.evaluation.bench import Bench
from bfm_training.evaluation.results import Result, grouped

_NEIGHBOURS = 8
_MOST_POINTS = 1500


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
        "running": forward > 1.3,
        "stepping sideways": np.abs(left) > np.maximum(np.abs(forward), 0.15),
        "walking forward": forward > 0.15,
        "walking backward": forward < -0.15,
        "turning": np.abs(turn) > 0.3,
        "standing, a hand up": runs.means(states.wrists.max(axis=1)) > 1.0,
    }
    labels = np.select(list(kinds.values()), list(kinds), "standing")
    shown = bench.rng(0).permutation(len(labels))[: bench.size(_MOST_POINTS, 400)]
    points = zip(labels[shown], _isomap(runs.latents[shown]), strict=True)
    episodes = [{"kind": str(kind), "position": place.round(3).tolist()} for kind, place in points]
    episodes.sort(key=lambda point: point["kind"])
    groups = grouped(episodes, "kind")
    return Result([], [{"kind": kind, "runs": len(groups[kind])} for kind in groups], episodes)


def _isomap(points: Array) -> Array:
    """Positions (N, 2) whose distances are closest to those from neighbour to neighbour."""
    distances = cdist(points, points) + 1e-9
    reach = np.sort(distances, axis=1)[:, min(_NEIGHBOURS, len(points) - 1), None]
    linked = (distances <= reach) | (minimum_spanning_tree(distances).toarray() > 0)
    squared = shortest_path(distances * linked, directed=False) ** 2
    centred = squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    return vectors[:, :-3:-1] * np.sqrt(values[:-3:-1])
