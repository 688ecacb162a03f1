"""A whole stack in lockstep, whose simulated time moves only when a test says so."""

import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import ListParameters
from std_msgs.msg import Float64

from bfm_bridge import protocol
from bfm_bringup.client import START_TIME, Client
from bfm_bringup.network import private_network
from bfm_bringup.nodes import StackOptions, stack_nodes
from bfm_bringup.supervisor import Stack, node_command
from bfm_core import rotations
from bfm_interfaces.action import Instruct, Interact, Prompt
from bfm_interfaces.msg import GroundTruth, RobotState, SafetyStatus
from bfm_ros import qos
from bfm_ros.messages import from_stamp

STRIDE = 0.1  # s of simulated time between two looks at the stack
VISION = ("camera", "perception")  # slow, so left out where nothing is to be seen
UNHURRIED = str(Path(__file__).with_name("unhurried.yaml"))


@dataclass
class Sent:
    handle: object
    future: object
    feedback: list

    @property
    def result(self):
        return self.future.result()


class Rig:
    def __init__(self, stack, client, network):
        self.stack, self.client, self.node, self.network = stack, client, client.node, network
        self.seen = defaultdict(list)
        self.client.wait_until_standing()
        self.client.action(Instruct, "instruct")
        self.node.create_subscription(
            GroundTruth, "sim/truth", self.seen["sim/truth"].append, qos.EVERY
        )
        self.wait(lambda: self.seen["sim/truth"])
        self._run_until = self.publisher(Float64, "sim/run_until")
        self.listen(Odometry, "odom", qos.NEWEST)
        self.listen(RobotState, "robot_state", qos.NEWEST)
        self.listen(SafetyStatus, "safety_status", qos.LATCHED)
        self.advance(1.0)

    def listen(self, kind, topic, profile=qos.EVERY, **options):
        """Collect a topic in `seen`, from its first message on."""
        self.node.create_subscription(kind, topic, self.seen[topic].append, profile, **options)
        self.advance_until(lambda: self.seen[topic])

    def publisher(self, kind, topic):
        publisher = self.node.create_publisher(kind, topic, qos.RELIABLE)
        self.wait(publisher.get_subscription_count)
        # That we know of a reader does not mean that it knows of us.
        for reader in self.node.get_subscriptions_info_by_topic(publisher.topic_name):
            self._greet(f"{reader.node_namespace.rstrip('/')}/{reader.node_name}")
        return publisher

    def _greet(self, name):
        """DDS announces our writers in order, so a node that hears a new one knows the others."""
        if name.rpartition("/")[2] in self.stack.processes:
            service = self.node.create_client(ListParameters, f"{name}/list_parameters")
            self.wait(service.service_is_ready)
            self.client.reply(name, lambda: service.call_async(ListParameters.Request()))
            self.node.destroy_client(service)

    def wait(self, condition):
        assert self.client.wait(condition, START_TIME)

    def latest(self, topic):
        return self.seen[topic][-1]

    def wait_for_odometry(self):
        """Lockstep waits only for the control path, so on a busy machine the odometry lags."""
        self.wait(lambda: from_stamp(self.latest("odom").header.stamp) > self.truth.time - 0.05)
        return self.latest("odom")

    @property
    def truth(self):
        return self.latest("sim/truth")

    @property
    def pose(self):
        """True x, y and heading."""
        return np.array([*self.truth.qpos[:2], rotations.twist(self.truth.qpos[3:7])])

    def moved_since(self, pose):
        """Forward, left and turn, in the frame of an earlier pose."""
        change = self.pose - pose
        moved = rotations.rotate(rotations.from_yaw(-pose[2]), change)
        return np.array([*moved[:2], rotations.wrap_angle(change[2])])

    def advance(self, seconds, each_stride=lambda: None):
        for _ in range(round(seconds / STRIDE)):
            each_stride()
            self._run_to(round(self.truth.time + STRIDE, 3))

    def _run_to(self, time):
        self._run_until.publish(Float64(data=time))
        self.wait(lambda: self.truth.time >= time)

    def advance_until(self, condition, limit=60.0, each_stride=lambda: None):
        deadline = self.truth.time + limit
        while not condition():
            assert self.truth.time < deadline
            self.advance(STRIDE, each_stride)

    def send(self, goal):
        (kind,) = (each for each in (Prompt, Interact, Instruct) if isinstance(goal, each.Goal))
        feedback = []
        handle = self.client.send(kind, kind.__name__.lower(), goal, feedback.append)
        return Sent(handle, handle.result, feedback)

    def finish(self, sent):
        self.advance_until(sent.future.done)
        return sent.result


@contextmanager
def running_rig(network=None, log=None, **options):
    options = StackOptions(lockstep=True, speed=0.0, **options)
    with ExitStack() as resources:
        if not network:
            network = private_network()
            resources.enter_context(network.claim)
        stack = resources.enter_context(Stack(options, network.variables, log))
        client = resources.enter_context(Client(network.variables, namespace=options.namespace))
        yield Rig(stack, client, network)


@contextmanager
def bare_simulator(lockstep=False, **parameters):
    """The simulator alone, as a robot that has just been switched on."""
    network, options = private_network(), StackOptions(lockstep=lockstep, speed=3.0**lockstep)
    (sim,) = (node for node in stack_nodes(options) if node.name == "sim")
    sim.parameters.update({"state_period_ms": 20} | parameters)
    command = node_command(sim, options)
    with network.claim, subprocess.Popen(command, env=os.environ | network.variables) as process:
        try:
            yield network
        finally:
            process.terminate()


def is_damping(message):
    return protocol.is_damping(protocol.LOW_CMD.decode(message))
