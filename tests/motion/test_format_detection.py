import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion_samples import XYZW, assert_same, csv_text, notes_of, stand, walk, written

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.motion.joint_orders import ORDERS
from bfm_core.motion.loading import read_motion
from bfm_motion.conversion import Conversion


def test_isaac_labs_order_is_breadth_first():
    assert ORDERS["isaaclab"] == [
        *(0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10),
        *(16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28),
    ]


@given(
    heading=st.floats(-np.pi, np.pi),
    quat_order=st.sampled_from(["xyzw", "wxyz"]),
    joint_order=st.sampled_from(list(ORDERS)),
    length=st.sampled_from([("m", 1), ("cm", 100), ("mm", 1000)]),
    angle=st.sampled_from([("rad", 1), ("deg", 180 / np.pi)]),
)
def test_orders_and_units_are_detected(
    tmp_path_factory, heading, quat_order, joint_order, length, angle
):
    qpos, motors = walk(heading=heading).qpos, ORDERS[joint_order]
    qpos[:, 7:] *= np.isin(range(29), motors)
    quat = qpos[:, 3:7] if quat_order == "wxyz" else qpos[:, XYZW[3:7]]
    table = np.hstack([qpos[:, :3] * length[1], quat, qpos[:, 7:][:, motors] * angle[1]])
    reading = read_motion(written(tmp_path_factory.mktemp("csv"), csv_text(table)))
    assert_same(reading.motion, Motion(qpos, 30))
    notes = notes_of(reading)
    assert notes["quat_order"] == (quat_order, "detected")
    assert notes["joint_order"][0] == joint_order
    assert (notes["length_unit"][0], notes["angle_unit"][0]) == (length[0], angle[0])


@pytest.mark.parametrize("columns", [XYZW, np.arange(36)])
def test_a_still_stand_reads_upright_in_either_order(tmp_path, columns):
    assert_same(Motion.load(written(tmp_path, csv_text(stand().qpos[:, columns])), 50), stand())


def test_two_plausible_quaternion_orders_are_refused_with_the_flag(tmp_path):
    lying = stand().qpos
    lying[:, 2] = 0.1
    lying[:, 3:7] = rotations.from_rpy(np.array([0, np.pi / 2, 0]))
    path = written(tmp_path, csv_text(lying))
    with pytest.raises(InputError, match="--quat-order xyzw or --quat-order wxyz"):
        Motion.load(path)
    assert_same(Motion.load(path, 50, quat_order="wxyz"), Motion(lying))


def test_a_joint_past_its_limit_is_not_taken_for_another_order_or_unit(tmp_path):
    for joint in range(robot.NUM_JOINTS):
        qpos = walk().qpos
        qpos[:, 7 + joint] = robot.UPPER[joint] + 0.5
        assert_same(Motion.load(written(tmp_path, csv_text(qpos[:, XYZW]))), Motion(qpos, 30))


def test_options_override_detection(tmp_path):
    path = written(tmp_path, csv_text(walk().qpos[:, XYZW]))
    forced = Motion.load(path, length_unit="cm", angle_unit="deg", quat_order="wxyz")
    np.testing.assert_allclose(forced.qpos[:, :3], walk().qpos[:, :3] / 100, atol=1e-6)
    np.testing.assert_allclose(forced.qpos[:, 3:7], walk().qpos[:, XYZW[3:7]], atol=1e-6)
    np.testing.assert_allclose(forced.qpos[:, 7:], np.radians(walk().qpos[:, 7:]), atol=1e-6)
    with pytest.raises(InputError, match="29 joints, so --joint-order is unitree or isaaclab"):
        Motion.load(path, joint_order="no-wrists")
    with pytest.raises(InputError, match="choose from xyzw, wxyz"):
        Motion.load(path, quat_order="zyxw")


def test_a_header_that_the_data_contradict_is_not_called_stored(tmp_path):
    header = ",".join(["x", "y", "z", "qx", "qy", "qz", "qw", *robot.JOINT_NAMES]) + "\n"
    for columns, note in ((XYZW, ("xyzw", "stored")), (np.arange(36), ("wxyz", "detected"))):
        reading = read_motion(written(tmp_path, header + csv_text(walk().qpos[:, columns])))
        assert_same(reading.motion, walk())
        assert notes_of(reading)["quat_order"] == note


@pytest.mark.parametrize(
    ("name", "fps"),
    [
        ("bow_60hz", 60),
        ("a_12_fps50", 50),
        ("a 59.94 FPS", 59.94),
        ("fps_120_b", 120),
        ("a_2hz", 30),
    ],
)
def test_a_rate_in_the_name_is_used(tmp_path, name, fps):
    path = written(tmp_path, csv_text(walk().qpos), f"{name}.csv")
    assert (Motion.load(path).fps, Motion.load(path, 25).fps) == (fps, 25)


def test_a_rate_beside_a_file_is_used_unless_it_stores_one_or_its_name_differs(tmp_path):
    written(tmp_path, '{"fps": 50.0}', "meta.json")
    np.savez(tmp_path / "bare.npz", qpos=walk().qpos)
    np.savez(tmp_path / "whole.npz", qpos=walk().qpos, fps=30)
    assert [Motion.load(tmp_path / name).fps for name in ("bare.npz", "whole.npz")] == [50, 30]
    with pytest.raises(InputError, match=r"name says 60 fps and meta\.json says 50"):
        Motion.load(written(tmp_path, csv_text(walk().qpos), "a_60hz.csv"))


def test_a_csv_is_converted_at_the_rate_that_its_name_will_be_read_at(tmp_path):
    walk(60).save(tmp_path / "a.bfm")
    Conversion().convert((tmp_path / "a.bfm", tmp_path / "a_50hz.csv"))
    assert Motion.load(tmp_path / "a_50hz.csv").duration == pytest.approx(3, abs=0.03)


EXTRAS = {
    "contacts": lambda qpos: np.hstack([qpos, np.eye(len(qpos), 2)]),
    "velocities": lambda qpos: np.hstack([qpos, walk().qvel]),
    "index and label": lambda qpos: np.column_stack(
        [range(len(qpos)), qpos, np.full(len(qpos), 7)]
    ),
    "fingers": lambda qpos: np.insert(qpos, [29] * 7 + [36] * 7, 0.0, axis=1),
}


@pytest.mark.parametrize("extra", EXTRAS)
def test_unnamed_extra_columns_are_left_out(tmp_path, extra):
    reading = read_motion(written(tmp_path, csv_text(EXTRAS[extra](walk().qpos))))
    assert_same(reading.motion, walk())
    assert notes_of(reading)["extra_columns"][1] == "assumed"


@pytest.mark.parametrize("last", ["", " ", '""', "nan", "walk"])
@pytest.mark.parametrize(
    "header", [[], [*"xyz", "qw", "qx", "qy", "qz", *robot.JOINT_NAMES, "note"]]
)
def test_a_last_column_that_holds_no_numbers_is_left_out(tmp_path, header, last):
    text = csv_text(walk().qpos).replace("\n", f",{last}\n")
    assert_same(Motion.load(written(tmp_path, ",".join(header) + "\n" + text)), walk())
