import numpy as np
import pytest

from bfm_bridge import switcher
from bfm_bridge.gate import Gate
from bfm_bridge.protocol import damping_command
from bfm_ros.control_path import Command, Control


def targets(time):
    return Command(time, np.full(29, 0.5), np.full(29, 40.0), np.full(29, 2.0))


def damping(time):
    return targets(time)._replace(damping=True)


@pytest.fixture
def gate():
    gate = Gate(command_timeout=0.07)
    gate.on_state(10.0, wall=0.0, mode_machine=11)
    gate.release()
    return gate


def test_nothing_is_written_before_the_release_or_after_the_hand_back(gate):
    gate.on_command(damping(10.0), 0.0)
    gate.hand_back()
    for idle in (Gate(0.07), gate):
        written = [idle.on_state(15.0, 0.0, 5), idle.on_tick(9.0), idle.time_out()]
        written += [idle.on_command(each(15.0), 0.0) for each in (targets, damping)]
        assert written == [None] * 5


def test_commands_echo_the_machine_type_and_leave_the_spare_slots_zero(gate):
    command = gate.on_command(targets(10.0), 0.0)
    assert (command["mode_machine"], command["mode_pr"]) == (11, 0)
    assert command["motor_cmd"]["mode"].tolist() == [1] * 29 + [0] * 6
    assert command["motor_cmd"]["kp"].tolist() == [40] * 29 + [0] * 6


def test_it_damps_when_commands_stop_and_does_not_resume_by_itself(gate):
    gate.on_command(targets(10.0), 0.0)
    assert [gate.on_state(now, 0.0, 11) for now in (10.02, 10.04, 10.06)] == [None] * 3
    assert gate.on_state(10.08, 0.0, 11) == damping_command(11)
    assert gate.on_command(targets(10.08), 0.0) is None
    assert gate.on_state(10.1, 0.0, 11) == damping_command(11)

    gate.on_command(damping(10.1), 0.0)
    assert gate.on_command(targets(10.1), 0.0) is not None
    assert gate.control == Control.COMMANDED


def test_no_command_is_owed_for_a_gap_in_the_states(gate):
    gate.on_command(targets(10.0), 0.0)
    assert gate.on_state(10.5, 0.5, 11) is None
    assert gate.on_command(targets(10.5), 0.5) is not None


def test_it_damps_on_its_own_clock_when_the_robots_stands_still(gate):
    gate.on_state(10.02, 0.02, 11)
    damped = [tick for tick in range(3, 20) if gate.on_tick(tick / 100 + 0.001) is not None]
    assert damped == [7]


def test_a_pause_of_the_whole_machine_is_not_the_monitors_silence(gate):
    gate.on_state(10.02, 0.02, 11)
    assert gate.on_tick(5.0) is None


def test_a_command_that_waited_while_the_bridge_was_stopped_is_dropped(gate):
    assert gate.on_command(targets(10.0), wall=0.08) is None


def test_release_goes_on_until_no_controller_is_selected():
    release = switcher.Switch("")
    calls = []
    for code, data in [(0, '{"name": "ai"}'), (7002, ""), (0, '{"name": "ai"}'), (0, "")]:
        calls.append(release.next_call)
        release.answered(code, data)
        assert not release.done
    assert calls == [switcher.CHECK, switcher.RELEASE] * 2
    release.answered(0, '{"name": "", "form": "0"}')
    assert release.done


@pytest.mark.parametrize(
    ("code", "data"), [(7006, '{"name": ""}'), (0, ""), (0, "[]"), (0, "{}"), (0, '{"name": 0}')]
)
def test_an_unclear_check_is_not_a_release(code, data):
    release = switcher.Switch("")
    release.answered(code, data)
    assert not release.done
    assert release.next_call == switcher.CHECK


def test_selecting_names_the_controller_and_ends_when_one_is_reported():
    select = switcher.Switch("ai")
    assert select.answered(0, '{"name": ""}')
    assert (select.next_call, select.parameter) == (switcher.SELECT, '{"name": "ai"}')
    assert select.answered(0, "")
    select.answered(0, '{"name": "ai"}')
    assert select.done
