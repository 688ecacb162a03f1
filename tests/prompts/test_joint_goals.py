"""Poses completed from a few joints, checked in MuJoCo, and the goals made of them."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfm_core import InputError, Model, robot
from bfm_core.prompts import joint_goal, pose_from_joints, posture_offset
from bfm_core.rewards.measures import measure
from bfm_core.robot.mjcf import build_model
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_core.simulation import REALISTIC, SimulatedRobot

WORLD = build_model()
ARMS_UP = {"left_shoulder_pitch": -1.5, "right_shoulder_pitch_joint": -1.5}


def assert_stands_on(qpos, *sides):
    data = mujoco.MjData(WORLD)
    data.qpos[:] = qpos
    mujoco.mj_forward(WORLD, data)
    feet = [data.body(f"{side}_ankle_roll_link") for side in sides]
    for foot in feet:
        assert foot.xpos[2] == pytest.approx(0.035, abs=0.005)
        assert foot.xmat[8] > 0.995
    middle = np.mean([foot.xpos[:2] for foot in feet], axis=0)
    assert data.body("pelvis").subtree_com[:2] - middle == pytest.approx([0.02, 0], abs=0.025)
    assert np.all((qpos[7:] >= robot.LOWER) & (qpos[7:] <= robot.UPPER))


def test_with_nothing_named_it_is_the_stand():
    assert pose_from_joints({}) == pytest.approx(robot.stand_qpos(), abs=1e-3)


@given(st.floats(0.35, 0.78), st.floats(-2.5, 1.0), st.floats(-0.2, 0.5), st.floats(-1, 1))
def test_arms_waist_and_height_are_kept_and_balanced(height, shoulder, bow, twist):
    joints = {"left_shoulder_pitch": shoulder, "waist_pitch": bow, "waist_yaw": twist}
    qpos = pose_from_joints(joints, height)
    assert qpos[2] == pytest.approx(height, abs=0.01)
    for name, angle in joints.items():
        assert qpos[7 + robot.JOINT_NAMES.index(f"{name}_joint")] == angle
    assert_stands_on(qpos, "left", "right")


def test_bent_knees_make_a_squat():
    qpos = pose_from_joints({"left_knee": 1.5, "right_knee": 1.5})
    assert qpos[2] < 0.66
    assert_stands_on(qpos, "left", "right")


def test_a_raised_leg_makes_a_stand_on_the_other():
    qpos = pose_from_joints({"left_hip_pitch": -0.9, "left_knee": 1.4})
    assert_stands_on(qpos, "right")
    assert measure(qpos[None], np.zeros((1, 35))).soles[0, 0] > 0.05


@pytest.mark.parametrize(
    ("joints", "height", "message"),
    [
        ({"left_elbo": 0.1}, None, "choose from left_elbow"),
        ({"left_elbow": 90}, None, "radians"),
        ({"left_elbow": float("nan")}, None, "NaN"),
        ({"left_elbow": 0, "left_elbow_joint": 1}, None, "twice"),
        ({}, 1.2, "from 0.35 to 0.79"),
        ({}, float("nan"), "from 0.35 to 0.79"),
        ({"left_knee": 2.5, "right_knee": 2.5}, 0.7, "no balanced stand"),
    ],
)
def test_refusals(joints, height, message):
    with pytest.raises(InputError, match=message):
        pose_from_joints(joints, height)


def settled(model, z):
    body = SimulatedRobot(REALISTIC, 0, model.kp, model.kd)
    trace = roll_out(body, prompted(model, z), steps_in(5))
    assert not trace.fell
    return measure(trace.qpos[-100:], trace.qvel[-100:])


def test_the_robot_takes_a_joint_goal():
    model = Model.load()
    states = settled(model, joint_goal(model, ARMS_UP, height=0.62))
    assert states.height.mean() == pytest.approx(0.62, abs=0.06)
    assert states.joints[:, [15, 22]].mean(axis=0) == pytest.approx([-1.5, -1.5], abs=0.3)


def test_the_robot_walks_with_its_arms_up():
    model = Model.load()
    states = settled(model, model.velocity(0.6) + posture_offset(model, ARMS_UP))
    assert states.heading_velocity[:, 0].mean() == pytest.approx(0.6, abs=0.2)
    assert states.wrists.min() > 0.95


def test_legs_cannot_be_held_while_walking():
    with pytest.raises(InputError, match="left_knee cannot be held"):
        posture_offset(Model.load(), {"left_knee": 1.0})
