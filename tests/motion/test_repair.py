import numpy as np
import pytest
from motion_samples import assert_same, stand, walk

from bfm_cli.cli import main
from bfm_core import Motion, robot, rotations
from bfm_motion.defects import find_defects
from bfm_motion.repair import repair


def changed(frames, column, change):
    qpos = walk(50).qpos
    qpos[frames, column] += change
    return Motion(qpos, 50)


EVERY = slice(None)
DAMAGE = {
    "floats": ("floating", lambda: changed(EVERY, 2, 0.1)),
    "drifts up": ("floating", lambda: changed(EVERY, 2, np.linspace(0, 0.1, 151))),
    "sinks": ("sunken", lambda: changed(EVERY, 2, -0.06)),
    "skates": ("foot_sliding", lambda: changed(EVERY, 0, np.linspace(0, 0.9, 151))),
    "wrist too far": ("joint_limits", lambda: changed(EVERY, 27, 2.0)),
    "arm glitch": ("speed_spikes", lambda: changed(70, 22, 1.5)),
    "arm jumps": ("speed_spikes", lambda: changed(slice(70, None), 22, -1.5)),
    "first frame astray": ("speed_spikes", lambda: changed(0, 0, 50.0)),
    "two takes joined": ("speed_spikes", lambda: changed(slice(70, None), 0, 30.0)),
    "pelvis glitch": ("speed_spikes", lambda: changed(70, 0, 1.0)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_defect_is_found_and_repaired(damage):
    defect, make = DAMAGE[damage]
    repaired, found = repair(make())
    assert defect in found.names
    assert find_defects(repaired).names == []
    assert np.abs(repaired.qpos - walk(50).qpos)[:, 7:19].mean() < 0.04


def test_a_sound_motion_is_left_alone():
    repaired, found = repair(walk())
    assert found.names == []
    assert_same(repaired, walk(), tolerance=1e-12)


def test_a_glitch_is_located_and_nothing_else_is_touched():
    repaired, found = repair(changed(70, 22, 1.5))
    spike = found.findings["speed_spikes"]
    assert (spike.joint, spike.time) == (robot.JOINT_NAMES[15], pytest.approx(1.4, abs=0.03))
    assert_same(repaired, walk(50), tolerance=0.08)
    np.testing.assert_allclose(repaired.qpos[:60], walk(50).qpos[:60], atol=1e-12)


def test_measures_are_in_their_units():
    qpos = stand().qpos
    qpos[:, 0] = 0.2 * np.arange(len(qpos)) / 50
    qpos[:, 2] += 0.07
    findings = find_defects(Motion(qpos)).findings
    assert findings["foot_sliding"].value == pytest.approx(0.2)
    assert findings["floating"].value == pytest.approx(0.07)


def test_a_jump_is_not_floating():
    qpos = stand().qpos
    qpos[:, 2] += np.maximum(0.3 - 4.9 * (np.arange(len(qpos)) / 50 - 1) ** 2, 0)
    assert find_defects(Motion(qpos)).names == []


def tilted(qpos):
    qpos[:, 3:7] = rotations.multiply(rotations.from_rpy(np.array([0.7, 0, 0])), qpos[:, 3:7])


def twisted(qpos):
    qpos[:, [9, 15]] = 2.7


def climbing(qpos):
    qpos[:, 2] += np.linspace(0, 1.5, len(qpos))


@pytest.mark.parametrize(
    ("spoil", "name"), [(tilted, "off_balance"), (twisted, "leg_twist"), (climbing, "floor_change")]
)
def test_an_absurd_motion_fails_the_check_and_is_not_called_repairable(
    tmp_path, capsys, spoil, name
):
    qpos = walk().qpos
    spoil(qpos)
    Motion(qpos, 30).save(tmp_path / "a.bfm")
    assert name in find_defects(Motion(qpos, 30)).names
    assert main(["motion", "check", str(tmp_path / "a.bfm"), "--no-simulation", "--strict"]) == 1
    report = capsys.readouterr().out
    assert "physically absurd" in report and "repairs these" not in report
