"""The prompts for objects, on the simulated robot."""

import numpy as np
import pytest

from bfm_controller.latent_trajectory import Request
from bfm_core import InputError, Motion, robot
from bfm_core.interaction import actions, keyframes
from bfm_core.interaction.keyframes import Objects
from bfm_core.interaction.solid import Solid
from bfm_core.world import Shape, World
from bfm_eval.inprocess.goals import LocalGoal
from bfm_eval.objects.judging import is_down
from bfm_eval.safety.episodes import armed
from bfm_ros.lifecycle import Outcome
from bfm_sim.scene import Scene

BOX = Solid.of((0.42, 0, 0.15), (0.3, 0.3, 0.3))
SEAT = Solid.of((-0.34, 0, 0.2), (0.4, 0.4, 0.4))


def shape(solid, **options):
    return (Shape("thing", tuple(solid.size), tuple(solid.centre), **options),)


def standing(model, **world):
    stack = armed(model, 0, scene=Scene(World(**world)))
    stack.run(0.5)
    return stack


def ask(stack, kind, *objects, **fields):
    goal = LocalGoal(request := Request(kind, objects=objects, **fields))
    stack.controller.on_goal(goal, request)
    assert stack.run(10.0, until=goal.result.done)
    return goal.result.result()


def test_it_sits_takes_no_other_prompt_and_gets_up(model):
    stack = standing(model, furniture=shape(SEAT))
    assert ask(stack, "sit", SEAT).error_code == Outcome.NONE
    stack.run(2.0)
    assert stack.g1.qpos[2] < 0.62 and stack.g1.qpos[0] < -0.15 and stack.is_armed
    assert "seated" in ask(stack, "velocity", velocity=(0.5, 0, 0)).message
    with pytest.raises(InputError, match="seated"):
        stack.controller.on_stream("cmd_vel", stack.now, np.array([0.5, 0, 0]))
    assert ask(stack, "stand").error_code == Outcome.NONE
    assert stack.g1.qpos[2] > 0.74


@pytest.mark.parametrize("height", [0.3, 0.4])
def test_it_gets_up_from_a_seat_that_is_as_far_back_as_may_be(model, height):
    seat = Solid.of((-0.39, 0, height / 2), (0.4, 0.4, height))
    stack = standing(model, furniture=shape(seat))
    assert ask(stack, "sit", seat).error_code == Outcome.NONE
    stack.run(2.0)
    assert ask(stack, "stand").error_code == Outcome.NONE
    assert not stack.run(1.0, until=lambda: is_down(stack)) and abs(stack.g1.qpos[0]) < 0.1


def test_it_carries_a_box_under_cmd_vel_and_puts_it_down(model):
    stack = standing(model, objects=shape(BOX, mass=2.0, friction=1.0))
    box = stack.g1.data.qpos[36:]
    assert ask(stack, "pick_up", BOX).error_code == Outcome.NONE
    assert "holds a box" in ask(stack, "reward", reward="move(vx=1)").message
    for _ in range(40):
        stack.controller.on_stream("cmd_vel", stack.now, np.array([1.5, 0, 0]))
        stack.run(0.1)
    stack.run(1.5)
    assert box[2] > 0.6 and 1.9 < box[0] < 3.2  # held to the speed for carrying
    assert ask(stack, "put_down").error_code == Outcome.NONE
    assert abs(box[2] - 0.15) < 0.01 and abs(box[3]) > 0.95 and stack.g1.qpos[2] > 0.74


def test_its_arms_do_not_shake_as_it_reaches_for_a_box(model):
    stack, targets = standing(model, objects=shape(BOX, friction=1.0)), []
    stack.tamper = lambda command: targets.append(command.q[robot.ARMS]) or command
    assert ask(stack, "pick_up", BOX).error_code == Outcome.NONE
    assert np.abs(np.diff(targets, 2, axis=0)).mean() < 0.04  # rad


def test_it_pushes_a_crate_and_neither_topples(model):
    crate = Solid.of((0.61, 0, 0.2), (0.5, 0.5, 0.4))
    stack = standing(model, objects=shape(crate, mass=6.0))
    request = Request("push", objects=(crate,))
    stack.controller.on_goal(LocalGoal(request), request)
    for _ in range(50):
        stack.controller.on_stream("steering", stack.now, np.array([0.5, 0, 0]))
        stack.run(0.1)
    box = stack.g1.data.qpos[36:]
    assert box[0] > 1.1 and abs(box[2] - 0.2) < 0.05 and stack.g1.qpos[2] > 0.7


@pytest.mark.parametrize(("mass", "reasons"), [(15.0, ("heavy", "slipped")), (0, ("slipped",))])
def test_a_box_that_is_too_heavy_or_not_there_is_a_failure(model, mass, reasons):
    stack = standing(model, objects=shape(BOX, mass=mass, friction=1.0) if mass else ())
    result = ask(stack, "pick_up", BOX)
    assert result.error_code == Outcome.FAILED and any(word in result.message for word in reasons)
    assert not stack.run(5.0, until=lambda: is_down(stack)) and stack.g1.qpos[2] > 0.74
    assert "holds nothing" in ask(stack, "put_down").message


@pytest.mark.parametrize("kind", ["sit", "pick_up"])
def test_it_keeps_to_the_manner_of_a_clip_that_was_made_for_another_object(model, tmp_path, kind):
    if kind == "sit":
        solid, world = SEAT, {"furniture": shape(SEAT)}
        poses = actions.sit(Solid.of((-0.34, 0, 0.16), (0.4, 0.4, 0.32))).keyframes.poses
        poses = poses[[0, 1, 2, 5, 5, 5]]
    else:
        solid, world = BOX, {"objects": shape(BOX, friction=1.0)}
        other = Objects(*(np.array([each]) for each in ((0.4, 0, 0.12), 0.0, (0.24,) * 3, 0.0)))
        poses = keyframes.lifting(other, lead=0).poses[0]
    times = np.arange(len(poses))
    frames = np.arange(0, times[-1] + 1, 0.05)
    qpos = np.array([np.interp(frames, times, column) for column in poses.T]).T
    waist = 7 + robot.JOINT_NAMES.index("waist_roll_joint")
    qpos[:, waist] = 0.25
    qpos[:, 3:7] /= np.linalg.norm(qpos[:, 3:7], axis=1, keepdims=True)
    Motion(qpos, 20.0).save(path := tmp_path / "aslant.npz")
    stack = standing(model, **world)
    assert ask(stack, kind, solid, path=str(path)).error_code == Outcome.NONE
    assert stack.controller.engaged.engagement.poses[2, waist] > 0.1


@pytest.mark.parametrize("height", [0.4, 0.7, 0.9, 1.1])
def test_a_touch_is_felt(model, height):
    post = Solid.of((0.5, 0, height / 2), (0.3, 0.4, height))
    assert ask(standing(model, furniture=shape(post)), "touch", post).error_code == Outcome.NONE
    assert "met nothing" in ask(standing(model), "touch", post).message
