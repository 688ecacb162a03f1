"""State-to-command latency and CPU: our three processes, and a plain single-process node."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.intake import PERIOD_MS
from bfm_bridge.protocol import LOW_CMD, LOW_STATE
from bfm_bringup.client import START_TIME
from bfm_bringup.nodes import NodeSpec
from bfm_core.errors import BfmError
from bfm_eval.realtime.figures import Figure
from bfm_eval.realtime.rig import BenchOptions, Rig, Tap, running
from bfm_sim.g1 import BUILT_IN_KP

OURS = ("bridge", "safety", "controller")
ROUNDS = 3  # the two take turns, as a machine's speed drifts
WARM_UP = 2.0  # s
LOOK_PERIOD = 0.047  # s; out of step with the control period, so that we favour no phase of it


@dataclass
class Measured:
    delays: list[float] = field(default_factory=list)  # ms
    rate: float = 0.0  # Hz of lowstate
    cpu: dict[str, float] = field(
        default_factory=lambda: defaultdict(float)
    )  # percent of one core, by node

    @property
    def median(self) -> float:
        return float(np.median(self.delays))

    @property
    def slowest_percent(self) -> float:
        return float(np.percentile(self.delays, 99))


def latency(plan: BenchOptions) -> Iterator[Figure]:
    ours, plain = Measured(), Measured()
    model = {"model": plan.options.model}
    baseline = NodeSpec("bfm_eval", "plain", "bfm_eval.realtime.plain_node", model)
    for _ in range(ROUNDS):
        with running(plan, lambda nodes: [n for n in nodes if n.name in (*OURS, "sim")]) as rig:
            rig.client.wait_until_standing()
            real_time = rig.is_real_time("controller")
            _measure(rig, plan, OURS, ours)
            if not rig.armed:
                reason = rig.client.safety_status().reason
                raise BfmError(f"the machine is too busy to measure: {reason}")
        with running(plan, lambda nodes: [baseline, *(n for n in nodes if n.name == "sim")]) as rig:
            _measure(rig, plan, ("plain",), plain)

    yield Figure("bfm: at real-time priority (1 is yes)", real_time)
    yield Figure("plain node: lowstate (Hz)", plain.rate)
    yield Figure("bfm: lowstate (Hz)", ours.rate)
    yield Figure("plain node: median latency (ms)", plain.median)
    yield Figure("plain node: 99th percentile (ms)", plain.slowest_percent)
    yield Figure("plain node: CPU (% of a core)", plain.cpu["plain"])
    yield Figure("bfm: median latency (ms)", ours.median, "<=", plain.median)
    yield Figure("bfm: 99th percentile (ms)", ours.slowest_percent, "<=", plain.slowest_percent)
    yield Figure("bfm: CPU (% of a core)", sum(ours.cpu.values()), "<=", plain.cpu["plain"] / 2)
    for name, share in ours.cpu.items():
        yield Figure(f"  of which the {name} node", share)


def _measure(rig: Rig, plan: BenchOptions, names: tuple[str, ...], measured: Measured) -> None:
    """From the sending of each period's first state to the coming of the next command."""
    states, commands = (
        Tap(rig.quiet_node, LowState, "lowstate"),
        Tap(rig.quiet_node, LowCmd, "lowcmd"),
    )
    if not rig.client.wait(
        lambda: any(is_policys(each) for each, *_ in commands.take()), START_TIME
    ):
        raise BfmError("no commands came to measure")
    rig.pause(WARM_UP, lambda: [*states.take(), *commands.take()])

    arrived: list[tuple[bytes, float, float]] = []
    came = []
    start, cpu = time.monotonic(), {name: rig.cpu_seconds(name) for name in names}
    while (elapsed := time.monotonic() - start) < plan.seconds / ROUNDS:
        plan.check()
        time.sleep(LOOK_PERIOD)
        arrived += states.take()
        came += [at for _, _, at in commands.take()]
    for name in names:
        measured.cpu[name] += 100 * (rig.cpu_seconds(name) - cpu[name]) / elapsed / ROUNDS
    rig.stack.check()

    sent = period_starts([(int(LOW_STATE.decode(each)["tick"]), at) for each, at, _ in arrived])
    answered = [at for at in sent[2:] if came and at < came[-1]]
    if not answered:
        raise BfmError("too few commands came to measure: give more --seconds")
    measured.rate += (len(arrived) - 1) / (arrived[-1][1] - arrived[0][1]) / ROUNDS
    measured.delays += list(1000 * (np.array(came)[np.searchsorted(came, answered)] - answered))


def period_starts(states: list[tuple[int, float]]) -> list[float]:
    """Of the states' ticks and times, the time of each period's first: a tick may come twice."""
    return [at for (old, _), (new, at) in pairwise(states) if new // PERIOD_MS != old // PERIOD_MS]


def is_policys(command: bytes) -> bool:
    return bool(LOW_CMD.decode(command)["motor_cmd"]["kp"][0] != BUILT_IN_KP)
