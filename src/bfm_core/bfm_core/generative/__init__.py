"""Models on top of the policy, which choose each latent from what the robot senses."""

from bfm_core.generative.behaviour import Behaviour, Situation
from bfm_core.generative.inpainting.goal import Keyframe, PartialGoal, Target
from bfm_core.generative.inpainting.inpainter import Inpainter
from bfm_core.generative.route import Route

__all__ = ["Behaviour", "Inpainter", "Keyframe", "PartialGoal", "Route", "Situation", "Target"]
