"""Inference over the shipped model's bank, judged in simulation or by the nearest runs."""

import numpy as np
import pytest

from bfm_core import InputError, Model
from bfm_core.motion.posture import floor_pose
from bfm_core.rewards import TASK_NAMES, PoorMatchWarning, infer, parse_reward
from bfm_core.rewards.inference import BankSearch
from bfm_core.rewards.measures import measure
from bfm_core.rewards.runs import runs_of
from bfm_core.rollout import prompted, roll_out
from bfm_core.simulation import REALISTIC, SimulatedRobot


@pytest.fixture(scope="module")
def model():
    return Model.load()


def nearest_behaviour(model, z, values):
    """The mean of a value over the runs of the bank that lie nearest to z."""
    runs = runs_of(model)
    nearest = np.argsort(np.linalg.norm(runs.latents - z, axis=1))[:3]
    return runs.means(values(runs.measures))[nearest].mean()


def forward_speed(states):
    return states.heading_velocity[:, 0]


@pytest.mark.filterwarnings("ignore::bfm_core.rewards.PoorMatchWarning")
def test_every_task_gives_a_latent(model):
    for name in TASK_NAMES:
        z = model.reward(name)
        assert model.check_latent(z) == pytest.approx(z)


def test_the_robot_does_both_terms_of_a_product(model):
    driver = prompted(model, model.reward("move(vx=0.6) * hands(left=1.1)"))
    trace = roll_out(SimulatedRobot(REALISTIC, 0, model.kp, model.kd), driver, 250)
    states = measure(trace.qpos[100:], trace.qvel[100:])
    assert forward_speed(states).mean() == pytest.approx(0.6, abs=0.2)
    assert states.wrists[:, 0].mean() == pytest.approx(1.1, abs=0.1)


def test_a_function_sees_states_that_face_along_x(model):
    z = model.reward(lambda qpos, qvel: -np.hypot(qvel[:, 0] + 0.4, qvel[:, 1]))
    assert nearest_behaviour(model, z, forward_speed) == pytest.approx(-0.4, abs=0.2)


def test_a_function_may_have_any_scale_and_may_change_its_arguments(model):
    reward = parse_reward("move(vx=0.5)")

    def scaled(qpos, qvel):
        values = 300 * reward(qpos, qvel) - 1000
        qpos[:], qvel[:] = 0.0, 0.0
        return values

    assert model.reward(scaled) == pytest.approx(model.reward("move(vx=0.5)"), abs=1e-4)
    assert model.reward(scaled) == pytest.approx(model.reward("move(vx=0.5)"), abs=1e-4)


def test_opposite_ways_to_earn_a_reward_do_not_cancel(model):
    z = infer(model, "move(vy=0.4) + move(vy=-0.4)").z
    assert abs(nearest_behaviour(model, z, lambda states: states.heading_velocity[:, 1])) > 0.2


@pytest.mark.parametrize(
    "reward",
    ["move(vx=9)", "hands(left=2.5)", "height(0.2) * move(vx=2)", lambda qpos, _: qpos[:, 2] > 3],
)
def test_what_the_bank_lacks_is_refused(model, reward):
    with pytest.raises(InputError, match="holds nothing like"):
        model.reward(reward)


def spin_with_the_arms_out(qpos, qvel):
    arms = (qpos[:, 23] - 1.4) ** 2 + (qpos[:, 30] + 1.4) ** 2
    return np.exp(-((qvel[:, 5] - 2) ** 2) - arms)


@pytest.mark.parametrize(
    "reward",
    [spin_with_the_arms_out, "feet(left=0.08, right=0.08)", lambda _, qvel: abs(qvel[:, 21])],
)
def test_a_reward_that_asks_for_no_travel_stays_or_is_refused(model, reward):
    try:
        z = infer(model, reward).z
    except InputError as error:
        assert "in simulation" in str(error)
    else:
        trace = roll_out(SimulatedRobot(REALISTIC, 1), prompted(model, z), 200)
        assert np.linalg.norm(trace.qvel[100:, :2].mean(axis=0)) < 0.35


def test_a_latent_that_earns_little_is_refused(model):
    with pytest.raises(InputError, match="in simulation the robot earned"):
        model.reward("feet(left=0.3, right=0) * still()")


def test_a_latent_that_falls_is_refused(model, monkeypatch):
    diving = model.goal(floor_pose(1.5))
    monkeypatch.setattr(BankSearch, "latent", lambda _: diving)
    monkeypatch.setattr(BankSearch, "alternatives", lambda *_, **__: [])
    with pytest.raises(InputError, match=r"in simulation the robot (hit the floor|fell)"):
        model.reward("move(vx=0.5)")


def test_a_mix_that_fails_gives_way_to_the_best_runs(model, monkeypatch):
    diving = model.goal(floor_pose(1.5))
    monkeypatch.setattr(BankSearch, "latent", lambda _: diving)
    assert model.velocity_reader()(model.reward("move(vx=0.5)"))[0] == pytest.approx(0.5, abs=0.2)


def test_a_poor_match_is_pointed_out(model):
    with pytest.warns(PoorMatchWarning, match="little like 'move-ego-90-9'"):
        model.reward("move-ego-90-9")


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (3, "a task name, an expression or a function"),
        ("2 * 3", "the same for every state"),
        (lambda qpos, qvel: qpos, "must have shape"),
        (lambda qpos, qvel: qpos[:, 0] * np.nan, "NaN"),
    ],
)
def test_what_is_no_reward_is_refused(model, reward, message):
    with pytest.raises(InputError, match=message):
        model.reward(reward)
