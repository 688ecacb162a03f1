"""The example plugin, installed from its own wheel, and plugins that misbehave."""

import json
import zipfile

import numpy as np
import pytest
from checkout import ROOT
from hatchling.builders.wheel import WheelBuilder

from bfm_cli.cli import main
from bfm_controller import plugin_prompts
from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_controller.previewing import previewed
from bfm_core import BfmError, InputError, Model
from bfm_core.plugins import Registry
from bfm_core.rollout import prompted, roll_out
from bfm_core.simulation import SimulatedRobot
from bfm_planner.planning import SentencePlanner
from bfm_planner.settings import Settings

BAD_ENTRIES = """
[bfm.prompts]
nan = bad_plugin:nan
loop = bad_plugin:loop
wild = bad_plugin:wild
gone = no_such_module:f
stand = bad_plugin:nan
[bfm.planners]
eager = bad_plugin:eager
"""
BAD_CODE = """
import numpy as np
from bfm_controller.latent_trajectory import Request
from bfm_planner.plan import *
nan = lambda model, request: Request("latents", latents=np.full(model.latent_size, np.nan))
noise = np.random.default_rng(0).normal(0, 9, (4, 97)).repeat(25, axis=0).ravel()
wild = lambda model, request: Request("latents", latents=noise)
loop = lambda model, request: request
PLANS = {"far": [Walk(500, 0)], "text": [Turn("left")], "policy": [FollowPolicy("go", 5)]}
PLANS["none"] = [3]
eager = lambda text, skills, image: Plan(PLANS[text])
"""


@pytest.fixture(scope="module")
def model():
    return Model.load()


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    builder = WheelBuilder(str(ROOT / "examples" / "plugin"))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    (tmp_path / "bad-1.dist-info").mkdir()
    (tmp_path / "bad-1.dist-info" / "entry_points.txt").write_text(BAD_ENTRIES)
    (tmp_path / "bad_plugin.py").write_text(BAD_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugin_prompts, "_PLUGINS", Registry("bfm.prompts"))


def test_the_examples_prompt_sways_the_robot(model):
    latents = encode(model, Request("sway")).latents
    trace = roll_out(SimulatedRobot(), prompted(model, latents), 100)
    assert not trace.fell and np.ptp(trace.qpos[:, 7 + 12]) > 0.6


def test_the_examples_backend_plans_but_never_hears_a_stop(monkeypatch, capsys):
    monkeypatch.setenv("BFM_BACKEND", "polygon")
    assert main(["plan", "5"]) == main(["plan", "stop"]) == 0
    assert capsys.readouterr().out.count("turn 72 degrees left") == 5
    assert (main(["plan", "40"]), "limit is 64 steps" in capsys.readouterr().err) == (2, True)


def test_the_examples_task_trains_with_its_own_reward(tmp_path, monkeypatch):
    monkeypatch.setattr("bfm_training.tasks.TASKS", Registry("bfm.tasks"))
    monkeypatch.setattr("bfm_training.runner.trainer.Trainer.export", lambda trainer: None)
    words = ["train", "refine", "--task", "shuffle", "--smoke", "--from", str(ROOT / "models/g1")]
    words += ["--set", "task.rewards.high_steps.above=0.01", "--steps", "256"]
    assert main([*words, "--out", str(tmp_path / "run")]) == 0
    assert json.loads((tmp_path / "run/log.jsonl").read_text())["reward/high_steps"] < 0


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (Request("sway", blend=99), "blend must be"),
        (Request("sway", model_hash="another"), "is for model"),
        (Request("nan"), "NaN"),
        (Request("nan", allow_latents=False), "--allow-latents"),
        (Request("wild"), "in its preview"),
        (Request("loop"), "no Request of a built-in kind"),
        (Request("gone"), "cannot be loaded.*no_such_module"),
        (Request("swey"), "use one of stand, .*sway"),
    ],
)
def test_a_plugins_prompt_gets_the_checks_of_ours(model, request_, cause):
    with pytest.raises(BfmError, match=cause):
        previewed(model, request_)


def test_a_plugin_cannot_replace_a_name_of_ours(model):
    np.testing.assert_allclose(encode(model, Request("stand")).latents[0], model.stand)
    assert Registry("bfm.prompts", {"stand": "builtins:len"})["stand"] is len


def test_a_plugins_plan_gets_the_checks_of_ours():
    planner = SentencePlanner(Settings(backend="eager"))
    causes = {"far": "limit is 100 m", "text": "degrees", "policy": "does not exist"}
    for text, cause in (causes | {"none": "failed", "other": "failed: KeyError"}).items():
        with pytest.raises(BfmError, match=cause):
            planner.plan(text)
    with pytest.raises(InputError, match="installed: eager, polygon"):
        SentencePlanner(Settings(backend="polygn"))
