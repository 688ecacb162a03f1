from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from bfm_cli.single_run import _check_ending
from bfm_cli.truth import TruthLog
from bfm_core import BfmError
from bfm_core.robot import CONTROL_RATE
from bfm_interfaces.msg import SafetyStatus

UP, DOWN, SLAM, ASK = (0.78, 0.0, False), (0.15, -0.5, True), (0.2, -2.5, True), None


@pytest.mark.parametrize(
    ("seconds", "fell"),
    [
        ([UP, DOWN], True),
        ([ASK, UP, DOWN, DOWN, DOWN, DOWN, UP, DOWN, UP], False),  # it rolls about to get up
        ([ASK, UP, SLAM], True),
        ([ASK, DOWN, UP, UP, UP, DOWN], True),
    ],
)
def test_lying_down_softly_when_asked_is_no_fall(seconds, fell):
    log = TruthLog()
    for time, event in enumerate(seconds):
        if event is ASK:
            log.on_command(floor_work=True)
        else:
            height, speed, fallen = event
            state = {"qpos": [0, 0, height], "qvel": [0, 0, speed], "fallen": fallen}
            log.add(SimpleNamespace(time=0.9 * time, **state))
    assert (log.fell, log.went_down) == (fell, True)


@pytest.mark.parametrize(
    ("down_for", "floor_work", "ends_down", "state", "failure"),
    [
        (99, False, False, SafetyStatus.ARMED, "ended on the floor"),
        (4, False, False, SafetyStatus.ARMED, None),  # it rises after its task
        (99, True, False, SafetyStatus.ARMED, None),
        (99, False, True, SafetyStatus.ARMED, None),
        (0, False, False, SafetyStatus.STOPPED, "stopped after its task"),
    ],
)
def test_a_run_must_leave_the_robot_as_asked(down_for, floor_work, ends_down, state, failure):
    def wait(condition, _):
        while not condition():
            time = len(log.poses) / CONTROL_RATE
            log.on_command(floor_work or not time)
            log.add(SimpleNamespace(time=time, qpos=[0] * 3, qvel=[0] * 3, fallen=time < down_for))

    log = TruthLog()
    client = SimpleNamespace(wait=wait, safety_status=lambda: SafetyStatus(state=state))
    with pytest.raises(BfmError, match=failure) if failure else nullcontext():
        _check_ending(client, SimpleNamespace(ends_down=ends_down), log)
