"""Reward prompts: named tasks, expressions and Python functions, turned into latents."""

from bfm_core.rewards.expression import parse_reward
from bfm_core.rewards.inference import Inference, PoorMatchWarning, RewardFunction, infer
from bfm_core.rewards.reward import Reward
from bfm_core.rewards.tasks import TASK_NAMES

__all__ = [
    "TASK_NAMES",
    "Inference",
    "PoorMatchWarning",
    "Reward",
    "RewardFunction",
    "infer",
    "parse_reward",
]
