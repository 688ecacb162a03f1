"""Whether a pass of the preview holds: each clip that passes is played through the whole stack."""

import time
from pathlib import Path

import numpy as np

from bfm_controller.latent_trajectory import Request
from bfm_core import InputError, Motion
from bfm_core.arrays import Array
from bfm_core.playback.leads import motion_sequence
from bfm_core.playback.preview import preview
from bfm_core.playback.trial import standing
from bfm_core.robot import CONTROL_RATE
from bfm_core.rollout import HARDEST_LANDING, LANDING_HEIGHT, has_fallen
from bfm_eval.bench import Bench
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.results import Check, Record, Result, SkippedError
from bfm_ros.lifecycle import Outcome

LONGEST = 10.0  # s of each clip


def previews(bench: Bench) -> Result:
    bench.model.require("motion")
    if bench.settings.clips is None:
        raise SkippedError("give a folder of motion files with --clips")
    paths = sorted(path for path in bench.settings.clips.rglob("*") if path.is_file())
    paths = [paths[index] for index in bench.rng().permutation(len(paths))[: bench.size(None, 6)]]
    episodes = [episode for episode in bench.run(_play, list(enumerate(paths))) if episode]
    passed = [episode for episode in episodes if not episode["refusal"]]
    whole = [episode["cpu_seconds"] for episode in episodes if episode["seconds"] > LONGEST - 0.1]
    leads = [episode["lead_travel"] for episode in passed if episode["done"]]
    checks = [
        Check("clips that pass the preview", len(passed), ">=", bench.size(100, 1)),
        Check("falls when those are played", sum(episode["fell"] for episode in passed), "<=", 0),
        Check("not played to their end", sum(not episode["done"] for episode in passed), "<=", 0),
        Check("most travel in leading in and out (m)", max(leads, default=None), "<", 1.0),
    ]
    checks += [Check("slowest preview of 10 s (s)", max(whole), "<", 0.5)] if whole else []
    return Result(checks, [{"clips": len(episodes), "passed": len(passed)}], episodes)


def _play(bench: Bench, episode: int, path: Path) -> Record | None:
    try:
        motion = Motion.load(path).trimmed(0.0, LONGEST)
    except InputError:
        return None
    sequence = motion_sequence(bench.model, motion)
    standing(bench.model)  # which the controller's worker has ready
    start = time.process_time()
    refusal = preview(bench.model, sequence).failure
    record = {"clip": path.name, "seconds": motion.duration, "refusal": refusal}
    record["cpu_seconds"] = time.process_time() - start
    if refusal:
        return record

    seed = int(bench.rng(episode).integers(2**31))
    stack = AutonomousStack(bench.model, seed)
    assert stack.controller
    mux, playing = stack.controller.mux, []
    del stack.path[:]
    stack.each_period = lambda: playing.append(bool(mux.trajectory) and not mux.blending)
    result = stack.finish(stack.prompt(Request("motion", qpos=motion.qpos, fps=motion.fps)))
    stack.run(1.5)
    stack.close()
    qpos, rows = np.array(stack.path), np.flatnonzero(playing)
    record |= {"done": result.error_code == Outcome.NONE, "message": result.message}
    record["fell"] = _lands_hard(qpos) if has_fallen(motion.qpos).any() else stack.fell
    if len(rows):
        ways = qpos[[rows[0], -1], :2] - qpos[[0, rows[-1]], :2]
        record["lead_travel"] = float(np.linalg.norm(ways, axis=1).sum())
    return record


def _lands_hard(qpos: Array) -> bool:
    sinking = -np.diff(qpos[:, 2]) * CONTROL_RATE
    return bool((sinking[qpos[1:, 2] < LANDING_HEIGHT] > HARDEST_LANDING).any())
