"""Sums up episodes that each have a `measure` and an `error`, and `fell` or `met` it."""

from bfm_eval.results import Record, Result, grouped, mean


def tallied(episodes: list[Record]) -> Result:
    summary = [
        {
            "measure": measure,
            "episodes": len(runs),
            "falls": sum(run["fell"] for run in runs),
            "met": sum(run["met"] for run in runs),
            "error": mean(run["error"] for run in runs),
            "worst": max((run["error"] for run in runs if run["error"]), default=None),
        }
        for measure, runs in grouped(episodes, "measure").items()
    ]
    return Result([], summary, episodes)


def share_met(line: Record) -> float:
    return line["met"] / line["episodes"]
