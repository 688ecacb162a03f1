"""The algorithms that `bfm train` offers."""

import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bfm_training.runner.algorithm import Algorithm

# Where each algorithm is, and what it does. Only the chosen one is imported.
ALGORITHMS = {
    "distill": ("bfm_training.algorithms.student.distill:Distill", "imitate a teacher"),
    "refine": (
        "bfm_training.algorithms.student.refine:Refine",
        "improve a distilled bundle by PPO",
    ),
    "track": (
        "bfm_training.algorithms.track.algorithm:TrackTraining",
        "learn to follow motions by PPO",
    ),
    "fb-cpr": (
        "bfm_training.algorithms.fb_cpr.algorithm:FbCpr",
        "BFM-Zero's unsupervised RL, from motions",
    ),
    "inpainting": (
        "bfm_training.algorithms.cvae.algorithm:Inpainting",
        "add partial goals to a bundle",
    ),
    "tokens": (
        "bfm_training.algorithms.tokens.algorithm:TokenTraining",
        "add motion tokens and their transformer to a bundle",
    ),
    "adapter": (
        "bfm_training.algorithms.tokens.adaptation:AdapterTraining",
        "teach that transformer a task, leaving its weights alone",
    ),
}


def find_algorithm(name: str) -> "type[Algorithm]":
    return pkgutil.resolve_name(ALGORITHMS[name][0])
