import numpy as np
import pytest

from bfm_bridge import switcher
from bfm_bridge.gate import Control, Gate
from bfm_bridge.protocol import damping_command
from bfm_interfaces.msg import RobotState

TARGETS = (np.full(29, 0.5), np.full(29, 40.0), np.full(29, 2.0))


@pytest.fixture
def gate():
    gate = Gate(command_timeout=0.08)
    gate.on_state(10.0, mode_machine=11)
    gate.release()
    return gate


def test_nothing_is_written_before_the_release():
    gate = Gate(0.08)
    written = [gate.on_state(5.0, 5), gate.on_targets(*TARGETS), gate.on_damping(), gate.time_out()]
    assert written == [None] * 4
    assert gate.control == Control.BUILT_IN


def test_commands_echo_the_machine_type_and_leave_the_spare_slots_zero(gate):
    command = gate.on_targets(*TARGETS)
    assert (command["mode_machine"], command["mode_pr"]) == (11, 0)
    assert command["motor_cmd"]["mode"].tolist() == [1] * 29 + [0] * 6
    assert command["motor_cmd"]["kp"].tolist() == [40] * 29 + [0] * 6


def test_it_damps_when_commands_stop_and_does_not_resume_by_itself(gate):
    gate.on_targets(*TARGETS)
    assert gate.on_state(10.06, 11) is None
    assert gate.on_state(10.1, 11) == damping_command(11)
    assert gate.on_targets(*TARGETS) is None
    assert gate.on_state(10.12, 11) == damping_command(11)

    gate.on_damping()
    assert gate.on_targets(*TARGETS) is not None
    assert gate.control == Control.COMMANDED


def test_control_has_the_messages_values():
    assert all(getattr(RobotState, control.name) == control for control in Control)


def test_release_goes_on_until_no_controller_is_selected():
    release = switcher.Release()
    calls = []
    for code, data in [(0, '{"name": "ai"}'), (7002, ""), (0, '{"name": "ai"}'), (0, "")]:
        calls.append(release.next_call)
        release.answered(code, data)
        assert not release.done
    assert calls == [switcher.CHECK, switcher.RELEASE] * 2
    release.answered(0, '{"name": "", "form": "0"}')
    assert release.done


@pytest.mark.parametrize(("code", "data"), [(7006, '{"name": ""}'), (0, ""), (0, "[]"), (0, "{}")])
def test_an_unclear_check_is_not_a_release(code, data):
    release = switcher.Release()
    release.answered(code, data)
    assert not release.done
    assert release.next_call == switcher.CHECK
