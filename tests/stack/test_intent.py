"""Stops, dying nodes and a wall, through all the nodes. The tests share one robot, in order."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from stack_rig import running_rig
from std_msgs.msg import String

from bfm_bringup.client import Client
from bfm_bringup.network import private_network
from bfm_bringup.nodes import StackOptions
from bfm_bringup.supervisor import Stack
from bfm_interfaces.action import Instruct
from bfm_interfaces.msg import RobotState, SafetyStatus
from bfm_ros import qos

Result = Instruct.Result
WALL = '<mujoco><worldbody><geom type="box" pos="1.6 0 1" size=".05 3 1"/></worldbody></mujoco>'
PLAIN_CLIENT = """
import rclpy
from rclpy.action import ActionClient
from bfm_interfaces.action import Prompt
rclpy.init()
node = rclpy.create_node("plain")
client, goal = ActionClient(node, Prompt, "prompt"), Prompt.Goal(kind="velocity")
goal.velocity.angular.z = 0.8
client.wait_for_server()
client.send_goal_async(goal)
rclpy.spin(node)
"""


@pytest.fixture(scope="module")
def stack(graphics, tmp_path_factory):
    (scene := tmp_path_factory.mktemp("intent") / "wall.xml").write_text(WALL)
    with running_rig(scene=str(scene)) as rig:
        rig.listen(String, "guard_status", qos.HISTORY)
        yield rig


def kill(rig, name):
    rig.stack.processes[name].kill()
    rig.stack.processes[name].wait()


def turn_rate(rig, seconds=0.5):
    start = rig.pose
    rig.advance(seconds)
    return abs(rig.moved_since(start)[2]) / seconds


def test_a_stop_just_after_a_sentence_cancels_it(rig):
    start, sent = rig.pose, rig.send(Instruct.Goal(text="wave, then walk back 1 m"))
    rig.client.call("stop")
    assert rig.finish(sent).error_code == Result.STOPPED
    assert np.abs(rig.moved_since(start)).max() < 0.1


def test_a_walk_stops_short_of_a_wall(rig):
    result = rig.finish(rig.send(Instruct.Goal(text="walk 5 m")))
    assert (result.error_code, result.message[:8]) == (Result.FAILED, "blocked:")
    assert 0.9 < rig.pose[0] < 1.35
    assert any(status.data.startswith("blocked") for status in rig.seen["guard_status"])


def test_a_walk_fails_when_the_odometry_dies(rig):
    start, sent = rig.pose, rig.send(Instruct.Goal(text="walk back 2 m"))
    rig.advance_until(lambda: rig.moved_since(start)[0] < -0.2)
    kill(rig, "odometry")
    result = rig.finish(sent)
    assert result.error_code == Result.FAILED and "odometry" in result.message
    assert rig.moved_since(start)[0] > -1.0
    rig.stack.restart("odometry")
    last = rig.latest("odom")
    rig.advance_until(lambda: rig.client.wait(lambda: rig.latest("odom") is not last, 0.3), 600.0)


def test_a_plain_clients_held_prompt_lapses_when_it_is_killed(rig):
    command, variables = [sys.executable, "-c", PLAIN_CLIENT], os.environ | rig.network.variables
    with subprocess.Popen(command, env=variables) as client:
        try:
            rig.advance_until(lambda: rig.client.wait(bool, 0.3) or turn_rate(rig) > 0.5, 600.0)
            rig.advance(1.0)
            assert turn_rate(rig) > 0.5
        finally:
            client.kill()
    rig.advance(1.6)
    assert turn_rate(rig) < 0.15


def test_a_dead_planners_prompt_lapses_and_its_client_gets_a_result(rig):
    sent = rig.send(Instruct.Goal(text="crouch for 100 seconds"))
    rig.advance_until(lambda: rig.truth.qpos[2] < 0.65, 600.0)
    kill(rig, "planner")
    rig.advance(2.5)
    assert rig.truth.qpos[2] > 0.72
    rig.wait(sent.future.done)
    assert (sent.result.error_code, sent.result.message) == (
        Result.NOT_READY,
        "the planner has gone",
    )


def test_in_real_time_a_node_that_is_held_up_only_slows_the_simulator():
    network, options = private_network(), StackOptions(without=("camera", "perception", "planner"))
    with (
        network.claim,
        Stack(options, network.variables) as stack,
        Client(network.variables) as client,
    ):
        client.wait_until_standing()
        statuses = []
        client.node.create_subscription(SafetyStatus, "safety_status", statuses.append, qos.LATCHED)
        states = client.follow(RobotState, "robot_state")
        assert client.wait(lambda: states and statuses, 60.0)
        for name in ("safety", "bridge", "controller"):
            stack.processes[name].send_signal(signal.SIGSTOP)
            time.sleep(0.5)
            stack.processes[name].send_signal(signal.SIGCONT)
            until = states[-1].time + 0.5
            assert client.wait_for_state(lambda state, until=until: state.time > until)
        assert {status.state for status in statuses} == {SafetyStatus.ARMED}
