import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from train_runs import run_train

from bfm_core import InputError, Model
from bfm_core.model.bundle import shipped_folder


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


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["distill"], "--teacher"),
        (["refine"], "--from"),
        (["distill", "--teacher", "absent.onnx"], "absent.onnx does not exist"),
        (["refine", "--from", ".", "--steps", "0"], "--steps"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run_train(*words, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
