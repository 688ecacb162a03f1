"""Acclaim's pair of files, as CMU publishes them: a skeleton (ASF) and a motion (AMC)."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.files import decode_text, read_bytes, uncompressed_name
from bfm_core.motion.options import Note
from bfm_motion.readers.numbers import parse_rows
from bfm_motion.readers.raw import check_magnitude
from bfm_motion.readers.skeleton import MAX_JOINTS, SkeletonClip, SkeletonJoint, from_euler

_CMU_FPS = 120.0
_MAX_ASF_CHARACTERS = 2**20
_BLOCK = re.compile(r"\bbegin\b(.*?)(?:\bend\b|\Z)", re.DOTALL)


@dataclass(frozen=True)
class _Bone:
    """`axes` turns the frame of its channels to the world's at rest; `vector` is start to end."""

    axes: Array
    vector: Array
    channels: list[str]


def read_amc(text: str, path: Path, asf_path: Path | None) -> SkeletonClip:
    """The motion in `text`, on the skeleton in `asf_path` or else the one beside `path`."""
    found = asf_path or _find_asf(path, text[:1000])
    try:
        bones, children = _parse_asf(decode_text(read_bytes(found)))
    except InputError as error:
        raise InputError(f"its skeleton {found} cannot be read: {error}") from None
    except KeyError as error:
        raise InputError(f"its skeleton {found} lacks an entry {error}. Copy it again.") from None
    except (IndexError, ValueError):
        raise InputError(f"a bone of its skeleton {found} is malformed. Copy it again.") from None
    values = _parse_frames(text, bones)
    radians = 1.0 if re.search(r"^:radians", text[:1000], re.I | re.M) else np.pi / 180
    joints: list[SkeletonJoint] = []
    waiting: list[tuple[str, int | None, Array]] = [("root", None, np.zeros(3))]
    for name, parent, offset in waiting:
        joints.append(SkeletonJoint(name, parent, offset))
        if bone := bones.pop(name, None):
            if name in values:
                _animate(joints[-1], bone, values[name], radians)
            below = children.get(name, [f"{name}_end"])
            waiting += [(child, len(joints) - 1, bone.vector) for child in below]
    clip = SkeletonClip("ASF/AMC", joints, len(values["root"]), usual_fps=_CMU_FPS)
    clip.notes.append(Note("asf", found.name, "given" if asf_path else "detected"))
    return clip


def _find_asf(path: Path, header: str) -> Path:
    """Named like the motion, like its subject (`14.asf` for `14_04.amc`), or in its header."""
    named = {file: uncompressed_name(Path(file.name.lower())) for file in path.parent.iterdir()}
    beside = {name.stem: file for file, name in named.items() if name.suffix == ".asf"}
    stem = uncompressed_name(path).stem.lower()
    stems = [stem, stem.partition("_")[0], *re.findall(r"([^\\/\s]+)\.asf", header.lower())]
    # A numbered subject never moves on another's skeleton.
    stems += list(beside) if len(beside) == 1 and not stems[1].isdigit() else []
    if found := next((beside[stem] for stem in stems if stem in beside), None):
        return found
    raise InputError(
        f"an AMC motion needs its skeleton. Put {stems[1]}.asf beside it, or name the ASF file "
        "with --skeleton."
    )


def _parse_asf(text: str) -> tuple[dict[str, _Bone], dict[str, list[str]]]:
    """Each bone, and its children."""
    if len(text) > _MAX_ASF_CHARACTERS:
        raise InputError(f"it is over the limit of {_MAX_ASF_CHARACTERS:,} characters.")
    text = "\n".join(line.partition("#")[0] for line in text.lower().splitlines())
    _, *parts = re.split(r"^[ \t]*:(\w+)", text, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    unit = _entries(sections.get("units", "")).get("angle", ["deg"])[0]
    root = _entries(sections["root"])
    bones = {"root": _Bone(rotations.IDENTITY, np.zeros(3), root["order"])}
    for entries in map(_entries, _BLOCK.findall(sections["bonedata"])):
        *angles, order = entries["axis"]
        numbers = np.array([*angles, *entries["direction"], *entries["length"]], dtype=float)
        if numbers.shape != (7,) or not np.all(np.abs(numbers) < 1e9):
            raise ValueError(entries["name"])
        turn = numbers[None, ["xyz".index(axis) for axis in order[::-1]]]
        axes = from_euler(order[::-1], np.radians(turn) if unit == "deg" else turn)[0]
        bones[entries["name"][0]] = _Bone(axes, numbers[3:6] * numbers[6], entries.get("dof", []))
    children = _entries(_BLOCK.findall(sections["hierarchy"])[0])
    if max(len(bones), sum(map(len, children.values()))) > MAX_JOINTS:
        raise InputError(f"it is over the limit of {MAX_JOINTS} joints.")
    return bones, children


def _entries(block: str) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for key, *words in filter(None, map(str.split, block.splitlines())):
        entries.setdefault(key, []).extend(words)
    return entries


def _parse_frames(text: str, bones: dict[str, _Bone]) -> dict[str, Array]:
    """Each moving bone's channels (T, N)."""
    rows: dict[str, dict[int, str]] = {"root": {}}
    for row, line in enumerate(text.lower().replace(",", ".").splitlines(), 1):
        name, *numbers = line.split(None, 1) or ["#"]
        if numbers and name[0] not in "#:":
            if name not in bones:
                raise InputError(f"row {row} moves {name[:40]!r}, a bone that its skeleton lacks.")
            rows.setdefault(name, {})[row] = numbers[0]
    values = {}
    for name, lines in rows.items():
        if len(lines) != max(len(rows["root"]), 1):
            raise InputError(
                f"it moves {name} in {len(lines)} of {len(rows['root'])} frames. "
                "It may be truncated: copy it again."
            )
        values[name] = parse_rows([*lines.values()], [*lines], None, len(bones[name].channels))
        check_magnitude(values[name])
    return values


def _animate(joint: SkeletonJoint, bone: _Bone, values: Array, radians: float) -> None:
    columns = dict(zip(bone.channels, values.T, strict=True))
    # The channels turn about fixed axes, which is the reverse order about turning ones.
    if turns := [channel for channel in bone.channels[::-1] if channel in ("rx", "ry", "rz")]:
        angles = np.column_stack([columns[channel] for channel in turns]) * radians
        quats = from_euler("".join(channel[1] for channel in turns), angles)
        quats[:, 1:] = rotations.rotate(bone.axes, quats[:, 1:])
        joint.quats = quats
    if {"tx", "ty", "tz"} <= columns.keys():
        joint.translations = joint.offset + np.column_stack([columns["t" + a] for a in "xyz"])
