import os
import signal
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import active_children

import numpy as np
import pytest

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_controller.worker import Encoder
from bfm_core import InputError, Motion, prompts, robot

STAND = robot.stand_qpos()
STILL = np.tile(STAND, 101)
ARM_UP = {"left_shoulder_pitch": -1.5}


def test_each_kind_gives_the_models_own_latents(model, tmp_path):
    walk = model.velocity(0.5, 0, 0)
    prompts.save_prompt(tmp_path / "walk.npz", model, walk[None])
    pairs = [
        (Request("stand"), model.stand),
        (Request("velocity", velocity=(0.5, 0, 0)), walk),
        (
            Request("velocity", velocity=(0.5, 0, 0), joints=ARM_UP),
            walk + prompts.posture_offset(model, ARM_UP),
        ),
        (Request("goal", qpos=STAND), model.goal(STAND)),
        (Request("goal", joints=ARM_UP), model.goal(prompts.pose_from_joints(ARM_UP))),
        (Request("reward", reward="move-ego-0-0.7"), model.reward("move-ego-0-0.7")),
        (Request("saved", path=str(tmp_path / "walk.npz")), walk),
        (Request("latents", latents=walk, model_hash=model.hash), walk),
    ]
    for request, z in pairs:
        trajectory = encode(model, request)
        np.testing.assert_allclose(trajectory.latents, [z], atol=1e-5, err_msg=request.kind)
        assert trajectory.duration == 0


def test_a_motion_ends_and_can_be_shortened(model):
    whole = encode(model, Request("motion", qpos=STILL, fps=25.0))
    np.testing.assert_allclose(whole.latents, model.track(Motion(STILL.reshape(-1, 36), 25.0)))
    assert whole.duration == pytest.approx(4.0, abs=0.03)
    assert encode(model, Request("motion", qpos=STILL, fps=25.0, duration=1.0)).duration == 1.0
    assert encode(model, Request("motion", qpos=STAND, fps=25.0)).duration > 0


def test_a_motion_that_starts_far_from_the_stand_is_led_into_slowly(model):
    far = STAND.copy()
    far[7 + robot.JOINT_NAMES.index("left_shoulder_pitch_joint")] = -2.5
    trajectory = encode(model, Request("motion", qpos=np.concatenate([far, STAND]), fps=1.0))
    assert trajectory.blend_in > 3 * trajectory.blend_out


def test_a_velocity_past_the_limits_is_clamped_and_says_so(model):
    assert "limited" in encode(model, Request("velocity", velocity=(50, 0, 0))).note


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (Request("dance"), "unknown kind"),
        (Request("stand", velocity=(1, 0, 0)), "does not take velocity"),
        (Request("stand", duration=-1), "duration"),
        (Request("stand", blend=np.nan), "blend"),
        (Request("stand", model_hash="0123"), "for model 0123"),
        (Request("velocity", velocity=(np.nan, 0, 0)), "NaN"),
        (Request("motion"), "either"),
        (Request("motion", qpos=STILL), "frame rate"),
        (Request("motion", qpos=STILL[:-1], fps=50.0), "rows of 36"),
        (Request("motion", qpos=np.tile(STAND, 4000), fps=1.0), "limit"),
        (Request("goal"), "either"),
        (Request("goal", joints={"tail": 1.0}), "tail"),
        (Request("reward", reward="levitate"), "levitate"),
        (Request("latents", latents=np.ones(1)), "rows of"),
    ],
)
def test_refusals(model, request_, cause):
    with pytest.raises(InputError, match=cause):
        encode(model, request_)


def test_the_worker_process_is_replaced_if_it_dies(model):
    before = set(active_children())
    encoder, request = Encoder(model), Request("goal", qpos=STAND)
    try:
        lost = encoder.submit(request)
        (worker,) = set(active_children()) - before
        os.kill(worker.pid, signal.SIGKILL)
        assert isinstance(lost.exception(), BrokenProcessPool)
        np.testing.assert_allclose(encoder.submit(request).result().latents, [model.goal(STAND)])
    finally:
        encoder.close()
