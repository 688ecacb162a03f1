"""Faults and dying processes, through all the nodes. The tests share one robot, in order."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, Vector3
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rosbags.highlevel import AnyReader
from stack_rig import VISION, is_damping, running_rig
from std_msgs.msg import Float32MultiArray
from unitree_hg.msg import LowCmd

from bfm_bridge.protocol import LOW_CMD
from bfm_core import BfmError
from bfm_interfaces.action import Instruct, Prompt
from bfm_interfaces.msg import RobotState, SafetyStatus
from bfm_interfaces.srv import Gantry, Inject
from bfm_tools.bags.reader import Bag
from bfm_tools.replay.run import Replay

WALK = Prompt.Goal(kind="velocity", velocity=Twist(linear=Vector3(x=0.5)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("faults")


@pytest.fixture(scope="module")
def stack(folder):
    file = folder / "parameters.yaml"
    file.write_text("sim: {ros__parameters: {patience: 1.0, state_period_ms: 20}}")
    with running_rig(params_file=str(file), record=str(folder / "bag"), without=VISION) as rig:
        rig.listen(LowCmd, "lowcmd", raw=True)
        rig.listen(DiagnosticArray, "diagnostics")
        yield rig


def reaches(rig, state, limit=60.0):
    rig.advance_until(lambda: rig.latest("safety_status").state == state, limit)
    return rig.latest("safety_status")


def reset(rig):
    rig.client.call("reset")
    rig.advance_until(lambda: rig.latest("robot_state").control == RobotState.COMMANDED)


def change_state(rig, transition):
    service = rig.node.create_client(ChangeState, "controller/change_state")
    rig.wait(service.service_is_ready)
    request = ChangeState.Request(transition=Transition(id=transition))
    assert rig.client.reply("change_state", lambda: service.call_async(request)).success


def kill(rig, name):
    rig.stack.processes[name].kill()
    rig.stack.processes[name].wait()


def test_every_node_listens_on_loopback_only_and_the_control_path_shares_no_memory(stack):
    for name, node in stack.stack.processes.items():
        process = Path(f"/proc/{node.pid}")
        if name in ("bridge", "safety", "controller"):
            assert "/dev/shm/fastrtps" not in (process / "maps").read_text()
        open_files = {os.path.basename(os.path.realpath(file)) for file in process.glob("fd/*")}
        sockets = [line.split() for line in (process / "net/udp").read_text().splitlines()[1:]]
        addresses = {row[1].split(":")[0] for row in sockets if f"socket:[{row[9]}]" in open_files}
        assert addresses == {"0100007F"}, name


def test_the_guards_come_before_the_controller_where_real_time_is_allowed(stack):
    priority = {
        name: os.sched_getparam(process.pid).sched_priority
        for name, process in stack.stack.processes.items()
    }
    if not priority["controller"]:
        pytest.skip("this user may not ask for real-time priority")
    assert min(priority["bridge"], priority["safety"]) > priority["controller"] > priority["sim"]
    for name in ("bridge", "safety"):  # one ordinary thread could hold up all the others
        threads = os.listdir(f"/proc/{stack.stack.processes[name].pid}/task")
        assert {os.sched_getparam(int(each)).sched_priority for each in threads} == {priority[name]}
    if os.geteuid() == 0:
        status = Path(f"/proc/{stack.stack.processes['bridge'].pid}/status").read_text()
        assert int(status.partition("VmLck:")[2].split()[0]) > 0


def test_floods_of_nonsense_do_not_disturb_the_stand(stack):
    cmd_vel, latent = (
        stack.publisher(Twist, "cmd_vel"),
        stack.publisher(Float32MultiArray, "latent"),
    )
    nonsense = [[np.nan] * 97, [], [np.inf], [1.0] * 30_000]

    def flood():
        for data in nonsense * 10:
            cmd_vel.publish(Twist(linear=Vector3(x=np.nan), angular=Vector3(z=np.inf)))
            latent.publish(Float32MultiArray(data=data))

    start = stack.pose
    stack.advance(1.0, flood)
    assert np.abs(stack.moved_since(start)).max() < 0.05
    assert stack.latest("safety_status").state == SafetyStatus.ARMED


def test_a_killed_controller_leaves_the_robot_standing_and_its_successor_resumes(stack):
    stack.send(WALK)
    stack.advance(1.5)
    kill(stack, "controller")
    assert reaches(stack, SafetyStatus.HOLDING, 1.0).fault == "controller_silent"
    stack.advance(2.0)
    assert np.linalg.norm(stack.truth.qvel[:2]) < 0.15

    first = len(stack.seen["lowcmd"])
    assert stack.stack.restart("controller")
    stack.wait(lambda: stack.node.count_publishers("command") > 1)  # the dead one lingers
    reaches(stack, SafetyStatus.ARMED, 600.0)
    stack.advance(0.5)
    targets = [LOW_CMD.decode(each)["motor_cmd"]["q"] for each in stack.seen["lowcmd"][first:]]
    assert np.abs(np.diff(targets, axis=0)).max() < 0.3
    assert not any(truth.fallen for truth in stack.seen["sim/truth"])


@pytest.mark.parametrize("how", ["stopped", "deactivated"])
def test_prompts_are_refused_while_the_monitor_balances(stack, how):
    controller = stack.stack.processes["controller"]
    if how == "stopped":
        controller.send_signal(signal.SIGSTOP)
    else:
        change_state(stack, Transition.TRANSITION_DEACTIVATE)
    reaches(stack, SafetyStatus.HOLDING, 1.0)
    if how == "stopped":
        controller.send_signal(signal.SIGCONT)
    else:
        change_state(stack, Transition.TRANSITION_ACTIVATE)
    stack.advance(0.3)
    result = stack.finish(stack.send(WALK))
    # A controller that has just woken may hear of the hold only after it has taken the goal.
    assert result.error_code == result.NOT_READY or how == "stopped"
    assert "no commands from the controller" in result.message
    reaches(stack, SafetyStatus.ARMED)
    assert not stack.truth.fallen


def test_an_emergency_stop_damps_ends_the_plan_and_latches(stack):
    sent = stack.send(Instruct.Goal(text="wait 60 s"))
    stack.advance_until(lambda: sent.feedback)
    # From here on a rope keeps it upright, so that each test can start from an armed robot.
    stack.client.call("sim/gantry", Gantry.Request(attached=True, lift=-0.03), Gantry)
    stack.client.call("estop")
    stack.wait(lambda: is_damping(stack.latest("lowcmd")))
    result = stack.finish(sent)
    assert (result.error_code, "emergency stop" in result.message) == (result.STOPPED, True)

    stack.advance(1.5)
    assert stack.finish(stack.send(Prompt.Goal(kind="stand"))).error_code == result.NOT_READY
    with pytest.raises(BfmError, match="reset"):
        stack.client.call("arm")
    assert is_damping(stack.latest("lowcmd"))
    reset(stack)


def test_a_second_commander_is_named_and_brings_the_robot_down(stack):
    rival = stack.publisher(LowCmd, "lowcmd")
    stack.wait(lambda: rival.get_subscription_count() >= 4)
    junk = LOW_CMD.encode(LOW_CMD.blank())  # for another machine type, so the robot ignores it
    while "idle_rival" not in stack.latest("safety_status").faults:
        stack.advance(0.1)
    stack.advance(0.5, lambda: rival.publish(junk))
    assert reaches(stack, SafetyStatus.STOPPED).fault == "rival_commands"
    stack.node.destroy_publisher(rival)
    reset(stack)


def test_an_injected_fault_reaches_diagnostics_with_its_cause_and_next_step(stack):
    with pytest.raises(BfmError, match="needs a joint"):
        stack.client.call("sim/inject", Inject.Request(fault="winding_heat", value=125.0), Inject)
    heat = Inject.Request(fault="winding_heat", joint="left_ankle_roll", value=125.0, duration=1.5)
    stack.client.call("sim/inject", heat, Inject)
    reaches(stack, SafetyStatus.STOPPED, 8.0)

    def entries():
        found = (entry for array in stack.seen["diagnostics"] for entry in array.status)
        return [entry for entry in found if entry.name == "/safety: motor_overheated"]

    stack.wait(entries)
    assert "left_ankle_roll_joint at 125 C" in entries()[0].message
    values = {pair.key: pair.value for pair in entries()[0].values}
    assert values == {"response": "lower", "next_step": "let it cool, then run `bfm reset`"}
    reset(stack)


@pytest.mark.parametrize(
    ("name", "fault"), [("safety", "monitor_restarted"), ("bridge", "bridge_lost")]
)
def test_the_survivor_damps_and_the_successor_waits_for_a_reset(stack, name, fault):
    kill(stack, name)
    if name == "safety":
        stack.advance_until(lambda: stack.latest("robot_state").control == RobotState.TIMED_OUT, 1)
    stack.wait(lambda: is_damping(stack.latest("lowcmd")))
    first = len(stack.seen["lowcmd"])
    assert stack.stack.restart(name)
    assert reaches(stack, SafetyStatus.STOPPED, 600.0).fault == fault
    expected = RobotState.DAMPED if name == "safety" else RobotState.BUILT_IN
    stack.advance_until(lambda: stack.latest("robot_state").control == expected)
    stack.advance(0.3)
    assert all(map(is_damping, stack.seen["lowcmd"][first:]))
    assert "rival_commands" not in stack.latest("safety_status").faults
    reset(stack)


def test_the_bag_holds_every_event(stack, folder):
    recorder = stack.stack.processes["recorder"]
    recorder.terminate()
    recorder.wait()
    with AnyReader([folder / "bag"]) as bag:
        raw = bag.messages(bag.topics["/diagnostics"].connections)
        arrays = [bag.deserialize(data, connection.msgtype) for connection, _, data in raw]
    recorded = {entry.name for array in arrays for entry in array.status}
    assert {entry.name for array in stack.seen["diagnostics"] for entry in array.status} <= recorded


def test_the_bag_replays_through_all_those_faults(folder):
    for comparison in Replay(Bag(folder / "bag")).comparisons.values():
        assert comparison.compared > 1000 and not comparison.stretches
