"""G1 motions made here, and the small helpers that the motion tests share."""

from functools import cache

import numpy as np
from human_rigs import bvh_text, walking

from bfm_core import Motion, robot, rotations
from bfm_core.motion.options import ReadOptions
from bfm_motion.readers.bvh import read_bvh
from bfm_motion.retarget import retarget

XYZW = np.r_[0:3, 4:7, 3, 7:36]


@cache
def _walk():
    return retarget(read_bvh(bvh_text(walking())), 60, ReadOptions()).motion


def walk(fps=30, heading=0.7):
    """Three seconds of sound walking, with the wrists off zero so that their order shows."""
    qpos = _walk().resampled(fps).qpos
    turn = rotations.from_yaw(heading)
    qpos[:, :3] = rotations.rotate(turn, qpos[:, :3])
    qpos[:, 3:7] = rotations.multiply(turn, qpos[:, 3:7])
    qpos[:, [26, 27, 28, 33, 34, 35]] = [0.1, 0.05, 0.02, -0.2, -0.04, -0.03]
    return Motion(qpos, fps)


def stand(seconds=2.0, fps=50):
    return Motion(np.tile(robot.stand_qpos(), (round(seconds * fps) + 1, 1)), fps)


def csv_text(rows, delimiter=","):
    return "".join(delimiter.join(f"{value:.7f}" for value in row) + "\n" for row in rows)


def written(folder, content, name="clip"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def notes_of(reading):
    return {note.subject: (note.value, note.basis) for note in reading.notes}


def assert_same(motion, expected, tolerance=1e-5):
    assert motion.fps == expected.fps
    assert motion.qpos.shape == expected.qpos.shape
    qpos = motion.qpos.copy()
    qpos[:, 3:7] *= np.sign(np.sum(qpos[:, 3:7] * expected.qpos[:, 3:7], axis=1, keepdims=True))
    np.testing.assert_allclose(qpos, expected.qpos, atol=tolerance)
