"""Measures a model against its targets and the baselines. docs/benchmarks.md gives the methods."""

from bfm_training.evaluation.bench import Settings
from bfm_training.evaluation.results import Check, Result
from bfm_training.evaluation.table import ROWS, Report, evaluate

__all__ = ["ROWS", "Check", "Report", "Result", "Settings", "evaluate"]
