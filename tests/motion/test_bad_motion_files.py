import gzip
import lzma
import os
import pickle
import zlib
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
from human_rigs import bvh_text, standing
from hypothesis import given
from hypothesis import strategies as st
from motion_samples import XYZW, csv_text, walk, written

from bfm_core import InputError, Motion
from bfm_core.motion import files


def csv(rows=None):
    return csv_text(walk().qpos[:8, XYZW] if rows is None else rows)


def with_cell(row, column, text):
    lines = [line.split(",") for line in csv().splitlines()]
    lines[row - 1][column - 1] = text
    return "\n".join(",".join(cells) for cells in lines)


def arrays(**changes):
    qpos = walk().qpos[:8, XYZW]
    parts = {"fps": 30, "root_pos": qpos[:, :3], "root_rot": qpos[:, 3:7], "dof_pos": qpos[:, 7:]}
    return parts | changes


def pickled(**changes):
    return pickle.dumps(arrays(**changes))


def npz(**changes):
    archive = BytesIO()
    np.savez_compressed(archive, **arrays(**changes))
    return archive.getvalue()


def bvh():
    return bvh_text(standing(8))


BAD_FILES = {
    "empty": (lambda: "", "empty"),
    "blank": (lambda: "\n \r\n", "empty"),
    "empty gzip": (lambda: gzip.compress(b""), "empty"),
    "only a header": (lambda: "x,y,z\n", "no rows of numbers"),
    "binary": (lambda: bytes(range(256)), "no known motion format"),
    "cut row": (lambda: csv()[:-100], r"row 8 has \d+ columns where 36.*truncated"),
    "short first row": (lambda: "0.1,0.2,0.7\n" + csv(), "row 1 has 3 columns"),
    "NaN": (lambda: with_cell(5, 9, "nan"), "row 5, column 9 holds NaN"),
    "NaN after titles": (lambda: "title\n\n" + with_cell(1, 1, "NaN"), "row 3, column 1 holds NaN"),
    "infinity": (lambda: with_cell(2, 3, "1e999"), "row 2, column 3 holds infinity"),
    "huge": (lambda: with_cell(2, 1, "1e300"), "frame 2 holds a number over"),
    "text": (lambda: with_cell(4, 2, "oops"), "row 4, column 2 holds 'oops'"),
    "spreadsheet error": (lambda: with_cell(1, 1, "#DIV/0!"), "row 1, column 1 holds '#DIV/0!'"),
    "hole": (lambda: with_cell(4, 2, ""), "row 4, column 2 holds nothing"),
    "narrow": (lambda: csv(walk().qpos[:, :35]), "28 joints or other columns"),
    "tiny": (lambda: "1,5,3\n4,5,6\n", "only 3 columns"),
    "wide": (lambda: csv(np.insert(walk().qpos, [7] * 3, 2.9, 1)), "no 29 or 23 of them fit"),
    "FBX": (lambda: b"Kaydara FBX Binary  \0", "an FBX file.*Blender"),
    "C3D": (lambda: b"\x02\x50\x29\x00" + bytes(600), "a C3D file.*export BVH"),
    "glTF": (lambda: '{"asset": {}}', "a glTF.*Blender"),
    "LFS": (lambda: "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "AMC alone": (lambda: "1\nroot 0 0 0 0 0 0\n", "needs its skeleton"),
    "too many rows": (lambda: "0" + "\n" * 5_000_000, "limit of 4,000,000 rows"),
    "one long row": (lambda: "0.5," * 40000, "row 1 is far too wide"),
    "no quaternion": (lambda: with_cell(3, 7, "5"), "quaternion of frame 3"),
    "cut xz": (lambda: lzma.compress(csv().encode())[:-40], "truncated"),
    "cut gzip": (lambda: gzip.compress(csv().encode())[:-40], "truncated"),
    "cut npz": (lambda: npz()[:-40], "truncated"),
    "cut pickle": (lambda: pickled()[:-40], "truncated"),
    "pickled list": (lambda: pickle.dumps([1]), "no dictionary"),
    "other keys": (lambda: pickle.dumps({"poses": 1}), r"keys \(poses\) fit no known format"),
    "NaN array": (lambda: npz(root_pos=np.full((8, 3), np.nan)), "row 1 of 'root_pos' holds NaN"),
    "uneven arrays": (lambda: npz(root_pos=np.ones((7, 3))), "7 positions, 8 rotations"),
    "other robot": (lambda: npz(dof_pos=np.zeros((8, 19))), "19 joints"),
    "larger robot": (lambda: npz(dof_pos=np.zeros((8, 32))), "32 joints"),
    "robot of 23 joints": (lambda: npz(dof_pos=np.full((8, 23), -1.3)), "another robot's"),
    "no frames": (lambda: npz(root_pos=np.zeros((0, 3))), "is empty"),
    "zero rate": (lambda: pickled(fps=0), "frame rate is 0"),
    "repeated lists": (lambda: pickled(root_pos=[[[0.0] * 1000] * 1000] * 1000), "over the limit"),
    "deep lists": (lambda: pickled(root_pos=[[[[[0.0]]]]]), "nests lists"),
    "BVH without motion": (lambda: bvh()[:500], "no MOTION section"),
    "BVH lacking frames": (lambda: bvh().replace("Frames: 8", "Frames: 80"), "promises 80"),
    "BVH cut row": (lambda: bvh()[:-50], r"row \d+ has \d+ columns where 54"),
    "BVH NaN": (lambda: bvh().replace("99.00000", "nan", 1), r"row \d+, column 2 holds NaN"),
    "BVH huge": (lambda: bvh().replace("99.00000", "1e300", 1), "frame 1 holds a number over"),
    "BVH bad offset": (lambda: bvh().replace("OFFSET", "OFFSET x", 1), "row 4 of the BVH"),
    "BVH no time": (lambda: bvh().replace("0.0166667", "0"), "Frame Time"),
    "BVH many joints": (lambda: bvh().replace("{", "{ JOINT a {" * 2000, 1), "1000 joints"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, name):
    content, cause = BAD_FILES[name]
    path = written(tmp_path, content())
    with pytest.raises(InputError, match=cause) as refusal:
        Motion.load(path)
    assert str(refusal.value).startswith(str(path))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        Motion.load(tmp_path / "missing.csv")
    with pytest.raises(InputError, match="not a regular file"):
        Motion.load(tmp_path)


@pytest.mark.parametrize("protocol", range(6))
def test_a_pickle_that_names_a_callable_is_refused_and_not_run(tmp_path, protocol):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in (MakesFolder(), arrays(fps=MakesFolder())):
        with pytest.raises(InputError, match=r"mkdir.*allow-list"):
            Motion.load(written(tmp_path, pickle.dumps(content, protocol)))
    assert len(Motion.load(written(tmp_path, npz(extra=np.array(MakesFolder()))))) == 8
    assert not (tmp_path / "ran").exists()


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    path = written(tmp_path, "")
    os.truncate(path, files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 512 MiB"):
        Motion.load(path)


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, zlib.compress, lambda data: npz(extra=np.array(data))]
)
def test_a_compressed_file_is_judged_by_its_unpacked_size(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacked size is over the limit of 1 MiB"):
        Motion.load(written(tmp_path, pack(b"0" * 2**21)))


def test_a_motion_of_too_many_hours_is_refused(tmp_path):
    with pytest.raises(InputError, match="over the limit of 4"):
        Motion.load(written(tmp_path, csv() * 2000), fps=1)


@pytest.mark.parametrize("sample", [lambda: csv().encode(), pickled, npz, lambda: bvh().encode()])
@given(
    changes=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=3),
    kept=st.one_of(st.just(1), st.floats(0, 1)),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(
    tmp_path_factory, sample, changes, kept
):
    content = bytearray(sample())
    for place, byte in changes:
        content[int(place * len(content))] = byte
    path = written(tmp_path_factory.mktemp("damaged"), content[: int(kept * len(content))])
    with suppress(InputError):
        assert np.isfinite(Motion.load(path).qpos).all()
