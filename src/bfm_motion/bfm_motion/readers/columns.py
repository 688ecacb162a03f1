"""Which columns of a table hold the time, the root pose and the joints."""

import re

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.options import Note, ReadOptions
from bfm_motion.readers.joints import known_joint, words_of
from bfm_motion.readers.raw import RawClip
from bfm_motion.readers.timing import is_counter, read_clock

_ROOT = r"(?:root|base|pelvis)?_?"
_POSITION = re.compile(_ROOT + r"(?:translate|translation|trans|position|pos|p|t)?_?([xyz])")
_ROTATION = re.compile(_ROOT + r"(?:quaternion|quat|q|orientation|rotation|rotate|rot|r)_?([wxyz])")
_EULER = re.compile(_ROOT + r"(roll|pitch|yaw)")
_EULER_AXES = {"roll": "x", "pitch": "y", "yaw": "z"}
_CLOCK = re.compile(r"(t|time|timestamp|stamp|seconds|secs?)(_.*)?")
_BONES_SEED_FPS = 120.0


def clip_from_columns(values: Array, header: list[str] | None, options: ReadOptions) -> RawClip:
    """Go by the header's names where they are known, and by position otherwise."""
    names = [words_of(name) for name in header] if header else [""] * values.shape[1]
    clip = _by_name(values, names)
    leading = 0
    if clip is None:
        leading = _leading_columns(values, names)
        clip = _by_position(values[:, leading:], names[leading:])
    clocks = [column for column, name in enumerate(names) if _CLOCK.fullmatch(name)]
    for column in clocks[:1] or range(leading):
        if options.fps is None and clip.fps is None:
            read_clock(clip, values[:, column], names[column], named_time=bool(clocks))
    return clip


def unused_columns(header: list[str]) -> set[int]:
    """The columns that do not matter, if the header names those of a whole pose."""
    names = [words_of(name) for name in header]
    if (pose := _pose_columns(names)) is None:
        return set()
    position, rotation, joints = pose
    used = {*position.values(), *rotation.values(), *joints}
    return {i for i, name in enumerate(names) if i not in used and not _CLOCK.fullmatch(name)}


def _pose_columns(names: list[str]) -> tuple[dict[str, int], dict[str, int], list[int]] | None:
    joints = [column for column, name in enumerate(names) if known_joint(name)]
    position, rotation = _axes(_POSITION, names), _axes(_ROTATION, names) or _axes(_EULER, names)
    whole = joints and len(position) == 3 and set("xyz") <= set(rotation)
    return (position, rotation, joints) if whole else None


def _by_name(values: Array, names: list[str]) -> RawClip | None:
    if (pose := _pose_columns(names)) is None:
        return None
    position, rotation, joints = pose
    clip = RawClip(
        "CSV with named columns",
        position=values[:, [position[axis] for axis in "xyz"]],
        rotation=values[:, list(rotation.values())],
        joints=values[:, joints],
        joint_names=[names[column] for column in joints],
    )
    clip.quat_order = "".join(rotation)
    if clip.quat_order not in ("wxyz", "xyzw"):
        clip.rotation = values[:, [rotation[axis] for axis in "xyzw" if axis in rotation]]
        clip.quat_order = "xyzw"
    if names[position["x"]].startswith("root_translate"):
        clip.format, clip.usual_fps = "BONES-SEED CSV", _BONES_SEED_FPS
    return clip


def _by_position(values: Array, names: list[str]) -> RawClip:
    clip = RawClip("CSV", position=values[:, :3], rotation=values[:, 3:7], joints=values[:, 7:])
    clip.is_table = True
    if (order := "".join(_axes(_ROTATION, names[3:7]))) in ("wxyz", "xyzw"):
        clip.quat_order = order
    if sum(map(known_joint, names[7:])) >= 23:
        clip.joint_names = names[7:]
    elif any(names):
        clip.notes.append(Note("columns", "position, quaternion, joints", "assumed"))
    return clip


def _axes(pattern: re.Pattern[str], names: list[str]) -> dict[str, int]:
    """The column of each axis whose name fits the pattern, in the file's order."""
    found = ((pattern.fullmatch(name), column) for column, name in enumerate(names))
    return {_EULER_AXES.get(match[1], match[1]): column for match, column in found if match}


def _leading_columns(values: Array, names: list[str]) -> int:
    """How many index or time columns come before the pose."""
    width = values.shape[1]
    if width in (36, 30):
        return 0
    # A walk along x also counts up, so the quaternion is the four columns closest to length 1.
    errors = {
        leading: np.median(np.abs(np.linalg.norm(values[:, leading + 3 : leading + 7], axis=1) - 1))
        for leading in range(min(3, width - 29))
        if all(is_counter(values[:, i]) or names[i] for i in range(leading))
    }
    if errors and min(errors.values()) < 0.01:
        return min(errors, key=errors.__getitem__)
    raise InputError(
        f"its rows have {width} columns. A motion needs 36 (position, quaternion, 29 joints) or "
        "30 (23 joints), after an optional index and a rising time; or a header naming them."
    )
