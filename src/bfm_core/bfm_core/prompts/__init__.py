"""Prompts made from a few joints or from other prompts, and prompts kept in files."""

from bfm_core.prompts.goals import joint_goal, posture_offset
from bfm_core.prompts.interpolation import slerp
from bfm_core.prompts.posture import pose_from_joints
from bfm_core.prompts.saved import SavedPrompt, load_prompt, save_prompt

__all__ = [
    "SavedPrompt",
    "joint_goal",
    "load_prompt",
    "pose_from_joints",
    "posture_offset",
    "save_prompt",
    "slerp",
]
