"""Runs that the last release stopped part-way. See make_released_runs.py."""

import json
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
import torch
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_leaves
from train_runs import read_checkpoint, read_log, run_train

from bfm_core import InputError
from bfm_training.algorithms import find_algorithm
from bfm_training.runner import settings
from bfm_training.runner.trainer import Trainer
from bfm_training.sections import flatten

# Each run, and what one of the settings that it was given is called now.
RUNS = {
    "distill": ("physics_steps", 4),
    "refine": ("ppo.epochs", 2),
    "track": ("ppo.gae_lambda", 0.8),
    "fb-cpr": ("task.rewards.slip.weight", -3),
    "fb-paper": ("task.randomisation.joint_offset", 0.02),
    "inpainting": ("task.events.push.speed", (0, 0.6)),
    "tokens": ("task.events.push.interval", 20),
    "adapter": ("ppo.max_lr", 2e-3),
}
# These are kept in another form: joined, rescaled, or worked out from what is kept.
CONVERTED = (
    "'_frames'",
    "'_mean'",
    "_fresh",
    "'tolerances'",
)
CONVERTED += ("'first'", "'last'", "_end", "'senses'", "_since_push", "_written", "_push_left")
CONVERTED += ("['_wiring']['_action']", "['_playlist']['_random']")
# The episodes of `distill` and `refine` begin anew, since their generated references have changed.
CONVERTED += ("['environment']", "['collector']")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("0d4cbf1-runs.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("run", RUNS)
def test_a_released_run_opens_whole_and_resumes(run, runs):
    folder, file = runs / run, runs / run / "config.json"
    name, old, log = (
        json.loads(file.read_text())["algorithm"],
        read_checkpoint(folder),
        read_log(folder),
    )
    method, (setting, value) = find_algorithm(name), RUNS[run]
    config = settings.with_file(method.CONFIG(), name, file)
    assert old["format_version"] == 2 and flatten(config)[setting] == value
    with closing(Trainer(name, method, config, folder)) as trainer:
        held = [
            each for each in tree_leaves(trainer.algorithm.state_dict()) if torch.is_tensor(each)
        ]
        for path, leaf in tree_flatten_with_path(old["parts"])[0]:
            if torch.is_tensor(leaf) and not any(word in keystr(path) for word in CONVERTED):
                assert any(each.dtype == leaf.dtype and each.equal(leaf) for each in held), keystr(
                    path
                )
        trainer.train(minutes=0)
    assert read_log(folder)[:-1] == log and read_log(folder)[-1]["steps"] > old["steps"]
    assert read_checkpoint(folder)["format_version"] == 3
    assert settings.with_file(method.CONFIG(), name, file) == config


def test_the_settings_of_the_released_manual_still_work(capsys):
    words = [
        "--set",
        "episodes.penalties.slip=1",
        "--set",
        "fine_tuning.anchor=2",
        "--print-config",
    ]
    assert run_train("fb-cpr", *words) == 0
    assert json.loads(capsys.readouterr().out)["task"]["rewards"]["slip"]["weight"] == -1
    assert run_train("adapter", "--set", "task=path", "--set", "name=mine", "--print-config") == 0
    with pytest.raises(InputError, match="cannot be 'some'"):
        run_train("track", "--set", "task.randomisation=some", "--print-config")
