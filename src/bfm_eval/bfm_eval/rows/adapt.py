"""Few-shot adaptation: a one-leg stand under a load, and tracking on a slippery floor."""

import time
from dataclasses import replace

from bfm_core import Motion
from bfm_core.adaptation import Search, adapt_goal, adapt_motion
from bfm_core.prompts import pose_from_joints
from bfm_core.simulation import REALISTIC
from bfm_eval.bench import Bench
from bfm_eval.clips import lafan_clips
from bfm_eval.results import Check, Record, Result, SkippedError

ONE_LEG = {"left_hip_pitch": -0.7, "left_knee": 1.3}  # rad
PAYLOAD = 4.0  # kg
FRICTION = 0.3
_CLIP_PART = (10.0, 20.0)  # s of the first clip
_CPU_LIMIT = 300  # s


def adapt(bench: Bench) -> Result:
    if bench.settings.quick:
        raise SkippedError("a search has no quick size: run this row without --quick")
    cases: list[tuple[Motion | None]] = [(None,)]
    skipped = []
    try:
        first = next(iter(lafan_clips(bench.settings).values()))
        cases.append((first.trimmed(*_CLIP_PART),))
    except SkippedError as reason:
        skipped = [{"case": f"slippery floor: skipped: {reason}"}]
    one_leg, *tracking = summary = bench.run(_adapt, cases)
    checks = [Check("one leg: balance (s)", one_leg["after"], ">", 15)]
    for floor in tracking:
        share = floor["after"] / floor["before"]
        checks.append(Check("slippery floor: share of the error left", share, "<=", 0.75))
        checks.append(
            Check("slippery floor: falls", floor["falls_after"], "<=", floor["falls_before"])
        )
    longest = max(case["cpu_seconds"] for case in summary)
    checks.append(Check("longest search (s of CPU)", longest, "<=", _CPU_LIMIT))
    return Result(checks, summary + skipped)


def _adapt(bench: Bench, motion: Motion | None) -> Record:
    search = Search(seed=bench.settings.seed)
    start = time.process_time()
    if motion is None:
        case, figure = "one leg", "balance_seconds"
        search = replace(search, conditions=replace(REALISTIC, payload=PAYLOAD))
        found = adapt_goal(bench.model, pose_from_joints(ONE_LEG), search)
    else:
        case, figure = "slippery floor", "joint_error"
        search = replace(search, conditions=replace(REALISTIC, friction=FRICTION))
        found = adapt_motion(bench.model, motion, search)
    return {
        "case": case,
        "figure": figure.replace("_", " "),
        "before": found.before[figure],
        "after": found.after[figure],
        "falls_before": found.before["falls"],
        "falls_after": found.after["falls"],
        "cpu_seconds": time.process_time() - start,
    }
