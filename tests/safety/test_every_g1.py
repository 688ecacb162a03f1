"""The control path on the G1s that are not type 5."""

import numpy as np
import pytest

from bfm_controller.latent_trajectory import Request
from bfm_controller.previewing import previewed
from bfm_core.robot import RobotSpec
from bfm_core.robot.spec import MACHINE_TYPES
from bfm_eval.inprocess.stack import HARDWARE, InProcessStack
from bfm_eval.safety.episodes import armed
from bfm_safety.faults import Fault, Response
from bfm_safety.machine import RAMP_TIME, Mode


def test_the_shipped_model_is_for_every_type(model):
    assert sorted(model.mode_machines) == sorted(MACHINE_TYPES)


@pytest.mark.parametrize(
    "body", [RobotSpec(2, "dex3"), RobotSpec(4), RobotSpec(6), RobotSpec(15)], ids=str
)
def test_it_is_armed_in_the_gantry_and_walks_and_is_lowered(model, body):
    stack = InProcessStack(model, 0, HARDWARE, body)
    stack.g1.gantry.attach(-0.05)
    stack.run(1.2)
    stack.monitor.machine.prepare()
    stack.run(RAMP_TIME + 0.3)
    stack.monitor.machine.arm()
    stack.run(1.0)
    stack.g1.gantry.detach()
    began = stack.now
    stack.each_period = lambda: stack.controller.mux.cmd_vel.put(stack.now, np.array([0.6, 0, 0.2]))
    stack.run(4.0)
    assert stack.is_armed and stack.g1.qpos[0] > 1.5
    stack.report(Fault.REST)
    assert stack.run(7.0, until=lambda: stack.mode == Mode.STOPPED)
    faults = {event.fault for time, event in stack.events if time > began and event.present}
    assert {fault for fault in faults if fault.response > Response.WARN} == {Fault.REST}
    assert Fault.TORQUE_MISMATCH not in faults and not stack.violations


def test_joints_that_a_robot_lacks_are_neither_driven_nor_believed(model):
    body = RobotSpec(4)
    stack = armed(model, 0, robot_spec=body)
    stack.g1.inject("winding_heat", "waist_roll", 140)
    stack.g1.inject("motor_bits", "left_wrist_yaw", 0x201)
    stack.run(2.0)
    motors = stack.lowcmds[-1][1]
    assert stack.is_armed and not stack.monitor.machine.present
    assert ((motors["kp"] > 0) == body.active).all() and ((motors["kd"] > 0) == body.active).all()


def test_a_prompt_is_previewed_on_the_robots_own_type(model):
    stack = armed(model, 0, robot_spec=RobotSpec(6))
    stack.run(1.0)
    bow = Request("goal", joints={"waist_pitch": 0.4}, duration=1.0)
    locked, free = (previewed(model, bow, start) for start in (stack.controller.snapshot(), None))
    assert locked.poses[:, 7 + 14].max() < 0.05 < 0.2 < free.poses[:, 7 + 14].max()
