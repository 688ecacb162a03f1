"""From a sentence to a plan, by a grammar that refuses whatever it does not fully understand."""

from bfm_planner.language.grammar import parse

__all__ = ["parse"]
