import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from train_runs import run_train

from bfm_core import InputError, Model
from bfm_core.generative.parts import has_part
from bfm_core.model.bundle import shipped_folder
from bfm_core.simulation import SimulatedRobot
from bfm_training.env.history import History
from bfm_training.networks.graphs import load_networks
from bfm_training.tasks import find_task


def logged(folder, tag):
    return EventAccumulator(str(folder / "tensorboard")).Reload().Scalars(tag)


def test_refining_the_shipped_bundle_resumes_and_exports(tmp_path):
    assert run_train("refine", "--smoke", "--from", shipped_folder(), "--out", tmp_path) == 0
    first, shipped = Model.load(tmp_path / "bundle"), Model.load()
    assert first.hash != shipped.hash
    np.testing.assert_allclose(first.stand, shipped.stand, atol=1e-4)

    assert run_train("refine", "--steps", 1536, "--out", tmp_path) == 0
    assert [event.step for event in logged(tmp_path, "reward")] == list(range(256, 1537, 256))
    assert Model.load(tmp_path / "bundle").hash != first.hash

    with pytest.raises(InputError, match="holds a refine run"):
        run_train("distill", "--out", tmp_path)
    (tmp_path / "checkpoint.pt").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"checkpoint\.pt is damaged"):
        run_train("refine", "--out", tmp_path)


def test_a_new_student_starts_to_imitate_the_teacher(tmp_path, shared_data):
    teacher, walker = (
        shared_data / "policies" / f"{n}.onnx" for n in ("wbc_tracker", "holosoma_velocity")
    )
    flags = ["--teacher", teacher, "--walker", walker, "--smoke", "--steps", 3072]
    assert run_train("distill", *flags, "--out", tmp_path) == 0
    losses = [event.value for event in logged(tmp_path, "loss/imitation")]
    assert losses[-1] < 0.6 * losses[0]
    assert "LAFAN1" in (Model.load(tmp_path / "bundle").folder / "README.md").read_text()


def test_a_tasks_further_input_reaches_the_runtime_and_changes_nothing_else(tmp_path):
    words = ["refine", "--smoke", "--from", shipped_folder(), "--task", "box", "--steps", 512]
    settings = ["--set", "task.robot.mode_machine=11", "--set", "residuals_only=true"]
    assert run_train(*words, *settings, "--out", tmp_path) == 0
    model, shipped = Model.load(tmp_path / "bundle"), Model.load()
    assert [each.mode_machine for each in model.manifest.robots] == [*model.mode_machines] == [11]
    assert model.latent_space == shipped.latent_space and has_part(model, "tokens")
    sensors, z = SimulatedRobot().sense(), model.velocity(0.5)
    further = {
        "box_position": np.float32([1, 0.1, -0.5]),
        "height_scan": np.float32(np.arange(42) % 21 / 90),
    }

    def answer(model, *names):
        policy = model.policy()
        for name in names:
            policy.set_input(name, further[name])
        return policy.step(*sensors, z)

    for names in ([], ["height_scan"]):
        np.testing.assert_allclose(answer(model, *names), answer(shipped, *names), atol=1e-5)
    assert 0 < np.abs(answer(model, "box_position") - answer(model)).max() < 0.1
    assert np.abs(answer(model, "height_scan") - answer(model)).max() > 0.02

    actor, _ = load_networks(model.folder, find_task("box").further_inputs)
    proprio = History(1, (0, 1), 0.17).observe(*(torch.tensor(r[None]).float() for r in sensors))
    observation = torch.cat([proprio[0], *map(torch.tensor, further.values())])[None]
    trained = actor(observation, torch.tensor(z[None]).float())[0][0].detach()
    np.testing.assert_allclose(answer(model, *further), trained, atol=1e-4)
    with pytest.raises(InputError, match=r"no input 'smell'.+It has: box_position, height_scan"):
        model.policy().set_input("smell", [1.0])
    with pytest.raises(InputError, match="has the input box_position"):
        run_train("refine", "--smoke", "--from", model.folder, "--out", tmp_path / "blind")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["distill"], "--teacher"),
        (["refine"], "--from"),
        (["refine", "--from", ".", "--task", "path"], "for another algorithm"),
        (["distill", "--teacher", "absent.onnx"], "absent.onnx does not exist"),
        (["refine", "--from", ".", "--steps", "0"], "--steps"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run_train(*words, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
