"""The training data set: building it from source folders, and reading it."""

from bfm_training.dataset.clips import Clip, load_dataset
from bfm_training.dataset.split import is_held_out

__all__ = ["Clip", "is_held_out", "load_dataset"]
