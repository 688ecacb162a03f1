"""Tracking of 10 s windows: of the LAFAN1 clips, and of the held-out part of the data set."""

from dataclasses import dataclass, replace

from bfm_core import InputError, Motion, robot
from bfm_core.arrays import Array
from bfm_core.motion.following import follow
from bfm_core.playback.drift import DriftCorrector, route_of, velocity_directions
from bfm_core.rollout import Driver, prompted, steps_in
from bfm_core.simulation import Sensors, SimulatedRobot
from bfm_core.world import FLAT, World
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.clips import held_out_clips, lafan_clips
from bfm_eval.drivers import MODEL, TEACHER, TWIST2
from bfm_eval.odometry import locator
from bfm_eval.results import Check, Record, Result, SkippedError, grouped, means

WINDOW_STEPS = steps_in(10)
_LOOK_AHEAD = steps_in(2)  # frames after a window that a policy may see
_GROUNDS = {"level": FLAT, "on bumps": World(bumps=0.03)}


@dataclass(frozen=True)
class Window:
    """`steps` of a clip from `start` seconds. The states go on past its end where the clip does."""

    clip: str
    start: float
    steps: int
    qpos: Array
    qvel: Array


def windows(clips: dict[str, Motion], shortest: int) -> list[Window]:
    """Each clip cut end to end into 10 s; what is left over counts if it has `shortest` steps."""
    found = []
    for name, motion in clips.items():
        for first in range(0, len(motion) - shortest, WINDOW_STEPS):
            steps = min(WINDOW_STEPS, len(motion) - 1 - first)
            frames = slice(first, first + steps + _LOOK_AHEAD)
            start = first / robot.CONTROL_RATE
            found.append(Window(name, start, steps, motion.qpos[frames], motion.qvel[frames]))
    if not found:
        raise InputError(f"no clip lasts {shortest / robot.CONTROL_RATE:g} s: check the folder")
    return found


def lafan(bench: Bench) -> Result:
    result, figure = _track_all(bench, windows(lafan_clips(bench.settings), WINDOW_STEPS), 16)
    survived, error = figure["survived"], figure["joint_error"]
    result.checks = [
        Check("windows survived, to 0.9 x the teacher", survived[MODEL], ">=", _of(survived, 0.9)),
        Check("windows survived, to TWIST2", survived[MODEL], ">", survived.get(TWIST2)),
        Check("joint error (rad), to 1.1 x the teacher", error[MODEL], "<=", _of(error, 1.1)),
    ]
    return result


def on_bumps(bench: Bench) -> Result:
    """The same windows, blind, on a level floor and on bumps of 3 cm."""
    cases = [(ground, *each) for ground in _GROUNDS for each in _lafan_windows(bench)]
    summary = _summary(episodes := bench.run(_track_on, cases))
    level, bumpy = (line["survived"] for line in summary)
    check = Check("windows survived, to 0.9 x those on the level", bumpy, ">=", 0.9 * level)
    return Result([check], summary, episodes)


def closed_loop(bench: Bench) -> Result:
    """The same windows, kept to their routes by the leg odometry, as the controller plays them."""
    if velocity_directions(bench.model) is None:
        raise SkippedError("the model's motions cannot be corrected")
    summary = _summary(episodes := bench.run(_track_closed, _lafan_windows(bench)))
    check = Check("distance from the clip's place (m)", summary[0]["drift"], "<=", 0.3)
    return Result([check], summary, episodes)


def held_out(bench: Bench) -> Result:
    result, figure = _track_all(bench, windows(held_out_clips(bench.settings), steps_in(1)), 12)
    survived, error = figure["survived"], figure["joint_error"]
    result.checks = [
        Check("windows survived, to the teacher", survived[MODEL], ">=", survived.get(TEACHER)),
        Check("joint error (rad), to the teacher", error[MODEL], "<=", error.get(TEACHER)),
    ]
    return result


def _of(by_policy: Record, factor: float) -> float | None:
    return factor * by_policy[TEACHER] if TEACHER in by_policy else None


def _track_all(bench: Bench, every: list[Window], quick: int) -> tuple[Result, dict[str, Record]]:
    """The result without its checks, and each figure of its summary by policy."""
    policies = [MODEL, TEACHER, TWIST2] if bench.baselines else [MODEL]
    cases = [(policy, *each) for policy in policies for each in _chosen(bench, every, quick)]
    summary = _summary(episodes := bench.run(_track, cases))
    figures = {key: {line["policy"]: line[key] for line in summary} for key in summary[0]}
    return Result(summary=summary, episodes=episodes), figures


def _chosen(bench: Bench, every: list[Window], quick: int) -> list[tuple[int, Window]]:
    count = min(len(every), bench.size(len(every), quick))
    chosen = [int((index + 0.5) * len(every) / count) for index in range(count)]
    return [(index, every[index]) for index in chosen]


def _lafan_windows(bench: Bench) -> list[tuple[int, Window]]:
    return _chosen(bench, windows(lafan_clips(bench.settings), WINDOW_STEPS), 8)


def _summary(episodes: list[Record]) -> list[Record]:
    return [
        {
            "policy": policy,
            "windows": len(group),
            "survived": sum(episode["survived"] for episode in group),
            **means(group, "joint_error", "contact_agreement", "drift", "jerk"),
        }
        for policy, group in grouped(episodes, "policy").items()
    ]


def _track_on(bench: Bench, ground: str, episode: int, window: Window) -> Record:
    world, qpos = _GROUNDS[ground], window.qpos.copy()
    qpos[:, :2] -= qpos[0, :2]
    driver = prompted(bench.model, bench.model.track(Motion(qpos, robot.CONTROL_RATE)))
    qpos[:, 2] += world.bumps
    body = bench.body(driver, episode, world=world)
    return {"policy": f"{MODEL}, {ground}", **tracked(replace(window, qpos=qpos), driver, body)}


def _track_closed(bench: Bench, episode: int, window: Window) -> Record:
    model, motion = bench.model, Motion(window.qpos, robot.CONTROL_RATE)
    body, policy, latents = bench.body(model, episode), model.policy(), model.track(motion)
    corrector, locate = DriftCorrector(route_of(motion)), locator(body, episode)

    def act(step: int, sensors: Sensors) -> Array:
        correction = corrector.velocity(step, locate(sensors)) @ velocity_directions(model)
        return policy.step(*sensors, latents[step] + correction)

    return {"policy": MODEL, **tracked(window, Driver(act, model.kp, model.kd), body)}


def _track(bench: Bench, policy: str, episode: int, window: Window) -> Record:
    if policy != MODEL and bench.baselines:
        driver = bench.baselines.tracker(policy, window.qpos, window.qvel)
    else:
        driver = prompted(bench.model, bench.model.track(Motion(window.qpos, robot.CONTROL_RATE)))
    body = bench.body(driver, episode, bench.comparison)
    return {"policy": policy, **tracked(window, driver, body)}


def tracked(window: Window, driver: Driver, body: SimulatedRobot) -> Record:
    reference = Motion(window.qpos[: window.steps + 1], robot.CONTROL_RATE)
    attempt = follow(reference, driver.act, body)
    survived = attempt.fell_at is None
    return {
        "clip": window.clip,
        "start": window.start,
        "survived": survived,
        "seconds": attempt.fell_at or reference.duration,
        "joint_error": attempt.joint_error,
        "contact_agreement": attempt.contact_agreement,
        "drift": attempt.drift if survived else None,
        "jerk": metrics.jerk(attempt.qpos) if survived else None,
    }
