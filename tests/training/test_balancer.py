from dataclasses import replace

import numpy as np
import pytest

from bfm_core import robot
from bfm_core.prompts import pose_from_joints
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_training.algorithms.balancer import Balancer


@pytest.mark.parametrize(("raised", "standing"), [("left", 1), ("right", 0)])
def test_it_shifts_its_weight_and_holds_a_load_on_one_leg(raised, standing):
    pose = pose_from_joints({f"{raised}_hip_pitch": -0.7, f"{raised}_knee": 1.3})
    body, balancer = SimulatedRobot(replace(REALISTIC, payload=4.0)), Balancer()
    contacts = []
    for _ in range(250):
        body.step(balancer.targets(body.model, body.qpos, body.qvel, pose, standing))
        contacts.append(body.foot_contacts())
    assert (np.array(contacts[50:]) == (np.arange(2) == standing)).all()
    assert np.abs(body.qpos - pose)[7:].mean() < 0.05


def test_it_gives_up_when_a_step_is_needed():
    body = SimulatedRobot()
    body.push([1.0, 0])
    assert Balancer().targets(body.model, body.qpos, body.qvel, robot.stand_qpos(), 1) is None
