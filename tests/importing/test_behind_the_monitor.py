"""Imported policies with the controller, the safety monitor and the bridge, but without ROS."""

from dataclasses import replace

import numpy as np
import pytest
from toy_policies import passive_policy, wrapped

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_core import InputError, Model, Motion, robot
from bfm_eval import EvalSettings, evaluate
from bfm_eval.inprocess.stack import SELF_ARMING, InProcessStack
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.planning import SentencePlanner
from bfm_planner.senses import Senses
from bfm_planner.settings import Settings
from bfm_safety.faults import Fault
from bfm_safety.machine import Mode


def armed(model, settings=SELF_ARMING, mode_machine=5):
    loop = InProcessStack(model, 0, settings, robot.RobotSpec(mode_machine))
    loop.run(1.2)
    return loop


@pytest.mark.parametrize("name", ["wbc-tracker", "twist2-tracker", "holosoma-velocity"])
def test_an_example_walks_and_the_monitor_catches_it_when_the_controller_dies(
    bfm, shared_data, name
):
    graph = shared_data / "policies" / f"{name.replace('-', '_')}.onnx"
    assert bfm("import", "onnx", graph, "--contract", name)[0] == 0
    model = Model.load(f"imported/{name}")
    request = Request("velocity", velocity=(0.6, 0, 0))
    if "motion" in model.prompts:
        clip = Motion.load(shared_data / "motions/lafan1/walk1_subject1.csv.xz", fps=30)
        request = Request("motion", qpos=clip.trimmed(3, 9).qpos, fps=30)
    loop = armed(model)
    loop.events.clear()
    loop.controller.mux.play(encode(model, request))
    loop.run(4.0)
    assert loop.mode == Mode.ARMED and not loop.events
    assert np.linalg.norm(loop.g1.data.qpos[:2]) > 0.8
    loop.controller = None
    loop.run(2.0)
    assert loop.mode == Mode.HOLDING and loop.g1.data.qpos[2] > 0.7 and not loop.violations


@pytest.mark.parametrize(
    ("any_model", "machine", "arms"), [(False, 5, False), (True, 5, True), (True, 9, False)]
)
def test_a_model_for_another_type_arms_only_in_a_simulator(tmp_path, any_model, machine, arms):
    graph, contract = passive_policy("tracker")
    model = wrapped(tmp_path, graph, contract | {"mode_machines": [11, 15]})
    loop = armed(model, replace(SELF_ARMING, any_model=any_model), machine)
    assert (loop.mode == Mode.ARMED) == arms
    assert any(event.fault == Fault.WRONG_MACHINE for _, event in loop.events) != arms


@pytest.mark.parametrize(
    ("kind", "sentence", "lacks"),
    [("tracker", "walk forward", "velocity"), ("velocity", "walk forward, then wave", "motion")],
)
def test_the_planner_refuses_a_plan_before_any_of_it_starts(tmp_path, kind, sentence, lacks):
    planner = SentencePlanner(Settings(model=str(wrapped(tmp_path, *passive_policy(kind)).folder)))
    with pytest.raises(InputError, match=f"lacks {lacks} prompts"):
        planner.execution(sentence, Senses(1.0), WorldModel(print))


def test_a_benchmark_row_that_needs_another_prompt_is_skipped(tmp_path):
    folder = wrapped(tmp_path, *passive_policy("velocity")).folder
    report = evaluate(EvalSettings(folder, quick=True), ["speed", "rewards"])
    assert "lacks" in report.rows["speed"].skipped
    assert "lacks reward prompts" in report.rows["rewards"].skipped
