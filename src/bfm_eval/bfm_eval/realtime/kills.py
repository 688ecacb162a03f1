"""Kills and stops real processes while the robot walks, and times the damping."""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import product

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from std_srvs.srv import Trigger
from tqdm import tqdm
from unitree_hg.msg import LowCmd

from bfm_bridge.protocol import LOW_CMD, is_damping
from bfm_core.errors import BfmError
from bfm_eval.realtime.figures import Figure
from bfm_eval.realtime.rig import BenchOptions, Rig, Tap, running
from bfm_interfaces.msg import GroundTruth, SafetyStatus
from bfm_ros import qos

SIGNALS = (signal.SIGKILL, signal.SIGSTOP)
WALK = Twist(linear=Vector3(x=0.5))
WALK_TIME = (2.0, 3.0)  # s, drawn for each trial so that it strikes anywhere in the stride
WATCH_TIME = 3.0  # s
STANDING_HEIGHT, STANDING_SPEED = 0.65, 0.15  # m and m/s
RECOVERY_TIME = 30.0  # s, after which a new stack is started
FRESH_STACKS = 3  # in a row for one trial


class Trials:
    """One robot serves for as long as it can be brought back to its feet."""

    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._rig, self._client, self._rng = rig, rig.client, rng
        self._client.wait_until_standing()
        self._truth = self._client.follow(GroundTruth, "sim/truth")
        self._cmd_vel = self._client.node.create_publisher(Twist, "cmd_vel", qos.RELIABLE)
        self._estop = self._client.node.create_client(Trigger, "estop")
        self._lowcmd = Tap(rig.quiet_node, LowCmd, "lowcmd")

    def walk(self) -> bool:
        """Bring the robot to a walk, whatever the last trial did. Returns whether that worked."""
        if not self._client.wait(self._is_ready, RECOVERY_TIME):
            return False
        self._rig.pause(0.6)  # a cmd_vel that ran through a fault must lapse first
        start = self._truth[-1].qpos[:2]
        self._rig.pause(self._rng.uniform(*WALK_TIME), lambda: self._cmd_vel.publish(WALK))
        return self._rig.armed and math.dist(start, self._truth[-1].qpos[:2]) > 0.5

    def stays_standing(self, number: signal.Signals) -> float:
        self._rig.stack.processes["controller"].send_signal(number)
        fell = []
        self._rig.pause(WATCH_TIME, lambda: fell.append(self._truth[-1].fallen))
        stood = self._stands() and not any(fell)
        self._revive("controller", number)
        return float(stood)

    def damping_delay(self, name: str, number: signal.Signals) -> float:
        delay = self._time_damping(lambda: self._rig.stack.processes[name].send_signal(number))
        self._revive(name, number)
        self._client.wait(lambda: self._client.safety_status().state == SafetyStatus.STOPPED, 20)
        return delay

    def estop_delay(self) -> float:
        return self._time_damping(lambda: self._estop.call_async(Trigger.Request()))

    def _time_damping(self, act: Callable[[], object]) -> float:
        """Milliseconds until damping is on lowcmd; infinite unless nothing else follows it."""
        list(self._lowcmd.take())
        start = time.time()
        act()
        self._rig.pause(1.0)
        seen = [(at, is_damping(LOW_CMD.decode(message))) for message, _, at in self._lowcmd.take()]
        first = next((at for at, damps in seen if damps), math.inf)
        undone = any(at > first and not damps for at, damps in seen)
        return math.inf if undone else 1000 * (first - start)

    def _revive(self, name: str, number: signal.Signals) -> None:
        if number == signal.SIGSTOP:
            self._rig.stack.processes[name].send_signal(signal.SIGCONT)
        else:
            self._rig.stack.processes[name].wait()
            self._rig.stack.start(name)

    def _is_ready(self) -> bool:
        if self._client.safety_status().state == SafetyStatus.STOPPED:
            self._client.call("reset")
        return (
            bool(self._truth)
            and self._rig.armed
            and self._stands()
            and self._estop.service_is_ready()
        )

    def _stands(self) -> bool:
        truth = self._truth[-1]
        return truth.qpos[2] > STANDING_HEIGHT and math.hypot(*truth.qvel[:2]) < STANDING_SPEED


def kills(plan: BenchOptions) -> Iterator[Figure]:
    rng, fewer = np.random.default_rng(plan.options.seed), math.ceil(plan.trials / 4)
    with ExitStack() as resources:
        robot = Trials(resources.enter_context(running(plan)), rng)

        def repeat(count: int, trial: Callable[..., float], *arguments: object) -> list[float]:
            nonlocal robot
            results = []
            for _ in tqdm(range(count), leave=False, disable=None, unit="trial"):
                fresh_stacks = 0
                while not robot.walk():
                    if (fresh_stacks := fresh_stacks + 1) > FRESH_STACKS:
                        raise BfmError("the robot does not get to walk: is the machine too busy?")
                    resources.close()
                    robot = Trials(resources.enter_context(running(plan)), rng)
                results.append(trial(robot, *arguments))
            return results

        for number in SIGNALS:
            stood = repeat(plan.trials, Trials.stays_standing, number)
            measure = f"{number.name} of the controller: left standing, of {plan.trials}"
            yield Figure(measure, sum(stood), ">=", math.ceil(0.95 * plan.trials))
        for name, number in product(("safety", "bridge"), SIGNALS):
            delays = repeat(fewer, Trials.damping_delay, name, number)
            measure = f"{number.name} of the {name} node: slowest damping of {fewer} (ms)"
            yield Figure(measure, max(delays), "<=", 100)
        delays = repeat(fewer, Trials.estop_delay)
        yield Figure(f"estop: slowest damping of {fewer} (ms)", max(delays), "<=", 20)
