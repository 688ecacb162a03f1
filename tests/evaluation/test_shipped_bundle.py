"""A small seeded part of the benchmark table, so that a broken bundle cannot land.

The samples are too small to prove a target. The bounds are those that the shipped weights meet
with room to spare.
"""

from bfm_eval import EvalSettings, evaluate


def quick(row, **folders):
    return evaluate(EvalSettings(quick=True, **folders), [row]).rows[row]


def test_it_follows_velocities():
    (figures,) = quick("velocity").summary
    assert figures["falls"] == 0
    assert figures["speed_error"] < 0.07
    assert figures["yaw_rate_error"] < 0.08


def test_it_earns_rewards():
    mean_return, no_better_than_standing, falls = quick("rewards").checks
    assert mean_return.value > 330
    assert no_better_than_standing.met
    assert falls.met


def test_it_stays_up_when_pushed():
    (stayed_up,) = quick("pushes").checks
    assert stayed_up.value >= 0.9


def test_it_stands_quietly():
    assert [check.measure for check in quick("standing").checks if not check.met] == []


def test_it_gets_up():
    (stood,) = quick("get-up").checks
    assert stood.value >= 0.75


def test_it_survives_switches():
    (falls,) = quick("switches").checks
    assert falls.met


def test_random_latents_give_outputs_within_limits_and_seldom_topple_it():
    bad_outputs, toppled = quick("random-latents").checks
    assert bad_outputs.met and toppled.value <= 0.2


def test_it_bears_loads_a_crooked_imu_and_delay():
    assert [row["falls"] for row in quick("loads").summary] == [0, 0, 0]


def test_it_tracks_clips_that_it_never_trained_on(shared_data):
    (figures,) = quick("tracking", lafan=shared_data / "motions" / "lafan1").summary
    assert figures["survived"] >= 11
    assert figures["joint_error"] < 0.105


def test_it_holds_poses_that_it_never_trained_on(shared_data):
    (held,) = quick("goals", lafan=shared_data / "motions" / "lafan1").checks
    assert held.met
