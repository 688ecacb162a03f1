"""BFM-Zero's architecture: an actor and a backward encoder that share a sphere of latents."""

from bfm_core.model.bfm_zero.conventions import Conventions
from bfm_core.model.bfm_zero.writing import write_bundle

__all__ = ["Conventions", "write_bundle"]
