"""The G1, its motions and its behaviour model, with no ROS and no torch."""

from bfm_core.errors import BfmError, InputError
from bfm_core.model import Model, Policy
from bfm_core.motion import Motion

__all__ = ["BfmError", "InputError", "Model", "Motion", "Policy"]
