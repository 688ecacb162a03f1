from dataclasses import replace

import numpy as np
import pytest
import torch

from bfm_core import robot
from bfm_core.prompts import pose_from_joints
from bfm_core.rollout import Driver, roll_out
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_training.algorithms.student.balance.one_leg import on_one_leg
from bfm_training.algorithms.student.balance.support import Support
from bfm_training.algorithms.student.balance.two_legs import on_two_legs
from bfm_training.env.state import State


def ask(controller, body, pose):
    rows = body.qpos, body.qvel, body.model.body_mass[1:], body.model.body_ipos[1:], pose
    qpos, qvel, masses, centres, poses = (torch.tensor(row[None]).float() for row in rows)
    support = Support(State(qpos, qvel), masses, centres, torch.tensor([controller is on_one_leg]))
    posture, points, loads, trust = controller(support, poses)
    return (posture + support.offsets(points, loads))[0].numpy(), trust[0]


def hold(controller, body, pose):
    driver = Driver(lambda *_: ask(controller, body, pose)[0], robot.KP, robot.KD)
    return roll_out(body, driver, 200)


def test_it_shifts_its_weight_and_holds_a_load_on_one_leg():
    pose = pose_from_joints({"left_hip_pitch": -0.7, "left_knee": 1.3})
    body = SimulatedRobot(replace(REALISTIC, payload=4.0))
    assert (hold(on_one_leg, body, pose).contacts[60:] == [False, True]).all()
    assert np.abs(body.qpos - pose)[7:].mean() < 0.05
    assert ask(on_one_leg, body, pose)[1] == 1


@pytest.mark.parametrize("height", [None, 0.5])
def test_on_two_legs_a_nudge_dies_away_and_the_ankles_rest(height):
    pose = pose_from_joints({"left_shoulder_pitch": -1.5}, height)
    body = SimulatedRobot(REALISTIC)
    body.reset(pose)
    body.push([0.1, 0.1])
    trace = hold(on_two_legs, body, pose)
    assert trace.contacts[10:].all()
    assert np.abs(trace.qvel[-50:]).max() < 0.03
    assert np.abs(body.torque[[4, 5, 10, 11]]).max() < 4.5
    assert np.abs(body.qpos - pose)[7:].mean() < 0.02
    assert ask(on_two_legs, body, pose)[1] == 1


@pytest.mark.parametrize("controller", [on_one_leg, on_two_legs])
def test_it_is_not_trusted_when_a_step_is_needed(controller):
    body = SimulatedRobot()
    body.push([1.0, 0])
    assert ask(controller, body, robot.stand_qpos())[1] == 0
