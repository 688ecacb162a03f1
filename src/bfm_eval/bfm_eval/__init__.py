"""Measures a model against its targets and the baselines. docs/benchmarks.md gives the methods.

Rows import `bfm_training` only when they run, since colcon does not install it.
"""

from bfm_eval.bench import EvalSettings
from bfm_eval.results import Check, Result
from bfm_eval.table import ROWS, EvalReport, evaluate

__all__ = ["ROWS", "Check", "EvalReport", "EvalSettings", "Result", "evaluate"]
