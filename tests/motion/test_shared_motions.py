"""The readers and the retargeting on other people's real files."""

import numpy as np
import pytest
from motion_samples import assert_same, notes_of

from bfm_core import Motion, rotations
from bfm_core.motion.loading import read_motion
from bfm_motion.defects import find_defects
from bfm_motion.repair import repair


@pytest.mark.parametrize(
    ("name", "frames", "fps"),
    [
        ("asap_joblib_23dof.pkl", 230, 30),
        ("bones_seed_g1_first4rows.csv", 4, 120),
        ("cmu.bvh", 173, 50),
        ("gmr_twist2.pkl", 416, 29.876),
        ("kimodo_g1.csv", 120, 30),
        ("lafan1.bvh", 5109, 50),
        ("mjlab.npz", 441, 60),
        ("protomotions.motion", 120, 30),
        ("wbc_mjlab.npz", 138, 50),
    ],
)
def test_every_sample_loads_and_starts_upright(shared_data, name, frames, fps):
    motion = Motion.load(shared_data / "formats" / name)
    assert (len(motion), motion.fps) == (frames, pytest.approx(fps, abs=1e-3))
    assert 0.6 < motion.qpos[0, 2] < 0.9
    assert rotations.tilt(motion.qpos[0, 3:7]) < 0.5


def test_one_clip_in_two_formats_agrees(shared_data):
    folder = shared_data / "formats"
    assert_same(Motion.load(folder / "kimodo_g1.csv"), Motion.load(folder / "protomotions.motion"))


@pytest.mark.parametrize("name", ["accad/Male2_B3_Walk", "cmu/16_30", "cmu/12_01"])
def test_real_walks_are_sound_and_upright(shared_data, name):
    motion = Motion.load(shared_data / "motions" / f"{name}.bvh.xz")
    assert find_defects(motion).names == []
    assert -0.08 < np.median(rotations.gravity(motion.qpos[:, 3:7])[:, 0]) < 0.2


def test_a_clip_that_starts_lying_along_z_stays_y_up(shared_data):
    reading = read_motion(shared_data / "motions/accad/Male1_A10_LieToCrouch.bvh.xz")
    assert notes_of(reading)["up_axis"][0] == "y"
    assert reading.motion.qpos[0, 2] < 0.25


def test_a_floating_dance_is_repaired(shared_data):
    repaired, found = repair(Motion.load(shared_data / "motions/g1_moves/M_Move8.csv.xz", fps=60))
    assert found.has("floating")
    assert find_defects(repaired).names == []
