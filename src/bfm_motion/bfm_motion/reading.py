"""Any supported file to a motion. The content decides the format, never the file's name."""

import re
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from bfm_core.errors import InputError
from bfm_core.motion.files import check_size, decode_text, is_bag, read_bytes
from bfm_core.motion.loading import Reading
from bfm_core.motion.options import ReadOptions, flag_of
from bfm_motion.readers import asf, bvh, layouts, npz, pickles, table, unsupported
from bfm_motion.readers.interpret import interpret
from bfm_motion.readers.raw import RawClip
from bfm_motion.readers.skeleton import SkeletonClip
from bfm_motion.readers.timing import frame_rate
from bfm_motion.retarget import retarget

_BVH_START = re.compile(r"^[ \t]*HIERARCHY\b", re.IGNORECASE | re.MULTILINE)
_AMC_FRAME = re.compile(r"(?:^|[\r\n])[ \t]*\d+\s+root[ \t]+[-+.\d]", re.IGNORECASE)
_ROBOT_OPTIONS = ("quat_order", "joint_order", "length_unit", "angle_unit")


def read(path: Path, options: ReadOptions) -> Reading:
    """The entry point behind `Motion.load`. An option that the file gives no use is refused."""
    clip = _read_clip(path, options)
    if not any(note.subject == "clip" for note in clip.notes):
        _refuse_options(options, ("clip",), f"a single clip ({clip.format})")
    fps, rate = frame_rate(path, options.fps, clip.fps, clip.usual_fps)
    clip.notes.append(rate)
    if isinstance(clip, RawClip):
        _refuse_options(options, ("skeleton",), f"a motion of the G1 ({clip.format})")
        return interpret(clip, fps, options)
    _refuse_options(options, _ROBOT_OPTIONS, f"human motion ({clip.format})")
    if any(note.subject == "asf" and note.basis == "given" for note in clip.notes):
        options = replace(options, skeleton=None)
    return retarget(clip, fps, options)


def _read_clip(path: Path, options: ReadOptions) -> RawClip | SkeletonClip:
    if is_bag(path / "bag"):  # the folder that `bfm run --out` wrote
        path = path / "bag"
    if is_bag(path):
        from bfm_motion.readers.bag import read_bag  # slower to import than most files are to read

        return read_bag(path, options)
    content = read_bytes(path)
    if content.startswith(b"PK"):
        return layouts.read_clip(_load_archive(content), options.clip)
    if content.startswith(npz.NPY_MAGIC):
        return layouts.read_clip(npz.load_npy(content), options.clip)
    unsupported.refuse_if_known(content)
    if pickles.is_pickle(content):
        return layouts.read_clip(pickles.load_pickle(content), options.clip)
    text = decode_text(content)
    del content
    if _BVH_START.search(text, 0, 4096):
        return bvh.read_bvh(text)
    if _AMC_FRAME.search(text, 0, 4096):
        given = Path(options.skeleton or "")
        return asf.read_amc(text, path, given if ".asf" in given.name.lower() else None)
    return table.read_table(text, options)


def _load_archive(content: bytes) -> object:
    try:
        archive = zipfile.ZipFile(BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError("the archive is truncated or damaged. Copy the file again.") from None
    check_size(sum(entry.file_size for entry in archive.infolist()))
    if any(name.endswith("/data.pkl") for name in archive.namelist()):
        return pickles.load_torch_archive(archive)
    return npz.load_arrays(archive)


def _refuse_options(options: ReadOptions, names: tuple[str, ...], content: str) -> None:
    if flags := [flag_of(name) for name in names if getattr(options, name) is not None]:
        raise InputError(f"it holds {content}, to which {flags[0]} does not apply. Drop that flag.")
