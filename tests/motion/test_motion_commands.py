import json

import numpy as np
import pytest
from human_rigs import bvh_text, walking
from motion_samples import assert_same, stand, walk, written
from PIL import Image

from bfm_cli.cli import main
from bfm_core import Motion, rendering


@pytest.fixture
def bfm(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(["motion", *line.split()])
        return status, "".join(capsys.readouterr())

    return run


def floating():
    return Motion(walk(50).qpos + 0.1 * np.eye(36)[2], 50)


def test_check_reports_what_it_assumed_and_what_is_wrong(bfm):
    floating().save("walk.csv")
    status, text = bfm("check walk.csv --no-simulation")
    assert status == 0
    assert "fps: 30 (assumed; --fps overrides)" in text
    assert "BAD floating" in text
    status, text = bfm("check walk.csv --no-simulation --fps 50 --json --strict")
    report = json.loads(text)
    assert (status, report["ok"], report["defects"]) == (1, False, ["floating"])
    assert (report["duration"], report["fps"]) == (3, 50)


def test_check_says_whether_and_when_the_shipped_model_falls(bfm):
    stand().save("stand.bfm")
    assert json.loads(bfm("check stand.bfm --json")[1])["simulation"]["survives"]
    qpos = stand(3).qpos
    qpos[50:, 3:7] = [0, 0, 1, 0]  # on its head from one second on
    Motion(qpos).save("flip.bfm")
    simulation = json.loads(bfm("check flip.bfm --json")[1])["simulation"]
    assert not simulation["survives"]
    assert 1.0 < simulation["fell_at"] <= 2.5


def test_check_draws_a_sheet_and_a_video(bfm, tmp_path):
    try:
        rendering.graphics_backend()
    except rendering.NoGraphicsError as error:
        pytest.skip(str(error))
    walk().trimmed(0, 0.1).save("walk.bfm")
    assert bfm("check walk.bfm --no-simulation --sheet new/s.png --video v.mp4")[0] == 0
    assert np.asarray(Image.open("new/s.png")).std() > 10
    assert (tmp_path / "v.mp4").stat().st_size > 1000


def test_convert_repairs_trims_mirrors_and_resamples(bfm):
    floating().save("walk.bfm")
    status, text = bfm("convert walk.bfm out.npz --start 1 --end 3 --mirror --out-fps 25")
    assert (status, "repaired: floating" in text) == (0, True)
    assert_same(Motion.load("out.npz"), walk(25).trimmed(1, 3).mirrored(), tolerance=0.01)
    bfm("convert walk.bfm kept.bfm --no-repair")
    assert_same(Motion.load("kept.bfm"), floating())


def test_a_converted_csv_reads_back_at_the_right_speed(bfm):
    walk(50).save("walk.bfm")
    assert bfm("convert walk.bfm out.csv")[0] == 0
    assert_same(Motion.load("out.csv"), walk(30))


def test_a_bad_file_in_a_folder_costs_only_itself(bfm, tmp_path):
    walk().save("in/deep/walk.csv.gz")
    walk().save("in/twin.npz")
    written(tmp_path / "in", bvh_text(walking(1)), "twin.bvh")
    written(tmp_path / "in", "", "broken.csv")
    written(tmp_path / "in", "not a motion", "notes.txt")
    status, text = bfm("convert in out --jobs 2")
    assert status == 1
    assert "broken.csv: the file is empty" in text
    assert "converted 3 of 4" in text
    made = {str(path.relative_to(tmp_path / "out")) for path in tmp_path.glob("out/**/*.bfm")}
    assert made == {"deep/walk.bfm", "twin.bvh.bfm", "twin.npz.bfm"}
    assert_same(Motion.load("out/deep/walk.bfm"), walk())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check missing.csv", "No such file"),
        ("check walk.bfm --fps 0", "frame rate"),
        ("check walk.bfm --sheet sheet.txt", "must end in .png"),
        ("convert walk.bfm walk.bfm", "the source itself"),
        ("convert walk.bfm out.xyz", "--format"),
        ("convert walk.bfm out.csv --start 9", "No frame lies"),
        ("convert walk.bfm walk.bfm/out.csv", "cannot write"),
        ("convert . .", "other than the source"),
        ("convert . out --jobs 0", "--jobs"),
    ],
)
def test_refusals_exit_2_and_write_nothing(bfm, tmp_path, line, message):
    walk().save("walk.bfm")
    status, text = bfm(line)
    assert (status, message in text) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["walk.bfm"]
    assert_same(Motion.load("walk.bfm"), walk())
