from types import SimpleNamespace

import pytest

from bfm_cli.truth import TruthLog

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
            log.asked_for_the_floor()
        else:
            height, speed, fallen = event
            state = {"qpos": [0, 0, height], "qvel": [0, 0, speed], "fallen": fallen}
            log.add(SimpleNamespace(time=0.9 * time, **state))
    assert (log.fell, log.went_down) == (fell, True)
