"""`bfm eval` as a user runs it."""

import json
import lzma

import numpy as np
import pytest
from PIL import Image

from bfm_cli.cli import main
from bfm_core import Model, robot
from bfm_eval import ROWS, EvalSettings, evaluate


@pytest.fixture
def clips(tmp_path):
    """A folder like LAFAN1's, with one clip in which the arms swing slowly for 11 s."""
    qpos = np.tile(robot.stand_qpos(), (330, 1))
    qpos[:, [22, 29]] += 0.4 * np.sin(np.arange(330) / 30)[:, None]
    qpos[:, 3:7] = qpos[:, [4, 5, 6, 3]]
    (tmp_path / "clips").mkdir()
    with lzma.open(tmp_path / "clips" / "swing.csv.xz", "wt") as file:
        np.savetxt(file, qpos, delimiter=",")
    return tmp_path / "clips"


def test_it_writes_text_json_and_plots(clips, tmp_path, capsys):
    out = tmp_path / "out"
    rows = ["tracking", "held-out", "goals", "latent-map"]
    assert main(["eval", *rows, "--quick", "--json", f"--lafan={clips}", f"--out={out}"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report == json.loads((out / "eval.json").read_text())
    assert report["model_hash"] == Model.load().hash
    assert "--dataset" in report["rows"]["held-out"]["skipped"]
    tracking = report["rows"]["tracking"]
    assert tracking["summary"][0]["survived"] == 1
    assert {"contact_agreement", "drift", "jerk"} < tracking["summary"][0].keys()
    assert [check["met"] for check in tracking["checks"]] == [None] * 3
    assert "needs --baselines" in (out / "eval.txt").read_text()
    for name in ("tracking", "goals", "latent-map"):
        assert Image.open(out / f"{name}.png").width > 500


def test_a_missed_target_fails_the_check(clips, capsys):
    rows = np.loadtxt(clips / "swing.csv.xz", delimiter=",")
    rows[:, 7:22] = robot.UPPER[:15]  # no robot stands like this
    np.savetxt(clips / "swing.csv.xz", rows, delimiter=",")
    assert main(["eval", "goals", "--quick", "--check", f"--lafan={clips}"]) == 1
    assert "MISSED" in capsys.readouterr().out


def test_results_do_not_depend_on_the_number_of_processes(clips):
    one, two = (evaluate(EvalSettings(lafan=clips, jobs=jobs), ["goals"]) for jobs in (1, 2))
    assert one.rows["goals"].episodes == two.rows["goals"].episodes


def test_the_help_names_every_row(capsys):
    with pytest.raises(SystemExit):
        main(["eval", "--help"])
    text = "".join(capsys.readouterr().out.split())
    assert ",".join(ROWS) in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["walking"], "the rows are tracking"),
        (["tracking"], "--lafan"),
        (["goals", "--lafan", "missing"], "no folder missing"),
        (["goals", "--lafan", "{empty}"], "no CSV files"),
        (["held-out", "--dataset", "{empty}"], "not a data set"),
        (["velocity", "--baselines", "{empty}"], "wbc_tracker.onnx"),
        (["velocity", "--model", "{empty}"], "not a model bundle"),
        (["velocity", "--seed", "-1"], "negative"),
    ],
)
def test_refusals(tmp_path, capsys, arguments, message):
    assert main(["eval", *(part.format(empty=tmp_path) for part in arguments)]) == 2
    assert message in capsys.readouterr().err
