"""The BVH format: a skeleton of named joints, then one row of channel values per frame."""

import re

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.rates import snapped_fps
from bfm_motion.readers.numbers import parse_rows
from bfm_motion.readers.raw import check_magnitude
from bfm_motion.readers.skeleton import MAX_JOINTS, SkeletonClip, SkeletonJoint, from_euler

_MAX_HIERARCHY_CHARACTERS = 2**21
_MOTION_HEADER = re.compile(
    r"\bMOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE
)
_STATEMENT = re.compile(
    r"\b(ROOT|JOINT|End\s+Site|OFFSET|CHANNELS)\b([^{}\r\n]*)|([{}])", re.IGNORECASE
)
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}


def read_bvh(text: str) -> SkeletonClip:
    """Parse a whole file."""
    header = _MOTION_HEADER.search(text, 0, _MAX_HIERARCHY_CHARACTERS)
    if header is None:
        raise InputError(
            "the BVH has no MOTION section with 'Frames:' and 'Frame Time:'. "
            "It may be truncated: export it again."
        )
    joints, channels = _parse_hierarchy(text[: header.start()])
    first_row = len(text[: header.end()].splitlines())
    lines = text[header.end() :].replace(",", ".").splitlines()
    width = sum(map(len, channels.values()))
    values = parse_rows(lines, range(first_row, first_row + len(lines)), None, width)
    promised = int(header[1])
    # Some exporters count one frame more than they write.
    if len(values) < max(promised - 1, 1):
        raise InputError(
            f"the BVH is truncated: it promises {promised} frames and holds {len(values)}. "
            "Export it again, or correct its 'Frames:' line."
        )
    check_magnitude(values)
    for index, columns in channels.items():
        _animate(joints[index], {name: values[:, column] for name, column in columns.items()})
    return SkeletonClip("BVH", joints, len(values), _frame_rate(header[2]))


def _animate(joint: SkeletonJoint, channels: dict[str, Array]) -> None:
    if turns := {name[0]: angle for name, angle in channels.items() if "rotation" in name}:
        joint.quats = from_euler("".join(turns), np.radians(np.column_stack([*turns.values()])))
    if len(turns) < len(channels):
        moves = [
            channels.get(f"{a}position", rest) for a, rest in zip("xyz", joint.offset, strict=True)
        ]
        translations = np.column_stack(np.broadcast_arrays(*moves))
        # Most exporters replace the offset by the position channels; a few add a small change.
        typical = np.median(np.linalg.norm(translations, axis=1))
        adds = joint.parent is not None and typical < 0.5 * np.linalg.norm(joint.offset)
        joint.translations = translations + adds * joint.offset


def _parse_hierarchy(text: str) -> tuple[list[SkeletonJoint], dict[int, dict[str, int]]]:
    """The joints, and for those that move, the column of each lower-case channel name."""
    joints: list[SkeletonJoint] = []
    channels: dict[int, dict[str, int]] = {}
    open_joints: list[int] = []
    columns = 0
    for match in _STATEMENT.finditer(text):
        keyword, rest = (match[1] or match[3]).split()[0].upper(), (match[2] or "").strip()
        try:
            if keyword in ("ROOT", "JOINT", "END"):
                parent = None if keyword == "ROOT" else open_joints[-1]
                name = f"{joints[open_joints[-1]].name}_end" if keyword == "END" else rest
                joints.append(SkeletonJoint(name, parent))
                open_joints.append(len(joints) - 1)
            elif keyword == "}":
                open_joints.pop()
            elif keyword == "OFFSET":
                joints[open_joints[-1]].offset = _offset(rest)
            elif keyword == "CHANNELS":
                if open_joints[-1] in channels:
                    raise ValueError(rest)
                channels[open_joints[-1]] = _channels(rest, columns)
                columns += len(channels[open_joints[-1]])
        except (IndexError, ValueError):
            row = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"row {row} of the BVH hierarchy is malformed: {match[0][:60]!r}. Export it again."
            ) from None
        if len(joints) > MAX_JOINTS:
            raise InputError(f"the skeleton is over the limit of {MAX_JOINTS} joints.")
    if open_joints or not columns:
        raise InputError("the BVH hierarchy is incomplete. Export it again.")
    return joints, channels


def _offset(text: str) -> Array:
    offset = np.array(text.replace(",", ".").split()[:3], dtype=float).reshape(3)
    if not np.all(np.abs(offset) < 1e9):
        raise ValueError(text)
    return offset


def _channels(text: str, first_column: int) -> dict[str, int]:
    count, *names = text.lower().split()
    if int(count) != len(set(names)) or not _CHANNELS.issuperset(names):
        raise ValueError(text)
    return {name: first_column + index for index, name in enumerate(names)}


def _frame_rate(frame_time: str) -> float:
    try:
        rate = 1 / float(frame_time.replace(",", "."))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"'Frame Time: {frame_time[:20]}' must be seconds above 0.") from None
    return snapped_fps(rate)
