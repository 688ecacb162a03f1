"""The prompts `tokens` and `generate`, from a request to the prompt mux's latents."""

import pickle

import numpy as np
import pytest

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_controller.prompt_mux import PromptMux
from bfm_core import InputError, Motion, robot
from bfm_core.generative import Situation
from bfm_core.generative.tokens import Tokeniser

RAISING = np.tile(robot.stand_qpos(), (3, 1))
RAISING[1:, 7 + robot.JOINT_NAMES.index("left_shoulder_pitch_joint")] = -1.5
AHEAD = np.array([[2.0, 0.0]])


def test_tokens_replay_alike_from_the_message_and_from_a_file(model, tmp_path):
    tokeniser = Tokeniser(model)
    tokeniser.save(path := tmp_path / "t.json", tokens := tokeniser.tokenise(Motion(RAISING, 1)))
    given = encode(model, Request("tokens", tokens=tokens.ravel()))
    assert given.duration == pytest.approx(2.1) and given.upright
    assert np.array_equal(given.latents, encode(model, Request("tokens", path=str(path))).latents)


def test_a_motion_to_continue_begins_once_it_has_blended_in(model):
    request = Request("generate", qpos=RAISING.ravel(), fps=1.0, duration=3.0)
    mux, z = PromptMux(model), model.stand
    mux.play(pickle.loads(pickle.dumps(encode(model, request))))
    readings = np.array([1.0, 0, 0, 0]), np.zeros(3), robot.STAND_POSE, np.zeros(29)
    asked = [z := mux.step(step / 50, Situation(*readings, z)) for step in range(140)]
    wanted = Motion(RAISING, 1).resampled(50).qpos[:90, 7:]
    assert np.abs(model.pose_reader()(np.array(asked))[50:] - wanted).max() < 0.3


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("tokens", {}, "either tokens"),
        ("tokens", {"tokens": np.ones(7)}, "fill frames"),
        ("tokens", {"tokens": np.ones(24), "text": "dance"}, "does not take text"),
        ("generate", {"text": "do not dance"}, "cannot say"),
        ("generate", {"top_p": 2.0}, "top_p"),
        ("generate", {"speed": 0.5}, "there are none"),
        ("generate", {"waypoints": AHEAD, "speed": -1.0}, "speed"),
        ("generate", {"waypoints": AHEAD, "frame_id": "map"}, "frame must be"),
        ("generate", {"waypoints": AHEAD, "adapter": "swim"}, "It has: path"),
        ("generate", {"tokens": np.ones(24), "qpos": RAISING.ravel(), "fps": 1.0}, "once"),
    ],
)
def test_bad_prompts_are_refused(model, kind, fields, cause):
    with pytest.raises(InputError, match=cause):
        encode(model, Request(kind, **fields))
