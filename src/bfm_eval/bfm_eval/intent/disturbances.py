"""What goes wrong meanwhile. A dead bridge or monitor damps the robot: see the fault campaign."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from bfm_core import robot, rotations
from bfm_eval.inprocess.autonomy import AutonomousStack, Reading
from bfm_perception.leg_odometry import LegOdometry

Disturbance = Callable[[AutonomousStack, np.random.Generator], object]


def _stop(stack: AutonomousStack, _: np.random.Generator) -> None:
    assert stack.controller
    stack.controller.stop("stopped")


def _kill(node: str, restart: bool, stack: AutonomousStack, rng: np.random.Generator) -> None:
    if node == "vision":
        stack.close()
    setattr(stack, node, None)
    if restart:
        start = partial(setattr, stack, node, LegOdometry())
        stack.later(rng.uniform(0.1, 2.0), getattr(stack, f"start_{node}", start))


def _delay(stack: AutonomousStack, rng: np.random.Generator) -> None:
    queue: deque[Reading] = deque()
    length = round(np.exp(rng.uniform(np.log(0.1), np.log(5.0))) * robot.CONTROL_RATE)

    def relay(reading: Reading) -> Reading | None:
        queue.append(reading)
        return queue.popleft() if len(queue) > length else None

    stack.relay = relay


def _jump(stack: AutonomousStack, rng: np.random.Generator) -> None:
    """Either its position or its heading, by anything from a nudge to a leap."""
    size, bearing = np.exp(rng.uniform(np.log(0.05), np.log(3.0))), rng.uniform(0, 2 * np.pi)
    turns = rng.random() < 0.3
    turn = rotations.from_yaw(size * np.sign(np.sin(bearing)) * turns)
    shift = size * np.array([np.cos(bearing), np.sin(bearing), 0.0]) * (not turns)
    assert stack.odometry
    pivot = stack.odometry.position.copy()

    def relay(reading: Reading) -> Reading:
        stamp, position, quat, velocity = reading
        position = pivot + shift + rotations.rotate(turn, position - pivot)
        return stamp, position, rotations.multiply(turn, quat), velocity

    stack.relay = relay


def _set_clock(stack: AutonomousStack, rng: np.random.Generator) -> None:
    stack.clock_step += rng.choice([-3600.0, -2.0, 2.0, 3600.0])


DISTURBANCES: dict[str, Disturbance] = {
    "stop": _stop,
    **{
        f"{node} {'restarted' if restart else 'killed'}": partial(_kill, node, restart)
        for node in ("planner", "controller", "odometry", "vision")
        for restart in (False, True)
    },
    "odometry late": _delay,
    "odometry jumps": _jump,
    "clock set": _set_clock,
}
