"""Model bundles, and the policies and latents that come from them."""

# Importing an architecture makes it known to `Model.load`.
import bfm_core.model.bfm_zero.model
import bfm_core.model.clocked
import bfm_core.model.wrapped  # noqa: F401
from bfm_core.model.model import Model
from bfm_core.model.policy import Policy

__all__ = ["Model", "Policy"]
