"""The stack as a part of a larger system: two robots, teleoperation, and the examples."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from sensor_msgs.msg import Joy
from stack_rig import running_rig

from bfm_bringup.cli import main
from bfm_interfaces.action import Instruct
from bfm_interfaces.srv import Inject

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FORWARD, TURN = Twist(linear=Vector3(x=0.5)), Twist(angular=Vector3(z=0.6))
UNUSED = ("viewer", "perception", "camera")


@pytest.fixture(scope="module")
def parameters(tmp_path_factory):
    file = tmp_path_factory.mktemp("integration") / "parameters.yaml"
    file.write_text("/**/sim: {ros__parameters: {state_period_ms: 20}}")
    return str(file)


@pytest.fixture(scope="module")
def stack(parameters):
    options = {"namespace": "one", "attended": True, "without": UNUSED, "params_file": parameters}
    with running_rig(**options) as rig:
        yield rig


def run_example(rig, name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    environment = os.environ | rig.network.variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as example:
        try:
            rig.advance_until(lambda: example.poll() is not None, 300.0)
        finally:
            example.kill()
        assert example.returncode == 0
        return example.stdout.read()


def test_two_robots_in_two_namespaces_obey_different_commands_at_once(rig, parameters):
    with running_rig(rig.network, namespace="two", without=UNUSED, params_file=parameters) as other:
        starts = rig.pose, other.pose
        walk = rig.send(Instruct.Goal(text="walk forward 1 m"))
        turn = other.send(Instruct.Goal(text="turn right"))
        rig.advance_until(lambda: other.advance(0.1) or (walk.future.done() and turn.future.done()))
        assert rig.moved_since(starts[0]) == pytest.approx([1, 0, 0], abs=0.2)
        assert other.moved_since(starts[1]) == pytest.approx([0, 0, -np.pi / 2], abs=0.2)
        topics = {name for name, _ in rig.node.get_topic_names_and_types()}
        assert {t for t in topics if t[:5] not in ("/one/", "/two/")} <= {
            "/rosout",
            "/parameter_events",
        }
        assert main(["estop", "--namespace", "two"]) == 0
        other.advance_until(lambda: other.truth.fallen, 5.0)


def test_the_square_example_ends_where_it_began(rig):
    start, first = rig.pose, len(rig.seen["sim/truth"])
    assert run_example(rig, "square.py", "--ros-args", "-r", "__ns:=/one").count("reached") == 4
    rig.advance(1.5)
    path = np.array([truth.qpos[:2] for truth in rig.seen["sim/truth"][first:]])
    assert np.linalg.norm(path - start[:2], axis=1).max() == pytest.approx(2 * 2**0.5, abs=0.3)
    assert np.linalg.norm(rig.moved_since(start)[:2]) < 0.3


def test_the_client_example_gives_a_sentence(rig):
    start = rig.pose
    assert "1 steps done" in run_example(
        rig, "client.py", "turn left", "--ros-args", "-r", "__ns:=/one"
    )
    assert rig.moved_since(start)[2] == pytest.approx(np.pi / 2, abs=0.2)


def test_a_stamped_velocity_drives_too(rig):
    start, stamped = rig.pose, rig.publisher(TwistStamped, "cmd_vel_stamped")
    rig.advance(3.0, lambda: stamped.publish(TwistStamped(twist=FORWARD)))
    assert rig.moved_since(start)[0] > 1.0


def test_teleoperation_ends_a_plan_and_outranks_cmd_vel_until_it_lapses(rig):
    teleop, cmd_vel = rig.publisher(Twist, "teleop"), rig.publisher(Twist, "cmd_vel")
    plan = rig.send(Instruct.Goal(text="walk back 5 m"))
    rig.advance_until(lambda: plan.feedback and plan.feedback[-1].step)
    rig.advance_until(lambda: teleop.publish(TURN) or plan.future.done())
    assert plan.result.error_code == plan.result.PREEMPTED

    rig.advance(1.5, lambda: teleop.publish(TURN))
    start = rig.pose
    rig.advance(2.0, lambda: (teleop.publish(TURN), cmd_vel.publish(FORWARD)))
    assert rig.moved_since(start) == pytest.approx([0, 0, 1.2], abs=0.3)
    start = rig.pose
    rig.advance(3.0, lambda: cmd_vel.publish(FORWARD))
    assert np.linalg.norm(rig.moved_since(start)[:2]) > 0.8


def test_a_gamepad_drives_only_while_enabled(rig):
    joy, start = rig.publisher(Joy, "joy"), rig.pose
    axes = [0.0, 1.0, 0.0, 0.05]
    rig.advance(1.5, lambda: joy.publish(Joy(axes=axes, buttons=[0] * 5)))
    assert np.abs(rig.moved_since(start)).max() < 0.15
    rig.advance(2.5, lambda: joy.publish(Joy(axes=axes, buttons=[0, 0, 0, 0, 1])))
    assert rig.moved_since(start)[0] > 1.0 and abs(rig.moved_since(start)[2]) < 0.2


def test_the_remotes_button_a_ends_a_plan(rig):
    rig.advance(1.0)
    plan = rig.send(Instruct.Goal(text="wait 30 seconds"))
    rig.advance_until(lambda: plan.feedback and plan.feedback[-1].step)
    rig.client.call(
        "sim/inject", Inject.Request(fault="buttons", value=256.0, duration=0.2), Inject
    )
    assert rig.finish(plan).error_code == plan.result.STOPPED
