"""The training data set: building it from source folders, and reading it."""

from bfm_training.dataset.split import is_held_out

__all__ = ["is_held_out"]
