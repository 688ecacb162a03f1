"""Model bundles, and the policies and latents that come from them."""

from bfm_core.model.model import Bank, Model
from bfm_core.model.policy import Policy

__all__ = ["Bank", "Model", "Policy"]
