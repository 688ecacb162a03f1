"""A long run with changing prompts, and a short one under floods of bad messages."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Twist, Vector3
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32MultiArray
from tqdm import tqdm

from bfm_bringup.client import Client
from bfm_core import Model, robot
from bfm_core.errors import BfmError
from bfm_eval.realtime.figures import Figure
from bfm_eval.realtime.rig import BenchOptions, Rig, Tap, running
from bfm_interfaces.action import Instruct, Prompt
from bfm_interfaces.msg import BodyTarget, GroundTruth, SafetyStatus
from bfm_ros import qos
from bfm_safety.faults import Fault

PROMPT_TIME = (2.0, 6.0)  # s, after which the next one replaces it
VISIT_PERIOD = 5  # prompts, after which another program joins the network and leaves it
SETTLING_SHARE = 0.2  # of the soak, in which memory may still grow
MAX_GROWTH = 5.0  # MB
_NAMED_ALARMS = 4
REWARDS = ("move-ego-0-0.7", "move(vx=0.6) * hands(left=1.1)")
SENTENCES = ("walk forward 1 m, then turn left", "turn around", "walk back 50 cm")


class Witness:
    """Counts falls, alarms and late commands from the moment it is made."""

    def __init__(self, rig: Rig) -> None:
        self.falls, self.alarms = 0, list[str]()
        self._fallen, self._faults = False, set[str]()
        self._truth = Tap(rig.quiet_node, GroundTruth, "sim/truth")
        self._diagnostics = rig.client.follow(DiagnosticArray, "diagnostics", qos.HISTORY)
        rig.client.node.create_subscription(SafetyStatus, "safety_status", self._note, qos.RELIABLE)
        rig.pause(1.5, self.look)
        self._before = self._counts()

    def look(self) -> None:
        for message, *_ in self._truth.take():
            fallen = deserialize_message(message, GroundTruth).fallen
            self.falls += fallen and not self._fallen
            self._fallen = fallen

    def figures(self) -> Iterator[Figure]:
        commands, late = self._counts() - self._before
        names = f" ({', '.join(self.alarms[:_NAMED_ALARMS])})" if self.alarms else ""
        yield Figure("falls", self.falls, "<=", 0)
        yield Figure(f"alarms{names}", len(self.alarms), "<=", 0)
        yield Figure(f"late commands, of {commands} (%)", 100 * late / max(commands, 1), "<", 0.1)

    def _note(self, status: SafetyStatus) -> None:
        faults = set(status.faults) - {Fault.LATE_COMMAND.label}  # which has its own figure
        self.alarms += [f"{name} at {time.strftime('%X')}" for name in faults - self._faults]
        self._faults = faults

    def _counts(self) -> np.ndarray:
        if not self._diagnostics:
            raise BfmError("the safety monitor sends no diagnostics")
        values = {pair.key: pair.value for pair in self._diagnostics[-1].status[0].values}
        return np.array([int(values["commands"]), int(values["late_commands"])])


def soak(plan: BenchOptions) -> Iterator[Figure]:
    rng, seconds = np.random.default_rng(plan.options.seed), 60 * plan.minutes
    with running(plan, record=True) as rig:
        rig.client.wait_until_standing()
        rig.client.action(Instruct, "instruct")
        cmd_vel = rig.client.node.create_publisher(Twist, "cmd_vel", qos.RELIABLE)
        witness, settled = Witness(rig), dict[str, float]()
        start, kinds, given = time.monotonic(), cycle(_PROMPTS), 0
        with tqdm(total=round(seconds), leave=False, disable=None, unit="s") as progress:
            while (elapsed := time.monotonic() - start) < seconds:
                progress.update(round(elapsed) - progress.n)
                if not settled and elapsed > SETTLING_SHARE * seconds:
                    settled = {name: rig.megabytes(name) for name in rig.stack.processes}
                if rig.client.safety_status().state == SafetyStatus.STOPPED:
                    rig.client.call("reset")  # the alarm has been counted
                _give(rig, next(kinds)(rng), cmd_vel.publish, rng.uniform(*PROMPT_TIME))
                witness.look()
                rig.stack.check()
                if (given := given + 1) % VISIT_PERIOD == 0:
                    with Client(rig.variables, plan.check) as visitor:
                        visitor.wait_for_state(lambda _: True)
        yield Figure("minutes", elapsed / 60, ">=", 30)
        yield from witness.figures()
        if settled:
            growth, name = max((rig.megabytes(name) - was, name) for name, was in settled.items())
            yield Figure(f"memory growth of the worst node, {name} (MB)", growth, "<", MAX_GROWTH)


def _give(rig: Rig, prompt: object, steer: Callable[[Twist], None], seconds: float) -> None:
    if isinstance(prompt, Twist):
        rig.client.call("stop")
        rig.pause(0.6)
        rig.pause(seconds, lambda: steer(prompt))
        return
    kind, name = (Prompt, "prompt") if isinstance(prompt, Prompt.Goal) else (Instruct, "instruct")
    result = rig.client.send(kind, name, prompt, lambda _: None).result
    rig.pause(seconds)
    if result.done() and (ended := result.result()).error_code == ended.INVALID:
        raise BfmError(f"a prompt of the soak was refused: {ended.message}")


def _twist(rng: np.random.Generator) -> Twist:
    forward, left, turn = rng.uniform((-0.4, -0.3, -1.0), (1.0, 0.3, 1.0))
    return Twist(linear=Vector3(x=forward, y=left), angular=Vector3(z=turn))


def _pose(rng: np.random.Generator) -> Prompt.Goal:
    names = ["left_shoulder_pitch", "right_shoulder_pitch"]
    joints = JointState(name=names, position=rng.uniform(-2.0, 0.3, 2).tolist())
    return Prompt.Goal(kind="goal", joints=joints, height=rng.uniform(0.55, 0.76))


def _reach(rng: np.random.Generator) -> Prompt.Goal:
    x, y, z = rng.uniform((0.1, -0.5, 0.4), (0.6, 0.1, 1.5))
    target = BodyTarget(body=BodyTarget.RIGHT_HAND, position=Point(x=x, y=y, z=z))
    return Prompt.Goal(kind="partial", targets=[target])


def _motion(rng: np.random.Generator) -> Prompt.Goal:
    swing = robot.per_joint(0.0, shoulder_pitch=0.8, elbow=0.5, waist_yaw=0.3)
    phase = np.arange(300)[:, None] / rng.uniform(8, 16) + rng.uniform(0, 6, robot.NUM_JOINTS)
    qpos = np.tile(robot.stand_qpos(), (len(phase), 1))
    qpos[:, 7:] += swing * np.sin(phase)
    return Prompt.Goal(kind="motion", qpos=qpos.ravel().tolist(), fps=robot.CONTROL_RATE)


_PROMPTS: tuple[Callable[[np.random.Generator], object], ...] = (
    lambda rng: Prompt.Goal(kind="velocity", velocity=_twist(rng)),
    _pose,
    lambda rng: Prompt.Goal(kind="reward", reward=str(rng.choice(REWARDS))),
    _motion,
    _twist,
    _reach,
    lambda rng: Instruct.Goal(text=str(rng.choice(SENTENCES))),
    lambda _: Prompt.Goal(kind="stand"),
)


@contextmanager
def _ordinary_priority() -> Iterator[None]:
    """A real-time process that never sleeps takes a core from the stack, whatever it sends."""
    policy, parameters = os.sched_getscheduler(0), os.sched_getparam(0)
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(0, policy, parameters)


def floods(plan: BenchOptions) -> Iterator[Figure]:
    stand = Model.load(plan.options.model or None).stand
    speeds = (math.nan, math.inf, 1e30, -1e30, 0.0)
    twists = [Twist(linear=Vector3(x=speed), angular=Vector3(z=speed)) for speed in speeds]
    latents = [stand * math.nan, stand[:5], stand * 1e30, np.zeros(30_000), stand]
    with running(plan) as rig:
        rig.client.wait_until_standing()
        witness, node = Witness(rig), rig.client.node
        cmd_vel = node.create_publisher(Twist, "cmd_vel", qos.ANY_NEWEST)
        latent = node.create_publisher(Float32MultiArray, "latent", qos.ANY_NEWEST)
        volley = [(cmd_vel, serialize_message(twist)) for twist in twists]
        volley += [(latent, serialize_message(Float32MultiArray(data=z.tolist()))) for z in latents]
        sent, start = 0, time.monotonic()
        with _ordinary_priority():
            while time.monotonic() - start < plan.seconds:
                plan.check()
                for publisher, message in 10 * volley:
                    publisher.publish(message)
                sent += 10 * len(volley)
                witness.look()
        rig.pause(1.5, witness.look)
        yield Figure("messages a second", sent / plan.seconds)
        yield from witness.figures()
