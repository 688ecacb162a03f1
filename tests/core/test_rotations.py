import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bfm_core import rotations

RNG = np.random.default_rng(0)
HALF_TURNS = np.eye(4)
QUATS = np.concatenate([rotations.normalize(RNG.normal(size=(200, 4))), HALF_TURNS])
REFERENCE = Rotation.from_quat(QUATS, scalar_first=True)


def assert_same_rotations(quats, expected):
    assert (Rotation.from_quat(quats, scalar_first=True) * expected.inv()).magnitude().max() < 1e-7


def test_matrices_agree_with_scipy_both_ways():
    np.testing.assert_allclose(rotations.to_matrix(QUATS), REFERENCE.as_matrix(), atol=1e-12)
    assert_same_rotations(rotations.from_matrix(REFERENCE.as_matrix()), REFERENCE)


def test_products_and_vectors_agree_with_scipy():
    vectors = RNG.normal(size=(len(QUATS), 3))
    assert_same_rotations(rotations.multiply(QUATS, QUATS[::-1]), REFERENCE * REFERENCE[::-1])
    np.testing.assert_allclose(rotations.rotate(QUATS, vectors), REFERENCE.apply(vectors))
    down = REFERENCE.inv().apply([0, 0, -1])
    np.testing.assert_allclose(rotations.gravity(QUATS), down, atol=1e-12)


def test_rotation_vectors_and_euler_angles_round_trip():
    assert_same_rotations(rotations.from_rotvec(rotations.to_rotvec(QUATS)), REFERENCE)
    np.testing.assert_allclose(rotations.to_rpy(QUATS[:200]), REFERENCE[:200].as_euler("xyz"))
    assert_same_rotations(rotations.from_rpy(REFERENCE.as_euler("xyz")), REFERENCE)


@pytest.mark.parametrize("pitch", [0.0, 1.5, 1.65, -1.65])
def test_twist_keeps_the_heading_when_lying_past_the_horizontal(pitch):
    quat = rotations.from_rpy(np.array([0.0, pitch, 0.7]))
    assert rotations.twist(quat) == pytest.approx(0.7)


def test_slerp_goes_the_short_way():
    halfway = rotations.slerp(rotations.from_yaw(3.0), rotations.from_yaw(-3.0), 0.5)
    assert abs(rotations.yaw(halfway)) == pytest.approx(np.pi)
