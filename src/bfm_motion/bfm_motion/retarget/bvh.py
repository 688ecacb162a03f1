"""The BVH format: a skeleton of named joints, then one row of channel values per frame."""

import re
from dataclasses import dataclass, field

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.rates import snapped_fps
from bfm_motion.readers.numbers import parse_rows
from bfm_motion.readers.raw import check_magnitude

MAX_JOINTS = 1000
_MAX_HIERARCHY_CHARACTERS = 2**21
_MOTION_HEADER = re.compile(
    r"\bMOTION\s+Frames\s*:\s*(\d{1,12})\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE
)
_STATEMENT = re.compile(
    r"\b(ROOT|JOINT|End\s+Site|OFFSET|CHANNELS)\b([^{}\r\n]*)|([{}])", re.IGNORECASE
)
_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class Joint:
    """A BVH joint. `channels` maps a lower-case channel name to its column, in file order."""

    name: str
    parent: int | None
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: dict[str, int] = field(default_factory=dict)


@dataclass
class Bvh:
    """A parsed file, in its own units and axes. Parents come before their children."""

    joints: list[Joint]
    values: Array
    fps: float

    def ancestry(self, index: int) -> list[int]:
        """The joints from the root down to `index`."""
        chain = [index]
        while (parent := self.joints[chain[-1]].parent) is not None:
            chain.append(parent)
        return chain[::-1]

    def poses(self, indices: list[int]) -> dict[int, tuple[Array, Array]]:
        """World positions (T, 3) and rotations (T, 3, 3) of these joints and their ancestors."""
        poses: dict[int, tuple[Array, Array]] = {}
        for index in sorted({joint for end in indices for joint in self.ancestry(end)}):
            joint = self.joints[index]
            position, rotation = self._translation(joint), self._rotation(joint)
            if joint.parent is not None:
                origin, frame = poses[joint.parent]
                position = origin + np.einsum("tij,tj->ti", frame, position)
                rotation = frame @ rotation
            poses[index] = position, rotation
        return poses

    def _translation(self, joint: Joint) -> Array:
        translation = np.tile(joint.offset, (len(self.values), 1))
        for axis, letter in enumerate("xyz"):
            if (column := joint.channels.get(letter + "position")) is not None:
                translation[:, axis] = self.values[:, column]
        # Most exporters replace the offset by the position channels; a few add a small change.
        typical = np.median(np.linalg.norm(translation, axis=1))
        if joint.parent is not None and typical < 0.5 * np.linalg.norm(joint.offset):
            translation += joint.offset
        return translation

    def _rotation(self, joint: Joint) -> Array:
        rotation = np.tile(np.eye(3), (len(self.values), 1, 1))
        for channel, column in joint.channels.items():
            if channel.endswith("rotation"):
                axis = "xyz".index(channel[0])
                angle = np.radians(self.values[:, column, None])
                cos, sin = np.cos(angle), np.sin(angle)
                first, second = rotation[:, :, axis - 2], rotation[:, :, axis - 1]
                first[:], second[:] = cos * first + sin * second, cos * second - sin * first
        return rotation


def parse_bvh(text: str) -> Bvh:
    """Parse a whole file."""
    header = _MOTION_HEADER.search(text, 0, _MAX_HIERARCHY_CHARACTERS)
    if header is None:
        raise InputError(
            "the BVH has no MOTION section with 'Frames:' and 'Frame Time:'. "
            "It may be truncated: export it again."
        )
    joints = _parse_hierarchy(text[: header.start()])
    first_row = len(text[: header.end()].splitlines())
    lines = text[header.end() :].replace(",", ".").splitlines()
    width = sum(len(joint.channels) for joint in joints)
    values = parse_rows(lines, first_row, delimiter=None, width=width)
    promised = int(header[1])
    # Some exporters count one frame more than they write.
    if len(values) < max(promised - 1, 1):
        raise InputError(
            f"the BVH is truncated: it promises {promised} frames and holds {len(values)}. "
            "Export it again, or correct its 'Frames:' line."
        )
    check_magnitude(values)
    return Bvh(joints, values, _frame_rate(header[2]))


def _parse_hierarchy(text: str) -> list[Joint]:
    joints: list[Joint] = []
    open_joints: list[int] = []
    columns = 0
    for match in _STATEMENT.finditer(text):
        keyword, rest = (match[1] or match[3]).split()[0].upper(), (match[2] or "").strip()
        try:
            if keyword in ("ROOT", "JOINT", "END"):
                parent = None if keyword == "ROOT" else open_joints[-1]
                name = f"{joints[open_joints[-1]].name}_end" if keyword == "END" else rest
                joints.append(Joint(name, parent))
                open_joints.append(len(joints) - 1)
            elif keyword == "}":
                open_joints.pop()
            elif keyword == "OFFSET":
                joints[open_joints[-1]].offset = _offset(rest)
            elif keyword == "CHANNELS":
                joints[open_joints[-1]].channels = _channels(rest, columns)
                columns += len(joints[open_joints[-1]].channels)
        except (IndexError, ValueError):
            row = text.count("\n", 0, match.start()) + 1
            raise InputError(
                f"row {row} of the BVH hierarchy is malformed: {match[0][:60]!r}. Export it again."
            ) from None
        if len(joints) > MAX_JOINTS:
            raise InputError(f"the skeleton is over the limit of {MAX_JOINTS} joints.")
    if open_joints or not columns:
        raise InputError("the BVH hierarchy is incomplete. Export it again.")
    return joints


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
