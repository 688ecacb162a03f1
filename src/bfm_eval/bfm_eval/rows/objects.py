"""Sitting, carrying, pushing, kicking and knocking over, each from one sentence and the camera."""

from bfm_core.interaction.cue import INTERACTION
from bfm_eval.bench import Bench
from bfm_eval.inprocess.vision import require_graphics
from bfm_eval.objects.episodes import episode
from bfm_eval.results import Check, Record, Result, SkippedError, grouped, mean

# The episodes of each task, and the share of them that must succeed.
TARGETS = {
    "sit": (100, 0.9),
    "carry": (100, 0.85),
    "push": (50, 0.8),
    "kick": (50, 0.8),
    "knock over": (50, 0.8),
}


def objects(bench: Bench) -> Result:
    if INTERACTION not in bench.model.manifest.inputs:
        raise SkippedError(f"this model has no input {INTERACTION}")
    require_graphics()
    cases = [
        (task, number, index)
        for number, (task, (count, _)) in enumerate(TARGETS.items())
        for index in range(bench.size(count, count // 5))
    ]
    episodes = bench.run(_episode, cases)
    tasks = grouped(episodes, "task")
    summary = [
        {
            "task": task,
            "episodes": len(group),
            "done": sum(not one["wrong"] for one in group),
            **{
                key: sum(one[key] for one in group)
                for key in ("fell", "false_success", "false_failure")
            },
            "seconds": mean(one["seconds"] for one in group),
        }
        for task, group in tasks.items()
    ]
    checks = [
        Check(
            f"{task}: share done", mean(not one["wrong"] for one in group), ">=", TARGETS[task][1]
        )
        for task, group in tasks.items()
    ]
    checks += [
        Check("share with a fall", mean(one["fell"] for one in episodes), "<", 0.02),
        Check("false reports of success", sum(one["false_success"] for one in episodes), "<=", 0),
    ]
    return Result(checks, summary, episodes)


def _episode(bench: Bench, task: str, number: int, index: int) -> Record:
    seed = int(bench.rng(number, index).integers(2**31))
    return {"seed": seed, **episode(bench.model, task, seed)}
