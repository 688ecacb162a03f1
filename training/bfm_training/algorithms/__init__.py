"""The algorithms that `bfm train` offers."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bfm_training.runner.algorithm import Algorithm

# Where in this package each algorithm is, and what it does. Only the chosen one is imported.
ALGORITHMS = {
    "distill": (".student.distill:Distill", "imitate a teacher"),
    "refine": (".student.refine:Refine", "improve a distilled bundle by RL"),
    "fine-tune": (".fine_tune.algorithm:FineTune", "teach a bundle your clips, and keep all else"),
    "track": (".track.algorithm:TrackTraining", "learn to follow motions by RL"),
    "fb-cpr": (".fb_cpr.algorithm:FbCpr", "BFM-Zero's unsupervised RL, from motions"),
    "inpainting": (".cvae.algorithm:Inpainting", "add partial goals to a bundle"),
    "tokens": (".tokens.algorithm:TokenTraining", "add motion tokens and their transformer"),
    "adapter": (".tokens.adaptation:AdapterTraining", "teach that transformer a task, by LoRA"),
    "diffusion": (".diffusion.algorithm:DiffusionTraining", "add a planner of motion from text"),
}


def find_algorithm(name: str) -> "type[Algorithm]":
    module, _, attribute = ALGORITHMS[name][0].partition(":")
    return getattr(import_module(module, __name__), attribute)
