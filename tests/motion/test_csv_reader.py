import gzip
import lzma
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion_samples import XYZW, assert_same, csv_text, notes_of, stand, walk, written
from scipy.spatial.transform import Rotation

from bfm_core import InputError, Motion, robot
from bfm_core.motion.loading import read_motion

NAMES = ["x", "y", "z", "qx", "qy", "qz", "qw", *robot.JOINT_NAMES]


def rows():
    return walk().qpos[:, XYZW]


def test_a_headerless_csv_is_assumed_to_be_30_fps_and_says_so(tmp_path, caplog):
    path = written(tmp_path, csv_text(rows()))
    assert_same(Motion.load(path), walk())
    assert "fps: 30 (assumed; --fps overrides)" in caplog.text
    assert Motion.load(path, fps=60).fps == 60


@given(
    delimiter=st.sampled_from([",", ", ", ";", "\t", " ", "|"]),
    decimal_commas=st.booleans(),
    quoted=st.booleans(),
    header=st.sampled_from([None, NAMES, [f"c{i}" for i in range(36)], range(36)]),
    titles=st.sampled_from([[], ["G1 walk, take 2", "2024-05-01", ""], ["# a note"], ["sep=;"]]),
    leading=st.sampled_from([(), ("frame",), ("time",), ("frame", "time")]),
    trailing_delimiter=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    compress=st.sampled_from([bytes, gzip.compress, lzma.compress]),
)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(
    tmp_path_factory,
    delimiter,
    decimal_commas,
    quoted,
    header,
    titles,
    leading,
    trailing_delimiter,
    newline,
    encoding,
    compress,
):
    table = []
    for frame, row in enumerate(rows()):
        clocks = {"frame": str(frame), "time": f"{frame / 30:.3f}"}
        table.append([clocks[name] for name in leading] + [f"{value:.7f}" for value in row])
    if decimal_commas and (quoted or "," not in delimiter):
        table = [[cell.replace(".", ",") for cell in row] for row in table]
    if header:
        table.insert(0, [*leading, *map(str, header)])
    if quoted:
        table = [[f'"{cell}"' for cell in row] for row in table]
    lines = titles + [delimiter.join(row + [""] * trailing_delimiter) for row in table]
    path = written(tmp_path_factory.mktemp("csv"), compress(newline.join(lines).encode(encoding)))
    assert_same(Motion.load(path), walk())


@given(st.permutations(range(37)))
def test_named_columns_may_come_in_any_order_among_others(tmp_path_factory, order):
    table = np.column_stack([rows(), np.ones(len(rows()))])[:, order]
    header = ",".join([*NAMES, "left_knee_velocity"][column] for column in order)
    path = written(tmp_path_factory.mktemp("csv"), header + "\n" + csv_text(table))
    assert_same(Motion.load(path), walk())


def test_a_column_of_remarks_is_ignored(tmp_path):
    lines = csv_text(rows()).splitlines()
    lines[3] += ',"left foot, late"'
    text = "\n".join([",".join([*NAMES, "remarks"]), *lines])
    assert_same(Motion.load(written(tmp_path, text)), walk())


def test_a_missing_named_joint_is_refused(tmp_path):
    with pytest.raises(InputError, match="lacks right_wrist_yaw_joint"):
        Motion.load(written(tmp_path, ",".join(NAMES[:-1]) + "\n" + csv_text(rows()[:, :-1])))


@pytest.mark.parametrize(("suffix", "case"), [("", str), ("_dof", str), ("", str.upper)])
def test_bones_seed(tmp_path, suffix, case):
    qpos = walk(120).qpos
    euler = Rotation.from_quat(qpos[:, 3:7], scalar_first=True).as_euler("xyz", degrees=True)
    table = np.column_stack([range(len(qpos)), qpos[:, :3] * 100, euler, np.degrees(qpos[:, 7:])])
    root = [f"root_{kind}{axis}" for kind in ("translate", "rotate") for axis in "XYZ"]
    header = ",".join(["Frame", *root, *(name + suffix for name in robot.JOINT_NAMES)])
    assert_same(Motion.load(written(tmp_path, case(header) + "\n" + csv_text(table))), walk(120))


@pytest.mark.parametrize(("name", "per_second"), [("time", 1), ("Time (ms)", 1e3), ("t_ns", 1e9)])
def test_a_time_column_gives_the_rate(tmp_path, name, per_second):
    qpos = walk(50).qpos[:, XYZW]
    table = np.column_stack([(100 + np.arange(len(qpos)) / 50) * per_second, qpos])
    reading = read_motion(written(tmp_path, ",".join([name, *NAMES]) + "\n" + csv_text(table)))
    assert_same(reading.motion, walk(50))
    assert notes_of(reading)["fps"] == ("50", "stored")


def test_dropped_frames_are_filled_in_from_the_times(tmp_path):
    table = np.column_stack([np.arange(len(rows())) / 30, rows()])
    motion = Motion.load(written(tmp_path, csv_text(np.delete(table, [20, 50], axis=0))))
    assert_same(motion, walk(), tolerance=0.1)


def test_a_counter_of_unknown_unit_is_refused_until_the_rate_is_given(tmp_path):
    path = written(tmp_path, csv_text(np.column_stack([np.arange(len(rows())) * 20, rows()])))
    with pytest.raises(InputError, match="--fps"):
        Motion.load(path)
    assert_same(Motion.load(path, fps=30), walk())


def test_a_title_may_state_the_rate(tmp_path):
    assert Motion.load(written(tmp_path, "# fps: 60\n" + csv_text(rows()))).fps == 60


def test_memory_grows_in_step_with_length(tmp_path):
    peaks = []
    for seconds in (40, 400):
        path = written(tmp_path, csv_text(stand(0).qpos[:, XYZW]) * (30 * seconds))
        tracemalloc.start()
        assert len(Motion.load(path)) == 30 * seconds
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 12 * peaks[0]
