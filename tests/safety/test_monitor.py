import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfm_core import BfmError, robot
from bfm_core.robot.limiter import TARGET_LOWER, TARGET_UPPER
from bfm_interfaces.msg import SafetyStatus
from bfm_safety.monitor import Command, Monitor, Reading, State


def reading(time, **changes):
    return Reading(time, robot.STAND_POSE, np.zeros(29), np.ones(7), True, False)._replace(
        **changes
    )


def command(time, **changes):
    return Command(time, False, robot.STAND_POSE, robot.KP, robot.KD)._replace(**changes)


@pytest.fixture
def monitor():
    monitor = Monitor(command_timeout=0.1)
    monitor.on_reading(reading(1.0))
    assert monitor.on_command(command(1.0)) is None
    monitor.arm()
    return monitor


def test_arming_needs_a_state_and_a_fresh_command():
    monitor = Monitor(0.1)
    with pytest.raises(BfmError, match="no state"):
        monitor.arm()
    monitor.on_reading(reading(1.0))
    monitor.on_command(command(0.5))
    with pytest.raises(BfmError, match="no commands"):
        monitor.arm()


@given(st.floats(-1e30, 1e30), st.floats(-3, 3))
def test_what_passes_is_within_the_limits(target, speed):
    monitor = Monitor(0.1)
    monitor.on_reading(reading(1.0, dq=np.full(29, speed)))
    monitor.on_command(command(1.0))
    monitor.arm()
    approved = monitor.on_command(command(1.0, q=np.full(29, target)))
    torque = robot.KP * (approved.q - robot.STAND_POSE) - robot.KD * speed
    assert (np.abs(torque) <= robot.TORQUE_LIMIT + 1e-6).all()
    assert ((approved.q >= TARGET_LOWER) & (approved.q <= TARGET_UPPER)).all()


def test_a_command_that_overtakes_its_state_waits_for_it(monitor):
    assert monitor.on_command(command(1.02)) is None
    approved = monitor.on_reading(reading(1.02))
    assert (approved.time, approved.damping) == (1.02, False)


FAULTS = {
    "NaN": lambda m: m.on_command(command(1.0, q=np.full(29, np.nan))),
    "infinity": lambda m: m.on_command(command(np.inf)),
    "negative gain": lambda m: m.on_command(command(1.0, kd=-robot.KD)),
    "gain above": lambda m: m.on_command(command(1.0, kp=100 * robot.KP)),
    "asked for damping": lambda m: m.on_command(command(1.0, damping=True)),
    "state holds": lambda m: m.on_reading(reading(1.02, imu=np.full(7, np.nan))),
    "commands stopped": lambda m: m.on_reading(reading(1.12)),
    "bridge timed out": lambda m: m.on_reading(reading(1.02, timed_out=True)),
    "state stopped": lambda m: m.on_silence(),
    "emergency": lambda m: m.stop("emergency stop"),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_fault_damps_at_once_and_latches(monitor, reason):
    assert FAULTS[reason](monitor).damping
    assert reason in monitor.reason
    assert monitor.on_reading(reading(1.2)).damping
    assert monitor.on_command(command(1.2)) is None
    with pytest.raises(BfmError, match="reset"):
        monitor.arm()

    monitor.reset()
    assert monitor.on_reading(reading(1.22)).damping
    monitor.arm()
    assert not monitor.on_command(command(1.22)).damping


def test_an_old_command_is_dropped(monitor):
    assert monitor.on_command(command(0.8)) is None


def test_lateness_is_no_fault_while_the_built_in_controller_balances(monitor):
    assert monitor.on_reading(reading(2.0, taken_over=False)) is None
    assert monitor.state == State.ARMED


def test_states_have_the_messages_values():
    assert all(getattr(SafetyStatus, state.name) == state for state in State)
