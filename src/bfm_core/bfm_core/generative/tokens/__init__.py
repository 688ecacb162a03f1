"""Motion tokens: a quantised latent, a transformer over it, and adapters for tasks."""

from bfm_core.generative.tokens.generator import Generator, generate
from bfm_core.generative.tokens.path import FollowPath
from bfm_core.generative.tokens.task import Task
from bfm_core.generative.tokens.tokeniser import Tokeniser

__all__ = ["FollowPath", "Generator", "Task", "Tokeniser", "generate"]
