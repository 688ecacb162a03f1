"""The G1, its motions and its behaviour model, with no ROS and no torch."""

from importlib import import_module
from typing import TYPE_CHECKING

from bfm_core.errors import BfmError, InputError, UnsupportedPromptError

if TYPE_CHECKING:
    from bfm_core.model import Model, Policy
    from bfm_core.motion import Motion

__all__ = ["BfmError", "InputError", "Model", "Motion", "Policy", "UnsupportedPromptError"]

# Imported on first use: most nodes need only the robot, not onnxruntime and scipy.
_HOMES = {"Model": "model", "Policy": "model", "Motion": "motion"}


def __getattr__(name: str) -> type:
    if name not in _HOMES:
        raise AttributeError(f"module 'bfm_core' has no attribute {name!r}")
    return getattr(import_module(f"bfm_core.{_HOMES[name]}"), name)
