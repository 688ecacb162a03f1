"""Stopping, through all the nodes. The tests share one robot, in order."""

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from stack_rig import bare_simulator, running_rig
from unitree_hg.msg import LowCmd

from bfm_bridge.protocol import LOW_CMD, damping_command
from bfm_bringup.client import START_TIME, Client
from bfm_bringup.nodes import StackOptions
from bfm_bringup.supervisor import Stack
from bfm_core import BfmError
from bfm_interfaces.action import Instruct, Prompt
from bfm_interfaces.msg import RobotState, SafetyStatus
from bfm_ros import qos


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    file = tmp_path_factory.mktemp("faults") / "parameters.yaml"
    file.write_text("sim: {ros__parameters: {patience: 3.0, state_period_ms: 20}}")
    with running_rig(params_file=str(file)) as rig:
        rig.listen(LowCmd, "lowcmd", raw=True)
        yield rig


def is_damping(rig):
    motors = LOW_CMD.decode(rig.latest("lowcmd"))["motor_cmd"]
    return (motors == damping_command(5)["motor_cmd"]).all()


def reset(rig):
    rig.client.call("reset")
    rig.advance_until(lambda: rig.latest("robot_state").control == RobotState.COMMANDED)
    assert rig.latest("safety_status").state == SafetyStatus.ARMED


def change_state(rig, transition):
    service = rig.node.create_client(ChangeState, "controller/change_state")
    rig.wait(service.service_is_ready)
    request = ChangeState.Request(transition=Transition(id=transition))
    assert rig.client.reply("change_state", lambda: service.call_async(request)).success


def test_an_emergency_stop_damps_ends_the_plan_and_latches(stack):
    sent = stack.send(Instruct.Goal(text="wait 60 s"))
    stack.advance_until(lambda: sent.feedback)
    stack.client.call("estop")
    stack.wait(lambda: is_damping(stack))
    result = stack.finish(sent)
    assert (result.error_code, "emergency stop" in result.message) == (result.STOPPED, True)

    stack.advance_until(lambda: stack.truth.fallen, limit=8.0)
    assert stack.finish(stack.send(Prompt.Goal(kind="stand"))).error_code == result.NOT_READY
    with pytest.raises(BfmError, match="reset"):
        stack.client.call("arm")
    assert is_damping(stack)
    reset(stack)


def test_an_inactive_controller_stops_the_robot_until_reset(stack):
    change_state(stack, Transition.TRANSITION_DEACTIVATE)
    stack.advance_until(lambda: stack.latest("safety_status").state == SafetyStatus.STOPPED, 2.0)
    change_state(stack, Transition.TRANSITION_ACTIVATE)
    stack.advance(0.5)
    assert is_damping(stack)
    reset(stack)


def test_the_bridge_damps_when_the_monitor_dies(stack):
    stack.stack.processes["safety"].kill()
    stack.advance_until(lambda: stack.latest("robot_state").control == RobotState.TIMED_OUT, 2.0)
    stack.wait(lambda: is_damping(stack))


def test_a_real_robot_is_read_but_never_taken_over():
    states = []
    with (
        bare_simulator() as network,
        Stack(StackOptions("g1"), network.variables),
        Client(network.variables) as client,
    ):
        client.node.create_subscription(RobotState, "robot_state", states.append, qos.NEWEST)
        client.action(Instruct, "instruct")
        with pytest.raises(BfmError, match="does not take over a real robot"):
            client.call("arm")
        assert client.wait(lambda: len(states) > 10, START_TIME)
        assert {state.control for state in states} == {RobotState.BUILT_IN}
        assert client.node.count_publishers("lowcmd") == 0
        assert client.node.count_publishers("api/motion_switcher/request") == 0
