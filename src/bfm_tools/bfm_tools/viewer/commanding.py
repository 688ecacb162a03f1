"""What the page asks of the stack. Call these on the node's own thread."""

import math
import random
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Twist, Vector3
from rclpy.node import Node
from std_srvs.srv import Trigger

from bfm_core.errors import BfmError
from bfm_interfaces.action import Instruct, Prompt
from bfm_interfaces.srv import Push
from bfm_ros import qos
from bfm_ros.goal_client import SERVERS, GoalClient, SentGoal
from bfm_tools.viewer.goal_list import GoalList

SERVICES = ("stop", "estop", "rest", "reset")
PUSH_FORCE, PUSH_TIME = 210.0, 0.1  # N and s, which is 0.6 m/s


class Commander:
    def __init__(self, node: Node, goals: GoalList) -> None:
        self._goals = goals
        self._services = {name: node.create_client(Trigger, name) for name in SERVICES}
        self._push = node.create_client(Push, "sim/push")
        self._actions = {
            "instruct": GoalClient(node, Instruct, "instruct"),
            "prompt": GoalClient(node, Prompt, "prompt"),
        }
        self._teleop = node.create_publisher(Twist, "teleop", qos.RELIABLE)

    @property
    def simulated(self) -> bool:
        return self._push.service_is_ready()

    def call(self, name: str) -> "Future[str]":
        return _call(self._services[name], Trigger.Request())

    def push(self) -> "Future[str]":
        angle = random.uniform(0, math.tau)
        force = Vector3(x=PUSH_FORCE * math.cos(angle), y=PUSH_FORCE * math.sin(angle))
        return _call(self._push, Push.Request(force=force, duration=PUSH_TIME))

    def drive(self, forward: float, left: float, turn: float) -> None:
        self._teleop.publish(Twist(linear=Vector3(x=forward, y=left), angular=Vector3(z=turn)))

    def say(self, text: str) -> None:
        self._goals.add("instruct", self._send("instruct", Instruct.Goal(text=text)), text, text)

    def play(self, file: Path, fps: float, on_end: Callable[[], object]) -> None:
        sent = self._send("prompt", Prompt.Goal(kind="motion", path=str(file), fps=fps))
        sent.result.add_done_callback(lambda _: on_end())
        self._goals.add("prompt", sent, f"play {file.name}", str(file), hidden=f"{file.parent}/")

    def _send(self, action: str, goal: Any) -> SentGoal:
        if not self._actions[action].is_ready():
            raise BfmError(f"the {SERVERS[action]} is not running")
        return self._actions[action].send(goal)


def _call(service: Any, request: Any) -> "Future[str]":
    if not service.service_is_ready():
        raise BfmError(f"nothing serves {service.srv_name}")
    answer: Future[str] = Future()

    def finish(done: Any) -> None:
        if done.result().success:
            answer.set_result(done.result().message)
        else:
            answer.set_exception(BfmError(done.result().message))

    service.call_async(request).add_done_callback(finish)
    return answer
