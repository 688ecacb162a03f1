"""Models on top of the policy, which choose each latent from what the robot senses."""

from bfm_core.generative.behaviour import Behaviour, Situation
from bfm_core.generative.route import Route

__all__ = ["Behaviour", "Route", "Situation"]
