"""Settings, checkpoints and the log, on a toy algorithm."""

import json
import pickle
from pathlib import Path

import pytest
import torch
from train_runs import TOY, Toy, ToyConfig, assert_identical, read_checkpoint, read_log, run_train

from bfm_core import BfmError, InputError, Model
from bfm_training.algorithms import ALGORITHMS, find_algorithm
from bfm_training.runner import settings
from bfm_training.runner.checkpoints import Checkpoints
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.trainer import Trainer


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "toy", TOY["toy"])


@pytest.fixture
def no_export(monkeypatch):
    monkeypatch.setattr(Trainer, "export", lambda trainer: None)


def printed(capsys, *words):
    assert run_train("toy", "--print-config", *words) == 0
    return json.loads(capsys.readouterr().out)


def test_flags_beat_assignments_which_beat_a_file_which_beats_presets(tmp_path, capsys):
    file = tmp_path / "run.yaml"
    file.write_text("steps: 2e3\nwidth: 7\nrobots: 5\nmotions: clips\noptimiser: {amsgrad: true}\n")
    words = ["--smoke", "--preset", "bold", "--config", file, "--steps", 9]
    words += ["--set", "width=8", "--set", "steps=4", "--set", "optimiser.betas=0.5,1e-1"]
    config = printed(capsys, *words)
    assert (config["steps"], config["width"], config["robots"]) == (9, 8, 5)
    assert config["optimiser"] == {"rate": 0.5, "betas": [0.5, 0.1], "amsgrad": True}
    assert config["motions"] == str(tmp_path / "clips")


def test_a_task_shows_its_rewards_and_takes_settings_in_any_order(capsys):
    task = printed(capsys, "--set", "task.rewards.box_contact.weight=0.2", "--task", "box")["task"]
    assert task["rewards"]["box_contact"] == {"weight": 0.2}
    assert task["rewards"]["legs"] == {"weight": [0.22, 0.1, 0.2, 0], "tolerance": 0.15}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_printed_settings_read_back_however_an_editor_saved_them(tmp_path, capsys, encoding):
    config = printed(capsys, "--preset", "bold", "--motions", "tänze")
    text = json.dumps(config, indent="\t", ensure_ascii=False)
    (tmp_path / "run.json").write_text(text, encoding, newline="\r\n")
    assert printed(capsys, "--config", tmp_path / "run.json") == config


@pytest.mark.parametrize("name", list(ALGORITHMS))
def test_every_preset_is_valid_and_survives_saving(name, tmp_path):
    defaults = find_algorithm(name).CONFIG()
    assert "smoke" in defaults.PRESETS
    for config in [defaults, *(settings.with_preset(defaults, p) for p in defaults.PRESETS)]:
        (tmp_path / "config.json").write_text(settings.to_json(config, name))
        assert settings.with_file(defaults, name, tmp_path / "config.json") == config


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "widht=3"], "did you mean width"),
        (["--set", "rate=3"], "did you mean optimiser.rate"),
        (["--set", "optimiser.raet=3"], "did you mean optimiser.rate"),
        (["--set", "optimiser=3"], "is a section"),
        (["--set", "width"], "NAME=VALUE"),
        (["--set", "width=2.5"], "width: should be a valid integer"),
        (["--set", "width="], "width: should be a valid integer"),
        (["--set", "optimiser.rate=nan"], "should be a finite number"),
        (["--set", "optimiser.betas=1"], "betas: .*missing"),
        (["--set", "optimiser.amsgrad=2"], "valid boolean"),
        (["--set", "sim=bullet"], "'mujoco' or 'isaaclab'"),
        (["--task", "ladder"], "choose from prompts, .*stairs"),
        (["--set", "task.rewards.legz.weight=1"], "did you mean task.rewards.legs.weight"),
        (["--set", "task.rewards.legs.tolerance=0"], "greater than 0"),
        (["--set", "task.events.push.speed=2,1"], "rising pair"),
        (["--set", "task.robot.hands=claws"], "'rubber' or 'dex3'"),
        (["--seed", "-1"], "--seed"),
        (["--preset", "timid"], "choose from smoke, bold"),
        (["--teacher", "."], "toy has no use for --teacher"),
        (["--device", "tpu"], "choose auto"),
        (["--device", "cuda:99"], "needs GPU 99"),
        (["--minutes", "nan"], "--minutes"),
        (["--config", "absent.yaml"], "cannot read absent.yaml"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run_train("toy", *words, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("optimiser:\n  raet: 1", r"run\.yaml: there is no setting 'optimiser\.raet'"),
        ("steps: 1\nsteps: 2", "duplicate"),
        ("steps: true", "not true or false"),
        ("- 1", "must map"),
        ("format_version: 3", "update bfm"),
        ("steps: !!python/object/apply:os.getcwd []", "cannot read"),
        ("[" * 5000, "cannot read"),
        (" " * 100_000, "larger than"),
    ],
    ids=range(8),
)
def test_bad_files_of_settings_are_refused(tmp_path, text, cause):
    (tmp_path / "run.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        run_train("toy", "--config", tmp_path / "run.yaml", "--print-config")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("moment", range(7))
def test_a_run_killed_while_it_saves_resumes_exactly(tmp_path, monkeypatch, no_export, moment):
    """Dies at each rename in turn, and leaves torn files as a real kill may."""
    words = ["toy", "--smoke", "--set", "checkpoint_seconds=0", "--out"]
    run_train(*words, tmp_path / "whole")
    rename, renames = Path.replace, iter(range(100))

    def die_in_time(source, target):
        if next(renames) == moment:
            raise Killed
        rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "replace", die_in_time)
        run_train(*words, tmp_path / "killed")
    (tmp_path / "killed").mkdir(exist_ok=True)
    (tmp_path / "killed" / "checkpoint.pt.partial").write_bytes(b"PK")
    with (tmp_path / "killed" / "log.jsonl").open("a") as log:
        log.write('{"steps": 3')

    assert run_train(*words, tmp_path / "killed") == 0
    folders = tmp_path / "whole", tmp_path / "killed"
    assert_identical(*(read_checkpoint(folder)["parts"] for folder in folders))
    assert_identical(*([line["reward"] for line in read_log(folder)] for folder in folders))


@pytest.mark.parametrize(
    ("others", "resumed"), [([10, -1], 10), ([10, 20], 20), ([20, -1], 20), ([-1, -1], None)]
)
def test_a_process_resumes_from_the_newest_step_that_all_have(
    tmp_path, monkeypatch, others, resumed
):
    for name, steps in (("checkpoint.pt", 10), ("checkpoint.pt.next", 20)):
        torch.save({"format_version": 3, "processes": 2, "steps": steps}, tmp_path / name)
    monkeypatch.setattr(DistributedContext, "gather", lambda dist, *own: [list(own), others])
    checkpoints = Checkpoints(tmp_path, DistributedContext(size=2))
    if resumed is None:
        with pytest.raises(InputError, match=r"no checkpoint .* in common"):
            checkpoints.load()
    else:
        assert checkpoints.load()["steps"] == read_checkpoint(tmp_path)["steps"] == resumed


def test_ctrl_c_saves_and_the_same_command_finishes(tmp_path):
    words = ["toy", "--smoke", "--set", "interrupted_at=20", "--out", tmp_path]
    assert run_train(*words) == 1
    assert read_checkpoint(tmp_path)["steps"] == 30 and not (tmp_path / "bundle").exists()
    assert run_train(*words) == 0
    assert Model.load(tmp_path / "bundle").hash == Model.load().hash


@pytest.mark.parametrize(("change", "cause"), [("robots=3", "robots 10"), ("width=4", "not fit")])
def test_settings_that_a_checkpoint_cannot_take_leave_the_run_as_it_was(
    tmp_path, no_export, change, cause
):
    run_train("toy", "--smoke", "--out", tmp_path)
    before = (tmp_path / "config.json").read_text()
    with pytest.raises(InputError, match=cause):
        run_train("toy", "--set", change, "--out", tmp_path)
    assert (tmp_path / "config.json").read_text() == before


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    (tmp_path / "checkpoint.pt").write_bytes(pickle.dumps(Trap(), protocol=2))
    with pytest.raises(InputError, match="damaged"):
        run_train("toy", "--smoke", "--out", tmp_path)
    assert not (tmp_path / "sprung").exists()


def test_a_folder_in_use_is_refused_and_diverged_weights_are_not_saved(tmp_path):
    trainer = Trainer("toy", Toy, ToyConfig(steps=1000, threads=1), tmp_path)
    with pytest.raises(InputError, match="another run is training"):
        run_train("toy", "--out", tmp_path)
    trainer.train(minutes=0)
    trainer.algorithm.net.weight.data.fill_(torch.nan)
    with pytest.raises(BfmError, match="diverged"):
        trainer.train()
    trainer.close()
    assert read_checkpoint(tmp_path)["steps"] == 256


def test_a_bundle_that_no_run_made_is_not_replaced(tmp_path):
    (tmp_path / "bundle").mkdir()
    with pytest.raises(InputError, match="would be lost"):
        run_train("toy", "--smoke", "--out", tmp_path)
