"""Motion tokens: tracking through them, free running, pushes, text, paths, and their cost."""

import time
from contextlib import suppress
from itertools import combinations

import numpy as np

from bfm_core import BfmError, Motion, robot
from bfm_core.arrays import Array
from bfm_core.generative.behaviour import behaving
from bfm_core.generative.route import Route, random_waypoints
from bfm_core.generative.tokens import FollowPath, Generator, Tokeniser
from bfm_core.motion.following import joint_error
from bfm_core.rollout import Driver, Trace, prompted, roll_out, steps_in
from bfm_core.simulation import Sensors
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.clips import held_out_clips, lafan_clips
from bfm_eval.generative import monotony
from bfm_eval.odometry import locator
from bfm_eval.results import Check, Record, Result, SkippedError, grouped, mean
from bfm_eval.rows.tracking import WINDOW_STEPS, Window, tracked, windows

# One description for each of the ten largest upright categories of the data set.
PROMPTS = {
    "walk around": "walk",
    "run": "run",
    "jump": "jump",
    "crouch": "crouch",
    "dance": "dance",
    "practise martial arts": "martial",
    "gesture while talking": "gesture",
    "work out": "exercise",
    "mime an animal": "mime",
    "reach up": "bend_reach",
}
_PUSH, _PUSH_STEPS = 0.6, steps_in(4)  # m/s; the steps between pushes
_PATH_LENGTH, _NEAR = 10.0, 0.3  # m


def tracking(bench: Bench) -> Result:
    settings, result, sets = bench.settings, Result(), {}
    Tokeniser(bench.model)  # says what the bundle lacks
    if settings.dataset or not settings.lafan:
        sets["held-out"] = windows(held_out_clips(settings), steps_in(1))
    if settings.lafan:
        sets["LAFAN1"] = windows(lafan_clips(settings), WINDOW_STEPS)
    for name, every in sets.items():
        chosen = list(enumerate(every))[:: bench.size(1, len(every) // 6 + 1)]
        episodes = bench.run(
            _track, [(way, *case) for way in ("latents", "tokens") for case in chosen]
        )
        survived = {}
        for way, group in grouped(episodes, "through").items():
            survived[way] = sum(episode["survived"] for episode in group)
            error = mean(episode["joint_error"] for episode in group)
            result.summary.append(_line(f"{name} through {way}", len(group), survived[way], error))
        ratio = survived["tokens"] / max(survived["latents"], 1)
        result.checks.append(
            Check(f"{name} windows survived, tokens to latents", ratio, ">=", 0.97)
        )
        result.episodes += episodes
    return result


def free_running(bench: Bench) -> Result:
    """Without text, and again for the commonest request."""
    result, seconds = Result(), bench.size(60, 12)
    for words, count in (("", bench.size(50, 3)), ("dance", bench.size(20, 2))):
        episodes = bench.run(_run_freely, [(words, seed, seconds) for seed in range(count)])
        name, upright = words or "free running", [each for each in episodes if not each["fell"]]
        openings = [each.pop("opening") for each in episodes]
        whole = [opening for opening in openings if len(opening) == max(map(len, openings))]
        apart = [joint_error(*pair) for pair in combinations(whole, 2)]
        stillest = min((each["stillest"] for each in upright), default=None)
        repeat = min((each["closest_repeat"] for each in upright), default=None)
        result.checks += [
            Check(f"{name}: share that never fall", len(upright) / count, ">=", 0.95),
            Check(f"{name}: motion in the stillest 3 s (rad)", stillest, ">", monotony.FROZEN),
            Check(f"{name}: closest repeat of 10 s (rad)", repeat, ">", monotony.LOOPED),
            Check(f"{name}: likest two seeds (rad)", min(apart, default=None), ">", 0.05),
        ]
        result.summary.append(_line(f"{name} for {seconds} s", count, len(upright)))
        result.episodes += episodes
    return result


def pushes(bench: Bench) -> Result:
    episodes = bench.run(_push, [(seed, bench.size(5, 2)) for seed in range(bench.size(20, 2))])
    count, fell = (sum(each[key] for each in episodes) for key in ("pushes", "fell"))
    check = Check(f"share of {_PUSH} m/s pushes survived", 1 - fell / max(count, 1), ">=", 0.95)
    return Result([check], [_line("pushes while running freely", count, count - fell)], episodes)


def text(bench: Bench) -> Result:
    """A sample that falls counts as misnamed."""
    from bfm_eval.generative.classifier import Classifier  # needs torch
    from bfm_training.dataset import load_dataset

    Tokeniser(bench.model)  # says what the bundle lacks, before a classifier is trained in vain
    if bench.settings.dataset is None:
        raise SkippedError("give the folder that `bfm dataset` built with --dataset")
    sources = load_dataset(bench.settings.dataset, "train")[:: bench.size(1, 7)]
    classify = Classifier(sources, bench.settings.seed)
    unseen = load_dataset(bench.settings.dataset, "held_out")
    known = sum(classify(clip.motion.qpos) == clip.category for clip in unseen)
    cases = [
        (words, seed, bench.size(10, 4)) for words in PROMPTS for seed in range(bench.size(10, 1))
    ]
    episodes = []
    for (words, seed, _), trace in zip(cases, bench.run(_sample, cases), strict=True):
        named = "a fall" if trace.fell else classify(trace.qpos)
        episodes.append(
            {"text": words, "seed": seed, "named": named, "right": named == PROMPTS[words]}
        )
    summary = [_line("held-out clips, named right", len(unseen), known)] + [
        _line(f"{words!r}, named right", len(group), sum(each["right"] for each in group))
        for words, group in grouped(episodes, "text").items()
    ]
    right = mean(episode["right"] for episode in episodes)
    return Result([Check("share of texts named right", right, ">=", 0.8)], summary, episodes)


def paths(bench: Bench) -> Result:
    """By the stack's leg odometry. A path's error is the farthest that this strays from it."""
    episodes = bench.run(_follow, [(seed,) for seed in range(bench.size(30, 2))])
    errors, count = [each["error"] for each in episodes], len(episodes)
    met = sum(each["arrived"] and each["error"] <= _NEAR for each in episodes)
    check = Check(f"path, by the adapter: share within {_NEAR} m", met / count, ">=", 1.0)
    line = _line("path, by the adapter", count, met, mean(errors)) | {"worst": max(errors)}
    return Result([check], [line], episodes)


def speed(bench: Bench) -> Result:
    """The CPU time of a policy step and a generator step together. One in five samples a frame."""
    driver, costs = behaving(bench.model, Generator(bench.model, "dance")), []

    def timed(step: int, sensors: Sensors) -> Array:
        start = time.thread_time()
        targets = driver.act(step, sensors)
        costs.append(1000 * (time.thread_time() - start))
        return targets

    roll_out(
        bench.body(driver, 0), Driver(timed, driver.kp, driver.kd), steps_in(bench.size(20, 4))
    )
    slow = float(np.percentile(costs, 99))
    return Result([Check("control step with tokens, 99th percentile (ms)", slow, "<", 5)])


def _line(measure: str, episodes: int, met: int, error: float | None = None) -> Record:
    return {"measure": f"tokens: {measure}", "episodes": episodes, "met": met, "error": error}


def _track(bench: Bench, through: str, episode: int, window: Window) -> Record:
    motion, tokeniser = Motion(window.qpos, robot.CONTROL_RATE), Tokeniser(bench.model)
    if through == "tokens":
        driver = prompted(bench.model, tokeniser.latents(tokeniser.tokenise(motion)))
    else:
        driver = prompted(bench.model, bench.model.track(motion))
    return {"through": through, **tracked(window, driver, bench.body(driver, episode))}


def _generator(bench: Bench, words: str, seed: int, task: FollowPath | None = None) -> Generator:
    return Generator(bench.model, words, seed=int(bench.rng(seed, 1).integers(2**32)), task=task)


def _sample(bench: Bench, words: str, seed: int, seconds: float) -> Trace:
    driver = behaving(bench.model, _generator(bench, words, seed))
    return roll_out(bench.body(driver, seed), driver, steps_in(seconds))


def _run_freely(bench: Bench, words: str, seed: int, seconds: float) -> Record:
    trace = _sample(bench, words, seed, seconds)
    record = {"text": words, "seed": seed, "fell": trace.fell, "opening": trace.qpos[:WINDOW_STEPS]}
    if trace.fell:
        return record | {"seconds": len(trace) / robot.CONTROL_RATE}
    return record | {
        "stillest": monotony.stillest(trace.qpos),
        "closest_repeat": monotony.closest_repeat(trace.qpos),
        "jerk": metrics.jerk(trace.qpos),
    }


def _push(bench: Bench, seed: int, count: int) -> Record:
    driver = behaving(bench.model, _generator(bench, "", 1000 + seed))
    body, pushed = bench.body(driver, seed), 0
    fell = roll_out(body, driver, _PUSH_STEPS).fell
    for angle in bench.rng(seed, 2).uniform(0, 2 * np.pi, count):
        if not fell:
            body.push(_PUSH * np.array([np.cos(angle), np.sin(angle)]))
            fell, pushed = roll_out(body, driver, _PUSH_STEPS).fell, pushed + 1
    return {"seed": seed, "pushes": pushed, "fell": fell}


def _follow(bench: Bench, seed: int) -> Record:
    waypoints = random_waypoints(bench.rng(seed, 3), _PATH_LENGTH)
    generator, places = _generator(bench, "", seed, FollowPath(waypoints)), list[Array]()
    body = bench.body(bench.model, seed)
    driver = behaving(bench.model, generator, locator(body, seed, places))
    with suppress(BfmError):  # it gave up
        roll_out(body, driver, steps_in(6 * _PATH_LENGTH), stop=lambda *_: generator.done)
    return {
        "arrived": generator.done,
        "seconds": len(places) / robot.CONTROL_RATE,
        "error": float(Route(waypoints).distances_to(np.array(places)[:, :2]).max()),
    }
