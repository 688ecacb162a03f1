"""The command line's own node, through which it talks to a running stack."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from std_srvs.srv import Trigger

from bfm_bringup import registry
from bfm_bringup.middleware import on_loopback
from bfm_core.errors import BfmError, InputError
from bfm_interfaces.msg import RobotState, SafetyStatus
from bfm_ros import qos
from bfm_ros.goal_client import GoalClient, SentGoal
from bfm_ros.log import drop_type_hash_warnings

DISCOVERY_TIME = 8.0  # s to find a stack that may not be there
START_TIME = 120.0  # s for one that is to stand ready, on a very busy machine
REPLY_TIME = 5.0  # s after which a request is sent again
REPLY_TRIES = 4


class Client:
    """`check` is called all through every wait, and ends it by raising.

    `patience` is how many seconds to look for a service or an action.
    """

    def __init__(
        self,
        variables: dict[str, str],
        check: Callable[[], None] = lambda: None,
        patience: float = START_TIME,
        namespace: str = "",
    ) -> None:
        os.environ.update(on_loopback(variables))  # the only way to tell the DDS library
        self._check, self._patience = check, patience
        self._context, self._namespace = Context(), f"/{namespace}"
        arguments = ["--ros-args", "--disable-external-lib-logs"]
        rclpy.init(
            args=arguments, context=self._context, signal_handler_options=SignalHandlerOptions.NO
        )
        drop_type_hash_warnings()
        self.node = self._new_node(f"bfm_{os.getpid()}")
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._actions: dict[str, GoalClient] = {}
        self._statuses: deque[SafetyStatus] | None = None

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        for action in self._actions.values():
            action.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    @contextmanager
    def quiet_node(self) -> Iterator[Node]:
        """A second node, which is never spun: its subscriptions are read by hand."""
        node = self._new_node(f"{self.node.get_name()}_quiet")
        try:
            yield node
        finally:
            node.destroy_node()

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        """Spin until the condition holds. Returns False if the time runs out first."""
        deadline = time.monotonic() + timeout
        while not condition():
            self._check()
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=0.05)
        return True

    def follow(self, kind: Any, topic: str, profile: QoSProfile = qos.NEWEST) -> deque:
        """Holds the topic's newest message, as far as we have spun, from now on."""
        newest: deque = deque(maxlen=1)
        self.node.create_subscription(kind, topic, lambda message: newest.append(message), profile)
        return newest

    def safety_status(self) -> SafetyStatus:
        if self._statuses is None:
            self._statuses = self.follow(SafetyStatus, "safety_status", qos.LATCHED)
        self._find("safety_status", lambda: bool(self._statuses), self._patience)
        return self._statuses[-1]

    def wait_for_state(
        self, wanted: Callable[[RobotState], object], timeout: float = START_TIME
    ) -> bool:
        """Until the bridge publishes such a state. Returns False if the time runs out first."""
        states: list[RobotState] = []
        reader = self.node.create_subscription(RobotState, "robot_state", states.append, qos.NEWEST)
        try:
            return self.wait(lambda: states and wanted(states.pop()), timeout)
        finally:
            self.node.destroy_subscription(reader)

    def wait_until_standing(self) -> None:
        """Until the model has taken over the robot."""

        def stands(state: RobotState) -> bool:
            status = self.safety_status()
            if status.fault == "wrong_machine":
                raise InputError(status.reason)
            if status.state == SafetyStatus.STOPPED:
                raise BfmError(f"the robot was stopped while starting: {status.reason}")
            return status.state == SafetyStatus.ARMED and state.control == RobotState.COMMANDED

        if not self.wait_for_state(stands):
            reason = self.safety_status().reason
            raise BfmError(f"the robot was not standing ready after {START_TIME:.0f} s: {reason}")

    def call(self, name: str, request: Any = None, kind: Any = Trigger) -> str:
        """Call a service that answers with `success` and `message`; returns the message."""
        service = self.node.create_client(kind, name)
        try:
            self._find(name, service.service_is_ready, self._patience)
            response = self.reply(name, lambda: service.call_async(request or kind.Request()))
        finally:
            self.node.destroy_client(service)
        if not response.success:
            raise BfmError(response.message)
        return response.message

    def action(self, kind: Any, name: str) -> GoalClient:
        if name not in self._actions:
            self._actions[name] = GoalClient(self.node, kind, name)
        self._find(name, self._actions[name].is_ready, self._patience)
        return self._actions[name]

    def send(self, kind: Any, name: str, goal: Any, on_feedback: Callable[[Any], None]) -> SentGoal:
        """Start an action's goal, and wait until its server has taken it."""
        sent = self.action(kind, name).send(goal, on_feedback)
        self._follow(sent, lambda: sent.accepted)
        return sent

    def perform(self, kind: Any, name: str, goal: Any, on_feedback: Callable[[Any], None]) -> str:
        """Run a goal to its end, and raise unless it succeeds. Returns its message."""
        sent = self.send(kind, name, goal, on_feedback)
        self._follow(sent)
        result = sent.result.result()
        if result.error_code != result.NONE:
            raise (InputError if result.error_code == result.INVALID else BfmError)(result.message)
        return result.message

    def _follow(self, sent: SentGoal, until: Callable[[], bool] = lambda: False) -> None:
        """To its result at the latest. If the wait is cut short, the goal is cancelled."""
        try:
            self.wait(lambda: until() or sent.result.done(), math.inf)
        except KeyboardInterrupt:
            sent.cancel()
            deadline = time.monotonic() + REPLY_TIME
            while not sent.result.done() and time.monotonic() < deadline:
                self._executor.spin_once(timeout_sec=0.05)
            raise

    def _new_node(self, name: str) -> Node:
        return Node(
            name,
            namespace=self._namespace,
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )

    def _find(self, name: str, is_ready: Callable[[], bool], timeout: float) -> None:
        if not self.wait(is_ready, timeout):
            raise BfmError(
                f"nothing offers `{self.node.resolve_topic_name(name)}` on ROS domain "
                f"{self._context.get_domain_id()}: "
                "start the stack with `bfm up`"
            )

    def reply(self, name: str, request: Callable[[], Future]) -> Any:
        """Ask until answered: a server that has yet to discover a client drops its reply."""
        for _ in range(REPLY_TRIES):
            reply = request()
            if self.wait(reply.done, REPLY_TIME):
                return reply.result()
        raise BfmError(f"`{name}` does not answer: see the stack's output")


def connect(check: Callable[[], None] = lambda: None, namespace: str | None = None) -> Client:
    """A client of the stack that `up` or a launch file started."""
    variables = registry.client_variables()
    usual = registry.usual_namespace()
    namespace = usual if namespace is None else namespace
    known_to_be_up = (variables, namespace) == (registry.running_variables(), usual)
    return Client(variables, check, START_TIME if known_to_be_up else DISCOVERY_TIME, namespace)
