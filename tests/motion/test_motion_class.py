import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion_samples import assert_same, stand, walk

from bfm_core import InputError, Motion, robot
from bfm_core.robot import mjcf


def test_velocities_are_mujocos():
    model, rng = mjcf.build_model(), np.random.default_rng(0)
    qvel, qpos = rng.normal(size=35), walk().qpos[5].copy()
    poses = []
    for _ in range(5):
        poses.append(qpos.copy())
        mujoco.mj_integratePos(model, qpos, qvel, 0.02)
    poses[2][3:7] *= -1
    np.testing.assert_allclose(Motion(poses, 50).qvel, np.tile(qvel, (5, 1)), atol=1e-9)


def test_one_frame_is_a_motion_at_rest():
    motion = Motion(robot.stand_qpos())
    assert motion.duration == 0
    assert not motion.qvel.any()
    assert len(motion.resampled(30)) == 1


@given(st.floats(1, 500))
def test_resampling_keeps_the_duration_to_within_a_frame(fps):
    resampled = walk().resampled(fps)
    assert -1e-6 <= walk().duration - resampled.duration < 1 / fps
    np.testing.assert_allclose(resampled.qpos[0], walk().qpos[0], atol=1e-12)


def test_resampling_up_and_down_returns_the_frames():
    assert_same(walk().resampled(120).resampled(30), walk())


def test_mirroring_twice_changes_nothing():
    mirrored = walk().mirrored()
    np.testing.assert_allclose(mirrored.qpos[:, 1], -walk().qpos[:, 1])
    np.testing.assert_allclose(mirrored.qpos[:, 10], walk().qpos[:, 16])
    assert_same(mirrored.mirrored(), walk())


def test_trimming_includes_both_ends():
    assert_same(walk().trimmed(1, 2), Motion(walk().qpos[30:61], 30))
    with pytest.raises(InputError, match=r"between 0 and 3\.00 s"):
        walk().trimmed(5)


@pytest.mark.parametrize(
    ("qpos", "fps", "message"),
    [
        (np.zeros((0, 36)), 50, "one or more rows"),
        (np.zeros((3, 35)), 50, "36 numbers"),
        (np.zeros((3, 36)), 50, "quaternion of frame 1"),
        (np.vstack([stand().qpos[:2], np.full(36, np.nan)]), 50, "Frame 3 holds NaN"),
        ([["a"] * 36], 50, "table of numbers"),
        (stand().qpos, 0, "frame rate"),
        (stand().qpos, float("nan"), "frame rate"),
    ],
)
def test_bad_arrays_are_refused(qpos, fps, message):
    with pytest.raises(InputError, match=message):
        Motion(qpos, fps)
