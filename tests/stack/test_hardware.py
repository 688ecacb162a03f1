"""The stack with a real robot's parameters, and the simulator standing in for that robot."""

import io
import json
import signal
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import cyclone_peer
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from mcap.reader import NonSeekingReader
from stack_rig import bare_simulator, is_damping
from test_commands import bfm, home, message_counts, started  # noqa: F401
from unitree_hg.msg import LowCmd, LowState

from bfm_bringup.client import START_TIME, Client
from bfm_bringup.network import private_network
from bfm_bringup.nodes import StackOptions
from bfm_bringup.supervisor import Stack
from bfm_cli.hardware import Operator
from bfm_core import BfmError, InputError, Model, robot
from bfm_interfaces.action import Prompt
from bfm_interfaces.msg import GroundTruth, JointCommand, RobotState, SafetyStatus
from bfm_interfaces.srv import Gantry
from bfm_ros import qos
from bfm_ros.graph import robot_listens

# Only the clock differs from config/g1.yaml, so that a busy machine cannot fail these tests.
IN_LOCKSTEP = """
bridge: {ros__parameters: {trust_tick: true, patience: 3.0}}
safety: {ros__parameters: {max_latency: 0.0, patience: 3.0}}
"""


@pytest.fixture(scope="module")
def g1(tmp_path_factory):
    """The tests share it, in order."""
    file = tmp_path_factory.mktemp("hardware") / "parameters.yaml"
    file.write_text(IN_LOCKSTEP)
    options = StackOptions("g1", lockstep=True, params_file=str(file))
    with ExitStack() as resources:
        network = resources.enter_context(bare_simulator(True, gantry=True, state_period_ms=1))
        stack = resources.enter_context(Stack(options, network.variables))
        client = resources.enter_context(Client(network.variables))
        g1 = SimpleNamespace(
            stack=stack, client=client, lowcmds=[], truths=client.follow(GroundTruth, "sim/truth")
        )
        client.node.create_subscription(LowCmd, "lowcmd", g1.lowcmds.append, qos.EVERY, raw=True)
        yield g1


def wait_for(g1, state, fault=""):
    def reached():
        status = g1.client.safety_status()
        return (status.state, status.fault) == (state, fault)

    assert g1.client.wait(reached, START_TIME), g1.client.safety_status()


def winch(g1, lift):
    g1.client.call("sim/gantry", Gantry.Request(attached=True, lift=lift), Gantry)


def answering(monkeypatch, g1, text):
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    return Operator(g1.client, yes=False)


def test_nothing_is_sent_until_the_operator_confirms(g1, monkeypatch):
    wait_for(g1, SafetyStatus.DISARMED)
    with pytest.raises(BfmError, match="start pose"):
        g1.client.call("arm")
    for text in ("", "y\n", "no\n"):
        with pytest.raises(InputError, match="not confirmed"):
            answering(monkeypatch, g1, text).arm()
    assert g1.client.wait_for_state(lambda state: state.control == RobotState.BUILT_IN)
    assert g1.client.wait(lambda: len(g1.lowcmds) > 100, START_TIME)
    assert len(set(g1.lowcmds)) == 1  # the built-in controller's, which are no obstacle
    assert not g1.client.safety_status().faults


def test_it_ramps_in_the_gantry_and_arms_only_on_its_feet(g1, monkeypatch):
    Operator(g1.client, yes=True).arm()
    wait_for(g1, SafetyStatus.READY, "feet_unloaded")
    np.testing.assert_allclose(g1.truths[-1].qpos[7:], robot.STAND_POSE, atol=0.15)
    with pytest.raises(BfmError, match="feet do not carry"):
        answering(monkeypatch, g1, "yes\n").arm()
    winch(g1, -0.05)
    wait_for(g1, SafetyStatus.READY)
    answering(monkeypatch, g1, "Yes\n").arm()
    wait_for(g1, SafetyStatus.ARMED)
    g1.client.perform(Prompt, "prompt", Prompt.Goal(kind="stand", duration=0.5), print)


def test_raw_latents_and_tokens_are_refused(g1):
    goals = [Prompt.Goal(kind=kind, tokens=[128] * 24) for kind in ("tokens", "generate")]
    for goal in (*goals, Prompt.Goal(kind="latents", latents=Model.load().stand.tolist())):
        with pytest.raises(InputError, match="--allow-latents"):
            g1.client.perform(Prompt, "prompt", goal, print)


def test_a_prompt_that_falls_or_lacks_the_floor_is_refused(g1):
    supine = robot.stand_qpos()
    supine[2:7] = 0.1, 0.71, 0, -0.7, 0
    for goal, cause in (
        (Prompt.Goal(kind="goal", qpos=supine.tolist()), "in its preview"),
        (Prompt.Goal(kind="reward", reward="move(vx=0.6)", duration=4.0), "--free-floor"),
    ):
        with pytest.raises(InputError, match=cause):
            g1.client.perform(Prompt, "prompt", goal, print)
    assert np.abs(g1.truths[-1].qpos[:2]).max() < 0.3


def test_the_way_back_returns_the_robot_to_its_own_controller(g1, monkeypatch, capsys):
    with pytest.raises(BfmError, match="being driven"):
        g1.client.call("hand_back")
    winch(g1, -0.01)
    first = len(g1.lowcmds)
    answering(monkeypatch, g1, "yes\nyes\n").disarm()
    assert "the built-in controller is back" in capsys.readouterr().out
    assert g1.client.wait_for_state(lambda state: state.control == RobotState.BUILT_IN)
    assert any(map(is_damping, g1.lowcmds[first:]))
    assert g1.client.wait(lambda: not is_damping(g1.lowcmds[-1]), START_TIME)
    assert not g1.truths[-1].fallen


def test_when_every_node_is_told_to_exit_the_robot_is_lowered_first(g1):
    winch(g1, 0.08)
    g1.client.call("reset")
    wait_for(g1, SafetyStatus.DISARMED)
    Operator(g1.client, yes=True).arm()
    wait_for(g1, SafetyStatus.READY, "feet_unloaded")
    winch(g1, -0.05)
    wait_for(g1, SafetyStatus.READY)
    Operator(g1.client, yes=True).arm()
    g1.client.call("sim/gantry", Gantry.Request(), Gantry)
    wait_for(g1, SafetyStatus.ARMED)

    for process in g1.stack.processes.values():
        process.send_signal(signal.SIGINT)
    wait_for(g1, SafetyStatus.LOWERING, "shutdown")
    assert g1.client.wait(lambda: is_damping(g1.lowcmds[-1]), START_TIME)
    assert g1.truths[-1].qpos[2] < 0.35
    assert g1.client.wait(lambda: len(g1.stack.ended()) == len(g1.stack.processes), START_TIME)


def checks(*arguments):
    result = bfm("doctor", "--json", *arguments)
    found = {check["check"]: check for check in json.loads(result.stdout)["checks"]}
    assert result.returncode == any(not check["ok"] for check in found.values())
    return found


def topics_so_far(folder):
    """Those with a message in a bag that is still being written."""
    topics = set()
    for path in folder.glob("runs/g1-*/**/*.mcap"):
        with path.open("rb") as stream, suppress(Exception):  # its end is missing, or cut anywhere
            for _, channel, _ in NonSeekingReader(stream).iter_messages(log_time_order=False):
                topics.add(channel.topic)
    return topics


def test_shadow_mode_computes_and_records_and_cannot_write(tmp_path, monkeypatch):
    topics = {"/lowstate", "/command", "/approved", "/diagnostics"}
    reach = ("--robot", "g1", "--interface", "lo", "--fast-dds")
    commands, surveyed = [], {}

    def note(diagnostics):
        if diagnostics.status[0].name == "/bridge: survey":
            surveyed.update({pair.key: pair.value for pair in diagnostics.status[0].values})

    with bare_simulator() as network, Client(network.variables) as client:
        network.claim.close()  # for `up` to take
        client.node.create_subscription(JointCommand, "approved", commands.append, qos.NEWEST)
        client.node.create_subscription(DiagnosticArray, "diagnostics", note, qos.HISTORY)
        with started("up", *reach, "--shadow", until="nothing is sent") as up:
            assert client.wait(lambda: topics_so_far(tmp_path) >= topics, START_TIME)
            commands.clear()
            assert client.wait(lambda: len(commands) > 50, START_TIME)
            assert client.wait(lambda: "repeats in" in surveyed.get("tick", ""), START_TIME)
            assert "N m RMS" in surveyed["torque estimate"]
            for service in ("prepare", "estop"):
                with pytest.raises(BfmError, match=r"shadow mode|use the remote"):
                    client.call(service)
            assert client.node.count_publishers("lowcmd") == 1  # the built-in controller
            assert client.node.count_publishers("api/motion_switcher/request") == 0
            up.send_signal(signal.SIGINT)
            assert up.wait() == 0
    (bag,) = tmp_path.glob("runs/g1-*")
    assert message_counts(bag).keys() >= topics


def test_the_doctor_names_what_is_wrong_and_its_remedy():
    with bare_simulator(mode_machine=9) as network, Client(network.variables) as client:
        client.node.create_publisher(LowCmd, "lowcmd", qos.RELIABLE)
        assert client.wait(lambda: client.node.count_publishers("lowstate"), START_TIME)
        found = checks("--interface", "lo")
    well = (
        "interface",
        "RMW",
        "domain",
        "CRC",
        "remote",
        "motion switcher",
        "lowcmd reader",
        "model",
    )
    assert all(found[name]["ok"] for name in well)
    assert found["domain"]["found"] == str(network.domain)
    assert "the dual-arm rig" in found["machine type"]["found"]
    assert "at least 100 Hz" in found["state rate"]["remedy"]
    assert found["competing publishers"]["found"] == "another ROS node has a lowcmd publisher"
    assert "never steps back" in found["tick"]["found"]
    assert "sends at rest" in found["remote"]["found"]
    assert "ms" in found["inference time"]["found"]


def test_only_the_robots_own_subscription_shows_that_it_hears_lowcmd():
    network = private_network()
    with network.claim, Client(network.variables) as client, client.quiet_node() as simulator:
        node = client.node
        simulator.create_publisher(LowState, "lowstate", qos.RELIABLE)
        for _ in range(3):  # as the bridge, the recorder and the doctor do
            node.create_subscription(LowCmd, "lowcmd", print, qos.ANY_EVERY)
        assert client.wait(lambda: node.count_subscribers("lowcmd") == 3, START_TIME)
        assert not robot_listens(node, "lowcmd")
        peer = cyclone_peer.Peer(network.domain)  # no ROS node, like a G1's programs
        reader = peer.reader("rt/lowcmd", cyclone_peer.LowCmd)
        assert client.wait(lambda: reader and robot_listens(node, "lowcmd"), START_TIME)


def test_the_doctor_explains_a_missing_interface():
    assert "name the one" in checks("--interface", "nonesuch0")["interface"]["remedy"]
