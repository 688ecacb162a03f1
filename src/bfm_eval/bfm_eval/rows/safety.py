"""The fault campaign: every fault of the safety monitor's table, in every activity."""

from itertools import product

from bfm_core.interaction.cue import INTERACTION
from bfm_eval.bench import Bench
from bfm_eval.objects.engaging import STATES, Setting
from bfm_eval.results import Check, Record, Result, grouped
from bfm_eval.safety.activities import ACTIVITIES, trajectory
from bfm_eval.safety.episodes import ARMING_FAULTS, HARD_LANDING, arming_episode, fault_episode
from bfm_eval.safety.quirks import quirky_episode
from bfm_eval.safety.scenarios import SCENARIOS
from bfm_safety.faults import Fault

_REPEATS = 8
_QUIRKY_ROBOTS, _QUIRKY_TIME = 8, 225.0  # s each, so 30 minutes in all


def safety(bench: Bench) -> Result:
    repeats = range(bench.size(_REPEATS, 1))
    cases = [(name, activity) for _, name, activity in product(repeats, SCENARIOS, ACTIVITIES)]
    if bench.settings.quick:  # each scenario once, with the activities in turn
        cases = list(zip(SCENARIOS, ACTIVITIES * len(SCENARIOS), strict=False))
    if INTERACTION in bench.model.manifest.inputs:
        engaged = [(name, state) for _, name, state in product(repeats[:2], SCENARIOS, STATES)]
        cases += engaged[:: bench.size(1, 15)]
    cases += [(fault.name, "arming") for _, fault in product(repeats, ARMING_FAULTS)]
    episodes = bench.run(_episode, [(*case, index) for index, case in enumerate(cases)])
    seconds, robots = bench.size((_QUIRKY_TIME, _QUIRKY_ROBOTS), (10.0, 2))
    quirky = bench.run(_quirky_episode, [(seconds, number) for number in range(robots)])
    minutes = sum(one["seconds"] for one in quirky) / 60

    def count(key: str, among: list[Record] = episodes) -> int:
        return sum(bool(one.get(key)) for one in among)

    def largest(key: str, among: list[Record]) -> float | None:
        return max((one[key] for one in among if one.get(key) is not None), default=None)

    summary = [
        {
            "fault": label,
            "response": Fault[label.upper()].response.name.lower(),
            "episodes": len(group),
            "wrong": count("wrong", group),
            "fell": count("fell", group),
            "longest_delay": largest("delay", group),
            "fastest_descent": largest("landing_speed", group),
        }
        for label, group in grouped(episodes, "fault").items()
    ]
    broken = count("bad_commands", episodes + quirky)
    checks = [
        Check("episodes", len(episodes), ">=", bench.size(1000, len(Fault))),
        Check("with a response other than the table's", count("wrong"), "<=", 0),
        Check("with a command that is not finite or out of limits", broken, "<=", 0),
        Check("with a false alarm before the fault", count("false_alarms"), "<=", 0),
        Check("in which the robot fell, though the fault did not push it", count("fell"), "<=", 0),
        Check("in which it threw or dropped its box, undamped", count("threw"), "<=", 0),
        Check(
            "fastest descent in a lowering (m/s)",
            largest("landing_speed", episodes),
            "<",
            HARD_LANDING,
        ),
        Check("most force on a hand in a lowering (N)", largest("hand_force", episodes), "<=", 0),
        Check(
            "minutes of a sound robot with quirks", minutes, ">=", round(robots * seconds / 60, 2)
        ),
        Check("false stops and holds in them", sum(len(one["stops"]) for one in quirky), "<=", 0),
    ]
    return Result(checks, summary, episodes + quirky)


def _quirky_episode(bench: Bench, seconds: float, number: int) -> Record:
    seed = int(bench.rng(number, 1).integers(2**31))
    record = quirky_episode(bench.model, seconds, number, seed)
    return {"scenario": "quirks", "activity": "all", "seed": seed, **record}


def _episode(bench: Bench, name: str, activity: str, index: int) -> Record:
    rng = bench.rng(index)
    seed = int(rng.integers(2**31))
    if activity == "arming":
        record = arming_episode(bench.model, Fault[name], seed)
    elif activity in STATES:
        record = fault_episode(bench.model, name, Setting.drawn(activity, rng), seed)
    else:
        record = fault_episode(bench.model, name, trajectory(activity, bench.model, rng), seed)
    return {"scenario": name.lower(), "activity": activity, "seed": seed, **record}
