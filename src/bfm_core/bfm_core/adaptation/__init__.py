"""Few-shot adaptation: searches in simulation for a better prompt, with the weights frozen."""

from bfm_core.adaptation.one_latent import adapt_goal, adapt_reward
from bfm_core.adaptation.search import Adaptation, Search
from bfm_core.adaptation.sequence import adapt_motion

__all__ = ["Adaptation", "Search", "adapt_goal", "adapt_motion", "adapt_reward"]
