"""Policy gradients through the learned model, in `track` and in `refine`."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from devices import nothing_leaves_the_device
from train_runs import assert_identical, read_checkpoint, read_log, run_train

from bfm_core import InputError, Motion, robot
from bfm_core.model.bundle import shipped_folder
from bfm_training.algorithms.track.algorithm import TrackTraining
from bfm_training.algorithms.track.config import TrackConfig
from bfm_training.env.task import RewardTerm
from bfm_training.mdp import rewards
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.settings import changed, with_preset
from bfm_training.runner.trainer import Trainer

ELBOWS = torch.tensor(robot.per_joint(0.0, elbow=1.0), dtype=torch.float32)
SMALL = {"learner": "model", "model.widths": "[64]", "model.warm_up_steps": 100}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "stand.bfm"
    Motion(np.tile(robot.stand_qpos(), (200, 1))).save(path)
    return str(path)


def settings(clip, **changes):
    values = SMALL | {"motions": clip, "ppo.rollout_steps": 16, "steps": 10**9}
    return changed(with_preset(TrackConfig(), "smoke"), values | changes, "track")


def test_it_takes_out_a_bias_that_only_the_model_links_to_the_reward(clip):
    torch.manual_seed(0)
    sizes = {"robots": 48, "model.batch_size": 256, "model.warm_up_steps": 4000}
    with closing(TrackTraining(settings(clip, **sizes), DistributedContext(), {})) as run:
        unbiased = run.means
        run.means = lambda batch: unbiased(batch) + 0.5 * ELBOWS
        log = [run.iterate(768 * turn + 1)[1] for turn in range(30)]
        errors = run.env.state.q - run.env.robots.initial.q
    assert log[-1]["loss/dynamics"] < 0.6 * log[0]["loss/dynamics"]
    assert abs((errors @ ELBOWS).mean()) / 2 < 0.15


def test_an_update_keeps_to_its_device(clip):
    run = TrackTraining(settings(clip), DistributedContext(), {})
    with closing(run), nothing_leaves_the_device():
        _, figures = run.iterate(1000)
    assert figures["lr"] > 0


@pytest.mark.parametrize("name", ["track", "refine"])
def test_a_resumed_run_ends_as_an_unbroken_one(name, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "export", lambda trainer: None)
    own = {
        "track": ["--motions", clip, "--set", "ppo.rollout_steps=16"],
        "refine": ["--from", shipped_folder(), "--task", "rough-prompts"],
    }
    words = [name, "--smoke", *own[name], "--steps", 768]
    words += [word for key, value in SMALL.items() for word in ("--set", f"{key}={value}")]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert run_train(*words, "--out", whole) == 0
    assert run_train(*words, "--out", broken, "--minutes", 0) == 0
    assert run_train(name, "--out", broken) == 0
    assert_identical(read_checkpoint(whole)["parts"], read_checkpoint(broken)["parts"])
    assert read_log(broken)[-1]["lr"] > 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"ppo.rollout_steps": 4}, "8 steps or more"), ({"style_weight": 0.2}, "style_weight")],
)
def test_settings_that_it_cannot_serve_are_refused(clip, changes, cause):
    with pytest.raises(InputError, match=cause):
        settings(clip, **changes).check()


def test_a_reward_that_the_model_does_not_predict_is_named(clip):
    config = settings(clip)
    task = replace(config.task, rewards={"bumps": RewardTerm(rewards.trunk_contact, -1.0)})
    with pytest.raises(InputError, match="bumps reads `touching`"):
        TrackTraining(replace(config, task=task), DistributedContext(), {})
