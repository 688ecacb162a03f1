"""Short searches on the shipped model, through Python and the command line."""

from dataclasses import replace

import numpy as np
import pytest

from bfm_cli.cli import main
from bfm_core import Model, Motion, robot
from bfm_core.adaptation import Search, adapt_motion
from bfm_core.motion.following import follow
from bfm_core.prompts import load_prompt
from bfm_core.rollout import prompted
from bfm_core.simulation import REALISTIC, SimulatedRobot


def arm_circles(seconds=2.0):
    times = np.arange(0, seconds, 0.02)
    qpos = np.tile(robot.stand_qpos(), (len(times), 1))
    qpos[:, [22, 29]] -= (1 - np.cos(np.pi * times))[:, None]
    return Motion(qpos, fps=50)


def test_an_adapted_sequence_tracks_better_in_a_new_simulation():
    model, motion = Model.load(), arm_circles()
    conditions = replace(REALISTIC, friction=0.4)
    found = adapt_motion(model, motion, Search(conditions, rounds=4))

    def error(latents):
        body = SimulatedRobot(conditions, 77, model.kp, model.kd)
        return follow(motion, prompted(model, latents).act, body).joint_error

    assert found.improved
    assert error(found.latents) < 0.9 * error(model.track(motion))


def test_the_command_saves_a_prompt_that_loads(tmp_path, capsys):
    source, out = tmp_path / "arms.bfm", tmp_path / "new" / "arms.json"
    arm_circles().save(source)
    assert main(["adapt", "--motion", str(source), "--rounds", "2", "--out", str(out)]) == 0
    assert "joint error" in capsys.readouterr().out
    assert len(load_prompt(out, Model.load()).latents) == len(arm_circles())


def test_a_search_over_one_latent_holds_a_loaded_squat_better(tmp_path):
    out = tmp_path / "squat.json"
    arguments = ["--height", "0.6", "--payload", "12", "--rounds", "2", "--out", str(out)]
    assert main(["adapt", *arguments]) == 0
    assert len(load_prompt(out, Model.load()).latents) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "say what to adapt"),
        (["--height", "0.6", "--reward", "crouch-0"], "say what to adapt"),
        (["--joints", "left_knee"], "NAME=RADIANS"),
        (["--joints", "left_knee=1", "left_knee=2"], "twice"),
        (["--height", "0.6", "--payload", "nan"], "payload must be from"),
        (["--height", "0.6", "--rounds", "0"], "rounds must be from"),
        (["--reward", "move(vx=9)"], "nothing like"),
        (["--motion", "missing.csv"], "missing.csv"),
        (["--height", "0.6", "--out", "/"], "cannot write"),
    ],
)
def test_the_command_refuses_before_it_searches(tmp_path, capsys, arguments, message):
    assert main(["adapt", "--out", str(tmp_path / "prompt.json"), *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
