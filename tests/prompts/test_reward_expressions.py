"""The expression language: what it means, and what it refuses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfm_core import InputError, robot
from bfm_core.rewards import parse_reward


def pay(text, vx=0.0):
    return parse_reward(text)(robot.stand_qpos()[None], np.r_[vx, np.zeros(34)][None])[0]


def test_a_term_pays_1_on_its_target_and_less_off_it():
    assert pay("move(vx=0.6)", vx=0.6) == pytest.approx(1)
    assert pay("move(-0.5)", vx=-0.5) == pytest.approx(1)
    assert pay("move(vx=0.6)") < 0.2
    assert pay("still * upright() * feet(left=0, right=0)") == pytest.approx(1)
    assert pay("joints(left_elbow=1.0, right_knee_joint=0.4)") == pytest.approx(1)
    assert pay("hands(left=0.8) * height(0.78)") == pytest.approx(1, abs=0.01)
    assert pay("hands(right=1.2)") < 0.01


def test_arithmetic_and_its_bounds():
    moving, low = pay("move(vx=0.2)"), pay("height(0.7)")
    text = " 2 * move(vx=0.2) *\n (1 - height(0.7)) + -0.5 * 'move-ego-0-0' "
    assert pay(text) == pytest.approx(2 * moving * (1 - low) - 0.5)
    assert (parse_reward(text).lowest, parse_reward(text).highest) == (-0.5, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cannot read"),
        ("move(vx=", "cannot read"),
        ("move-ego-0-fast", "nearest are move-ego-0"),
        ("'sitdown' * still", "no reward task 'sitdown'"),
        ("fly(high=1)", "no reward term 'fly'.*hands"),
        ("move(speed=1)", r"move\(vx, vy, yaw_rate\).*speed"),
        ("move(1, vx=1)", "multiple values"),
        ("move(vx=1, vx=2)", "given twice"),
        ("height()", "pelvis"),
        ("hands()", "at least one"),
        ("joints(left_elbo=1)", "choose from left_elbow"),
        ("move(vx=1e999)", "plain number"),
        ("move(vx=True)", "plain number"),
        ("move(vx=1+1)", "plain number"),
        ("move(**{'vx': 1})", "plain number"),
        ("still() ** 2", "not allowed"),
        ("still().score", "not allowed"),
        ("(" * 17 + "still" + ")" * 17, "nests brackets"),
        ("-" * 400 + "1", "more than 48 operations"),
        ("still + " * 1000, "limit is 500"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_reward(text)


def test_text_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    for text in (f"open('{marker}', 'w')", f"move(vx=open('{marker}', 'w').write(''))"):
        with pytest.raises(InputError):
            parse_reward(text)
    assert not marker.exists()


PIECES = [*"()*+-,='. \0", "move", "hands", "still", "vx", "left", "0.5", "9", "crouch-0", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_a_bounded_reward_or_a_clear_refusal(text):
    try:
        reward = parse_reward(text)
    except InputError:
        return
    assert reward.lowest <= pay(text) <= reward.highest
