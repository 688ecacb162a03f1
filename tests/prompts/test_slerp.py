import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfm_core import InputError
from bfm_core.prompts import slerp


def angle(first, second):
    return np.arccos(
        np.clip(first @ second / np.linalg.norm([first, second], axis=1).prod(), -1, 1)
    )


@given(st.integers(0, 1000), st.floats(0, 1))
def test_angle_and_length_change_evenly(seed, fraction):
    start, end = np.random.default_rng(seed).normal(size=(2, 16)) * [[1], [3]]
    between = slerp(start, end, fraction)
    assert angle(start, between) == pytest.approx(fraction * angle(start, end), abs=1e-6)
    assert angle(between, end) == pytest.approx((1 - fraction) * angle(start, end), abs=1e-6)
    lengths = np.linalg.norm([start, end], axis=1)
    assert np.linalg.norm(between) == pytest.approx(np.interp(fraction, [0, 1], lengths))


@pytest.mark.parametrize("end", [[0, 0], [3, 0], [-1, 0]])
def test_where_there_is_no_arc_the_way_is_straight(end):
    assert slerp([1, 0], end, 0.25) == pytest.approx([0.75 + 0.25 * end[0], 0])


@pytest.mark.parametrize(("end", "fraction"), [([1], 0.5), ([np.nan, 0], 0.5), ([0, 1], 1.5)])
def test_refusals(end, fraction):
    with pytest.raises(InputError):
        slerp([1, 0], end, fraction)
