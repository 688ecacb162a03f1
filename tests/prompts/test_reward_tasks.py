"""The named tasks, against values worked out by hand, and their measures against MuJoCo."""

import mujoco
import numpy as np
import pytest

from bfm_core import InputError, robot, rotations
from bfm_core.prompts import pose_from_joints
from bfm_core.rewards import TASK_NAMES, parse_reward
from bfm_core.rewards.measures import measure
from bfm_core.robot.mjcf import build_model


def random_states(count):
    rng = np.random.default_rng(0)
    qpos = np.hstack(
        [
            rng.uniform(0, 1, (count, 3)),
            rotations.normalize(rng.normal(size=(count, 4))),
            rng.uniform(robot.LOWER, robot.UPPER, (count, 29)),
        ]
    )
    return qpos, rng.normal(size=(count, 35))


def pay(task, qpos=None, velocity=(0, 0, 0), yaw_rate=0.0, heading=0.0):
    qpos = robot.stand_qpos() if qpos is None else qpos.copy()
    qpos[3:7] = rotations.multiply(rotations.from_yaw(heading), qpos[3:7])
    qvel = np.r_[velocity, 0, 0, yaw_rate, np.zeros(29)]
    return parse_reward(task)(qpos[None], qvel[None])[0]


def test_measures_agree_with_mujoco():
    qpos, qvel = random_states(5)
    ours = measure(qpos, qvel)
    model = build_model()
    data = mujoco.MjData(model)
    torso = data.body("torso_link")
    for row in range(len(qpos)):
        data.qpos[:], data.qvel[:] = qpos[row], qvel[row]
        mujoco.mj_forward(model, data)
        mujoco.mj_subtreeVel(model, data)
        spatial = np.zeros(6)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, torso.id, spatial, 1)
        assert ours.velocity[row] == pytest.approx(torso.subtree_linvel, abs=1e-6)
        assert ours.torso_gyro[row] == pytest.approx(spatial[:3], abs=1e-6)
        assert ours.torso_up[row] == pytest.approx(torso.xmat[2::3], abs=1e-6)
        assert ours.wrists[row, 1] == pytest.approx(data.body("right_wrist_roll_link").xpos[2])
        assert ours.knees[row, 0] == pytest.approx(data.body("left_knee_link").xpos[2])


def test_there_are_38_tasks_and_each_pays_from_0_to_1():
    assert len(set(TASK_NAMES)) == 38
    for name in TASK_NAMES:
        rewards = parse_reward(name)(*random_states(50))
        assert rewards.shape == (50,)
        assert 0 <= rewards.min() <= rewards.max() <= 1


@pytest.mark.parametrize(
    ("task", "state", "expected"),
    [
        ("move-ego-0-0", {}, 1.0),
        ("move-ego-0-0", {"velocity": (0.2, 0, 0)}, (0.1 + 1) / 2),
        ("move-ego-0-0.7", {"velocity": (0.7, 0, 0)}, 1.0),
        ("move-ego-0-0.7", {"velocity": (0.77 + 0.35, 0, 0)}, (1 + 5 * 0.5) / 6),
        ("move-ego-0-0.7", {"velocity": (0, 0.7, 0)}, 0.5),
        ("move-ego-0-0.7", {"velocity": (0, 0.7, 0), "heading": np.pi / 2}, 1.0),
        ("move-ego-90-0.3", {"velocity": (0, 0.3, 0)}, 1.0),
        ("move-ego--90-0.3", {"velocity": (0, 0.3, 0)}, 0.0),
        ("move-ego-180-0.3", {"velocity": (-0.3, 0, 0)}, 1.0),
        ("move-arms-0-0.7-m-m", {"velocity": (0.7, 0, 0)}, 1 / 25),
        ("rotate-z-5-0.5", {"yaw_rate": 5}, 1.0),
        ("rotate-z-5-0.5", {"yaw_rate": 3.75}, 0.5),
        ("rotate-z--5-0.5", {"yaw_rate": 5}, 0.0),
        ("move-ego-low0.5-0-0", {}, 0.0),
        ("raisearms-l-l", {}, 1.0),
    ],
)
def test_values_worked_out_by_hand(task, state, expected):
    assert pay(task, **state) == pytest.approx(expected, abs=0.01)


def test_the_arms_are_told_apart():
    left_up = pose_from_joints({"left_shoulder_pitch": -2.0})
    assert pay("raisearms-m-l", left_up) == pytest.approx(1.0, abs=0.02)
    assert pay("raisearms-l-m", left_up) == pytest.approx(1 / 25, abs=0.01)


def test_floor_tasks_pay_for_going_down():
    squat = pose_from_joints({}, height=0.4)
    for task in ("crouch-0", "crouch-0.25", "sitonground"):
        assert pay(task, squat) > pay(task) + 0.15


@pytest.mark.parametrize("name", ["rotate-z-0-0.5", "rotate-z-5-0", "move-ego-low0-0-0"])
def test_a_task_that_would_divide_by_zero_is_refused(name):
    with pytest.raises(InputError, match="must not be zero"):
        parse_reward(name)
