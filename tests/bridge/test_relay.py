import math

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from bfm_bridge.bits import BUTTONS
from bfm_bridge.protocol import LOW_CMD, LOW_STATE, damping_command, position_command
from bfm_bridge.relay import Relay, Settings
from bfm_core import BfmError
from bfm_interfaces.msg import JointCommand, RobotState
from bfm_ros.control_path import COMMAND, STATE, Command, Control


def lowstate(tick, change=lambda record: None):
    record = LOW_STATE.blank()
    record["tick"], record["imu_state"]["quaternion"] = tick, [1, 0, 0, 0]
    change(record)
    return LOW_STATE.encode(record)


@pytest.fixture
def written():
    return []


@pytest.fixture
def relay(written):
    return Relay(Settings(trust_tick=True), written.append)


def feed(relay, messages, wall=0.0):
    return [STATE.decode(made) for each in messages if (made := relay.on_lowstate(each, wall))]


def test_every_reading_reaches_its_field(relay):
    def fill(record):
        imu, motors, count = record["imu_state"], record["motor_state"], np.arange(35)
        imu["quaternion"], imu["gyroscope"], imu["accelerometer"] = [0, 0.6, 0, 0.8], 2, 3
        for offset, name in enumerate(("q", "dq", "tau_est", "motorstate"), 1):
            motors[name] = 100 * offset + count
        motors["temperature"] = np.transpose([count - 9, count + 600])
        record["mode_machine"], record["wireless_remote"][39] = 11, 1

    (state,) = feed(relay, [lowstate(40, fill)])
    assert [*state.quat, *state.gyro, *state.accelerometer] == pytest.approx(
        [0, 0.6, 0, 0.8, 2, 2, 2, 3, 3, 3]
    )
    joints = (state.q, state.dq, state.tau, state.motor_faults)
    joints += (state.casing_temperature, state.winding_temperature)
    assert (np.array(joints) - np.arange(29) == [[100], [200], [300], [400], [-9], [600]]).all()
    assert (state.remote, state.closing, state.mode_machine) == (True, False, 11)


def test_one_state_in_ten_is_passed_on(relay):
    assert [state.time for state in feed(relay, map(lowstate, range(0, 50, 2)))] == [0, 0.02, 0.04]


@pytest.mark.parametrize(
    "damaged",
    [
        lowstate(20)[:-1] + b"\0",
        lowstate(20)[:100],
        lowstate(20, lambda record: record["motor_state"]["dq"].fill(np.inf)),
        lowstate(20, lambda record: record["imu_state"]["quaternion"].fill(0)),
        lowstate(20, lambda record: record["imu_state"]["quaternion"].fill(np.nan)),
    ],
    ids=["crc", "short", "infinite", "zero-quaternion", "nan-quaternion"],
)
def test_a_damaged_state_is_counted_and_the_next_takes_its_place(relay, damaged):
    states = feed(relay, [lowstate(0), damaged, lowstate(22)])
    assert [(state.time, state.bad_states) for state in states] == [(0, 0), (0.022, 1)]


@pytest.mark.parametrize("offset", [-5000, 70_000])
def test_a_second_senders_states_are_kept_out(relay, offset):
    ticks = [tick + shift for tick in (9000, 9020, 9040) for shift in (0, offset)]
    states = feed(relay, map(lowstate, ticks))
    assert [state.time for state in states] == [9.0, 9.02, 9.04]
    assert states[-1].rival_states == 2


def test_the_tick_may_wrap_and_the_robot_may_restart():
    relay = Relay(Settings(), print)
    for wall, tick in [(0.0, 2**32 - 10), (0.02, 10), (0.04, 900), (9.0, 4)]:
        assert feed(relay, [lowstate(tick)], wall)[0].rival_states == 0


def series(relay, ticks, start=0.0):
    """At 1,040 Hz. The times of the states that are passed on."""
    made = [feed(relay, [lowstate(tick)], start + n / 1040) for n, tick in enumerate(ticks)]
    return [state.time for states in made for state in states]


@pytest.mark.parametrize("step", [0, -1, -40, -400, -70_000, 70_000])
def test_a_tick_that_repeats_steps_back_or_jumps_is_no_rival_and_costs_no_long_gap(step):
    relay = Relay(Settings(), print)
    times = series(relay, [900_000 + n * 25 // 26 + step * (n // 200) for n in range(1040)])
    assert (relay.intake.rival_states, len(times) >= 48) == (0, True)
    assert np.diff(times).max() < 0.05


def test_a_rival_is_not_believed_in_a_gap_of_the_robots():
    relay = Relay(Settings(), print)
    series(relay, [1000, 70_000, 1001])
    assert not series(relay, range(70_001, 70_600), start=0.003)
    assert series(relay, [1600], start=0.6)


def test_a_state_that_only_repeats_counts_as_none():
    assert series(Relay(Settings(), print), [7] * 200) == [0]


def test_a_silence_past_the_time_out_latches_though_the_bridge_slept_through_it(written):
    for gap, control in ((0.9, Control.COMMANDED), (1.1, Control.TIMED_OUT)):
        relay = Relay(Settings(), written.append)
        feed(relay, [lowstate(0)])
        relay.on_approved(Command(0.0, *np.ones((3, 29))), 0.0)
        relay.on_released(0.0)
        assert feed(relay, [lowstate(900)], gap)[0].control == control


@pytest.mark.parametrize(
    ("remotes", "connected"),
    [
        ([(0, 0)] * 3, False),
        ([(0x55, 1), (0x55, 1), (0x55, 1), (0, 0)], True),
        ([(0x55, 0), (0x55, 0), (0x55, 0), (0, 0)], False),
    ],
    ids=["never-heard", "silent-at-rest", "switched-off"],
)
def test_zeros_are_a_lost_remote_only_if_it_sends_at_rest(relay, remotes, connected):
    for number, (header, buttons) in enumerate(remotes):
        record = LOW_STATE.decode(lowstate(600 * number))
        record["wireless_remote"][:3] = header, 0, buttons
        (state,) = feed(relay, [LOW_STATE.encode(record)])
    assert state.remote == connected


def test_the_built_in_controllers_commands_count_only_if_they_outlast_the_release(relay, written):
    built_in = LOW_CMD.encode(position_command(5, 0.0, 100.0, 2.0))
    relay.on_lowcmd(built_in, 0.0)
    relay.hand_back()
    feed(relay, [lowstate(0)])
    relay.on_approved(Command(0.0, *np.ones((3, 29))), 0.0)
    relay.on_released(0.0)
    for step in range(1, 31):
        relay.on_lowcmd(built_in, 0.02 * step - 0.001)
        relay.on_tick(0.02 * step)
    assert (written, relay.wants_release) == ([], False)
    assert feed(relay, [lowstate(660)], 0.66)[0].rival_commands == 5
    relay.on_approved(Command(0.66, *np.ones((3, 29))), 0.66)
    relay.on_tick(0.66)
    assert len(written) == 1


def test_a_release_that_brought_no_silence_is_forgotten_when_the_robot_restarts(relay):
    feed(relay, [lowstate(0)])
    relay.on_approved(Command(0.0, *np.ones((3, 29))), 0.0)
    relay.on_lowcmd(LOW_CMD.encode(damping_command(7)), 0.0)
    relay.on_released(0.0)
    assert relay.awaits_silence
    feed(relay, [lowstate(20)], 60.0)
    assert relay.wants_release


def test_a_button_that_is_pressed_between_two_periods_is_not_missed(relay):
    def press(record):
        record["wireless_remote"][3] = 0b10

    states = feed(relay, [lowstate(0), lowstate(6, press), lowstate(20), lowstate(40)])
    assert [state.buttons for state in states] == [0, BUTTONS["B"], 0]


def test_an_old_battery_reading_is_unknown(relay):
    relay.on_battery(80)
    charges = [state.battery for state in feed(relay, map(lowstate, range(0, 6000, 900)))]
    assert charges[0] == 80
    assert math.isnan(charges[-1])


def test_only_anothers_commands_are_rivals_and_they_delay_the_hand_back(relay, written):
    feed(relay, [lowstate(0)])
    relay.on_approved(Command(0.0, *np.ones((3, 29))), 0.0)
    assert relay.wants_release
    relay.on_released(0.0)
    with pytest.raises(BfmError, match="being driven"):
        relay.hand_back()
    relay.on_lowcmd(written[-1], 1.0)
    assert feed(relay, [lowstate(20)])[0].rival_commands == 0
    relay.on_lowcmd(LOW_CMD.encode(damping_command(7)), 1.0)
    assert feed(relay, [lowstate(200)])[0].rival_commands == 1
    relay.time_out()
    with pytest.raises(BfmError, match="still writes"):
        relay.hand_back()


def test_without_states_it_sends_heartbeats_and_then_damps(relay, written):
    feed(relay, [lowstate(0)])
    relay.on_approved(Command(0.0, *np.ones((3, 29))), 0.0)
    relay.on_released(0.0)
    assert [relay.on_tick(tick / 100) for tick in range(1, 100)] == [False] * 2 + [True] * 97
    assert len(written) == 1
    relay.on_tick(1.005)
    assert written[-1] == LOW_CMD.encode(damping_command(0))


def test_after_a_long_silence_it_damps_and_then_needs_a_new_release(relay, written):
    feed(relay, [lowstate(0)])
    relay.on_approved(Command(0.0, *np.ones((3, 29))), 0.0)
    relay.on_released(0.0)
    relay.time_out()
    controls = [feed(relay, [lowstate(20 * s)], s)[0].control for s in range(60, 65)]
    assert controls == [Control.TIMED_OUT] * 3 + [Control.BUILT_IN] * 2
    assert written[2:] == [LOW_CMD.encode(damping_command(0))] * 3
    assert relay.wants_release


def test_a_command_that_is_not_finite_is_never_written(relay, written):
    feed(relay, [lowstate(0)])
    relay.on_released(0.0)
    relay.on_approved(Command(0.0, np.ones(29), np.full(29, np.nan), np.ones(29)), 0.0)
    assert not written


def test_only_the_newest_of_a_batch_is_passed_on(relay):
    assert relay.on_lowstate(lowstate(0), 0.0, newest=False) is None
    assert feed(relay, [lowstate(2)])[0].time == 0.002


def test_the_plain_tuples_agree_with_the_generated_messages(relay):
    rng = np.random.default_rng(0)
    (state,) = feed(relay, [lowstate(0)])
    command = Command(0.0, *np.ones((3, 29)))
    for wire, kind, sample in ((STATE, RobotState, state), (COMMAND, JointCommand, command)):
        assert list(sample._fields) == list(kind.get_fields_and_field_types())
        for name, value in sample._asdict().items():
            drawn = rng.integers(1, 100, np.shape(value))
            changed = True if isinstance(value, bool) else drawn
            changed = tuple(drawn) if name == "stamp" else changed
            message = deserialize_message(wire.encode(sample._replace(**{name: changed})), kind)
            read = getattr(message, name)
            assert np.array_equal((read.sec, read.nanosec) if name == "stamp" else read, changed)
            assert np.array_equal(getattr(wire.decode(serialize_message(message)), name), changed)
    assert all(getattr(RobotState, control.name) == control for control in Control)
