"""The controller's own prompts pass the safety monitor."""

import numpy as np
import pytest

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_core import rotations
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_ros.lifecycle import Outcome


def holds(stack):
    return [event.fault for _, event in stack.events if event.fault.response.name != "WARN"]


@pytest.fixture
def stack(model):
    stack = AutonomousStack(model, seed=1, camera=False)
    stack.events.clear()
    return stack


def test_live_hand_targets_may_jump_between_the_chest_and_the_floor(stack):
    rng, began = np.random.default_rng(1), stack.now
    places = rng.uniform((-0.1, 0.0), (0.6, 0.5), (20, 2))

    def publish():
        turn = int((stack.now - began) / 0.9)
        (x, y), height = places[turn], (0.95, 0.12)[turn % 2]
        for body, side in (("left_hand", 1), ("right_hand", -1)):
            stack.stream(body, np.array([x, side * y, height, 0, np.nan]))

    stack.each_period = publish
    stack.run(4.5)
    assert not holds(stack) and not stack.fell
    assert min(qpos[2] for qpos in stack.path) < 0.65


def test_a_stream_of_latents_may_change_at_once(model, stack):
    poses = [{"shoulder_pitch": -2.8, "elbow": 1.5}, {"shoulder_pitch": 1.0, "elbow": -0.8}]
    requests = (
        Request("goal", joints={f"{s}_{n}": a for n, a in pose.items() for s in ("left", "right")})
        for pose in poses
    )
    latents, began = [encode(model, request).latents[0] for request in requests], stack.now
    stack.each_period = lambda: stack.stream("latent", latents[int(stack.now - began) % 2])
    stack.run(3.0)
    assert not holds(stack) and not stack.fell


def test_a_robot_that_is_stopped_as_it_sits_down_lies_back_gently_and_gets_up(stack):
    goal = stack.say("sit down")
    assert stack.run(8.0, until=lambda: stack.g1.qpos[2] < 0.17)
    stack.controller.stop("stopped")
    assert stack.finish(goal).error_code == Outcome.STOPPED
    assert stack.run(8.0, until=lambda: stack.g1.qpos[2] > 0.72)
    assert not holds(stack)
    tilts = rotations.tilt(np.array(stack.path)[::5, 3:7])
    assert np.diff(tilts).max() / 0.1 < 3.0  # rad/s
