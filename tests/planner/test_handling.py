"""Trials of `bfm eval objects`, through the whole stack. The README's run carries and sits."""

import numpy as np
import pytest

from bfm_core import Model
from bfm_core.interaction.solid import Solid
from bfm_eval.objects.episodes import episode, stack_among
from bfm_planner.navigation import stances
from bfm_planner.navigation.approach import Approach, Stance
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.pose_controller import STILL, PoseController
from bfm_ros.lifecycle import Outcome
from bfm_sim.rooms import TABLE_HEIGHT, Placed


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


def test_a_box_that_is_put_on_a_table_leaves_no_drop_off_on_the_map(detector):
    box = Placed("blue", "box", 1.2, 0, size=(0.38, 0.38, 0.42), mass=0.5)
    table, drop_offs = Placed("brown", "table", 2.6, -1.0, 0, 0.44 - TABLE_HEIGHT), []
    with stack_among(Model.load(), [box, table], seed=0) as stack:
        guard = stack.controller.guard
        stack.each_period = lambda: drop_offs.append(guard._obstacles.is_drop_off.sum())
        result = stack.finish(stack.say("put the box on the table"), 120.0)
    assert result.error_code == Outcome.NONE and max(drop_offs) == 0


@pytest.mark.parametrize("error", [(0.0, 0.0), (0.15, 0.1), (-0.15, 0.0)])
def test_a_place_beside_a_thing_is_by_its_mapped_side_not_where_it_was_noted(error):
    angles, load = np.linspace(0, 2 * np.pi, 40), np.array([0.3, 0.2, 0.2])
    cone, wall = 0.18 * np.c_[np.cos(angles), np.sin(angles)], np.c_[angles - 3, np.full(40, 1.5)]
    noted = Solid(np.r_[error, 0.25], np.array([0.4, 0.4, 0.5]))
    place = stances.beside(noted, np.vstack([cone, wall]), noted.centre[:2] + 0.6, load)
    assert np.linalg.norm(place) - 0.18 - 0.15 == pytest.approx(stances.BESIDE, abs=0.02)


def test_a_box_keeps_clear_of_the_flat_part_of_a_laptop_if_there_is_room():
    table, load = Solid(np.array([1.0, 0, 0.22]), np.array([0.76, 1.2, 0.44])), np.full(3, 0.39)
    screen = np.c_[np.full(8, 1.25), np.linspace(-0.52, -0.18, 8), np.full(8, 0.6)]
    (stance,) = stances.for_table(table, screen, load, 0.0)
    assert 0.15 < stance.pose[1] - load[1] / 2 + 0.18 < 0.3


def test_a_place_beside_a_thing_that_is_not_mapped_stays():
    noted, place = Solid(np.zeros(3), np.full(3, 0.05)), np.array([0.5, 0.0])
    assert (stances.beside(noted, np.zeros((0, 2)), place, np.full(3, 0.3)) == place).all()


@pytest.mark.parametrize("short", [0.1, 0.3])
def test_a_dock_that_the_guard_stops_just_short_goes_on(short):
    controller, played = PoseController(), []

    def play(prompt):
        played.append(prompt)
        if len(played) == 1:
            prompt.on_end("blocked: no progress")
        yield STILL

    approach = Approach(controller, WorldModel(print), None, play)
    stance = Stance(np.array([short, 0, 0]), ())
    controller.sense(0.0, np.zeros(3), upright := np.array([1.0, 0, 0, 0]))
    taking = approach.take(stance)
    with pytest.raises(StopIteration) as end:
        for step in range(1, 1000):
            next(taking)
            controller.sense(0.02 * step, np.zeros(3), upright)
    assert (end.value.value, len(played)) == (
        ("blocked: no progress", 1) if short > 0.15 else ("", 2)
    )


def test_a_box_that_is_too_big_is_left_alone(detector):
    box = Placed("blue", "box", 1.4, 0, size=(0.55, 0.6, 0.4), mass=2.0)
    with stack_among(Model.load(), [box], seed=0) as stack:
        result = stack.finish(stack.say("pick up the box"), 60.0)
    assert result.error_code == Outcome.FAILED and "too big" in result.message
    assert not stack.g1.touched
