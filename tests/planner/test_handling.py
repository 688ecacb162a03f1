"""Trials of `bfm eval objects`, through the whole stack. The README's run carries and sits."""

import pytest

from bfm_core import Model
from bfm_eval.objects.episodes import episode, stack_among
from bfm_ros.lifecycle import Outcome
from bfm_sim.rooms import Placed


@pytest.mark.parametrize("task", ["kick", "knock over"])
def test_a_trial_is_done_and_reported_so(detector, task):
    record = episode(Model.load(), task, seed=0)
    assert not (record["wrong"] or record["false_failure"]), record


def test_a_bow_over_a_box_names_it_to_the_guard(detector):
    box, bows = Placed("blue", "box", 1.4, 0, size=(0.38, 0.38, 0.4), mass=0.5), []
    with stack_among(Model.load(), [box], seed=0) as stack:
        mux = stack.controller.mux

        def note():
            if stack.g1.qpos[0] > 0.85 and mux.trajectory and mux.trajectory.poses is not None:
                bows.append(mux.trajectory.touchable)

        stack.each_period = note
        assert stack.finish(stack.say("pick up the box"), 60.0).error_code == Outcome.NONE
    assert bows and all(named and abs(named[0].centre[0] - 1.4) < 0.15 for named in bows)


def test_a_box_that_is_too_big_is_left_alone(detector):
    box = Placed("blue", "box", 1.4, 0, size=(0.55, 0.6, 0.4), mass=2.0)
    with stack_among(Model.load(), [box], seed=0) as stack:
        result = stack.finish(stack.say("pick up the box"), 60.0)
    assert result.error_code == Outcome.FAILED and "too big" in result.message
    assert not stack.g1.touched
