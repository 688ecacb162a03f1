"""The formats that are dictionaries of arrays, told apart by their keys."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.options import Note, ReadOptions
from bfm_core.motion.writers import OWN_VERSION, OWN_VERSION_KEY
from bfm_motion.readers.fields import Fields
from bfm_motion.readers.joints import JOINT_COUNTS
from bfm_motion.readers.raw import RawClip


def read_clip(content: Any, options: ReadOptions) -> RawClip:
    """The clip in an unpickled object or an npz."""
    if not isinstance(content, dict):
        raise InputError("it holds no dictionary of arrays. docs/motions.md lists the formats.")
    fields, notes = _choose_clip(Fields(content), options.clip)
    readers = [read for keys, read in _LAYOUTS.items() if fields.has(*keys)]
    if not readers:
        expected = "; ".join(", ".join(keys) for keys in list(_LAYOUTS)[1:])
        raise InputError(
            f"its keys ({_listed(fields.entries) or 'none'}) fit no known format. "
            f"It needs one of: {expected}."
        )
    clip = readers[0](fields)
    if len({len(clip.position), len(clip.rotation), len(clip.joints)}) > 1:
        raise InputError(
            f"it has {len(clip.position)} positions, {len(clip.rotation)} rotations and "
            f"{len(clip.joints)} rows of joints. It may be truncated: export it again."
        )
    clip.fps = fields.number("fps")
    clip.joint_names = fields.names("joint_names") or fields.names("dof_names")
    clip.notes += notes
    return clip


def _choose_clip(fields: Fields, wanted: str | None) -> tuple[Fields, list[Note]]:
    """PHC and its descendants keep their clips by name."""
    clips = {name: entry for name, entry in fields.entries.items() if isinstance(entry, dict)}
    if not clips or any(fields.has(*keys) for keys in _LAYOUTS):
        return fields, []
    if wanted is None and len(clips) == 1:
        name = next(iter(clips))
        return Fields(clips[name]), [Note("clip", name, "stored")]
    if wanted not in clips:
        raise InputError(f"choose one of its {len(clips)} clips with --clip: {_listed(clips)}.")
    return Fields(clips[wanted]), [Note("clip", wanted, "given")]


def _listed(entries: dict[str, Any]) -> str:
    names = [name[:120] for name in list(entries)[:20]]
    return ", ".join(names) + (", ..." if len(entries) > len(names) else "")


def _own(fields: Fields) -> RawClip:
    if (version := fields.number(OWN_VERSION_KEY)) != OWN_VERSION:
        raise InputError(
            f"it is a bfm motion of version {version:g}, and this release reads version "
            f"{OWN_VERSION}. Upgrade bfm."
        )
    if not fields.has("qpos", "fps", "joint_names"):
        raise InputError("a bfm motion needs qpos, fps and joint_names. Convert the source again.")
    clip = _poses(fields)
    clip.format, clip.quat_order, clip.si_units = "bfm motion", "wxyz", True
    return clip


def _poses(fields: Fields, key: str = "qpos") -> RawClip:
    qpos = fields.array(key, None)
    if qpos.shape[1] - 7 not in JOINT_COUNTS:
        raise InputError(f"its poses have {qpos.shape[1]} columns, not 36 or 30. Export it again.")
    return RawClip("array of poses", qpos[:, :3], qpos[:, 3:7], qpos[:, 7:])


def _gmr(fields: Fields) -> RawClip:
    position, rotation = fields.array("root_pos", 3), fields.array("root_rot", 4)
    joints = fields.array("dof_pos", None)
    return RawClip("GMR pickle", position, rotation, joints, quat_order="xyzw")


def _phc(fields: Fields) -> RawClip:
    position, rotation = fields.array("root_trans_offset", 3), fields.array("root_rot", 4)
    clip = RawClip("PHC joblib", position, rotation, fields.array("dof", None), quat_order="xyzw")
    if clip.joints.shape[1] == 23 and fields.has("pose_aa"):
        clip.joint_order = _order_of_23(fields)
    return clip


def _order_of_23(fields: Fields) -> str | None:
    """`pose_aa` shows each joint's axis: after waist yaw comes a roll, or a shoulder's pitch."""
    axis_angles = np.abs(fields.array("pose_aa", None, 3)[:, 14:15]).sum(axis=(0, 1))
    if np.count_nonzero(axis_angles) != 1:
        return None
    return {0: "no-wrists", 1: "unitree-23"}.get(int(axis_angles.argmax()))


def _protomotions(fields: Fields) -> RawClip:
    position = fields.array("rigid_body_pos", None, 3)[:, 0]
    rotation = fields.array("rigid_body_rot", None, 4)[:, 0]
    joints = fields.array("dof_pos", None)
    clip = RawClip("ProtoMotions", position, rotation, joints, quat_order="xyzw")
    if (original := _before_lifting(fields, position)) is not None:
        clip.position = original
        clip.notes.append(Note("root_height", "as before ProtoMotions lifted it", "stored"))
    return clip


def _before_lifting(fields: Fields, position: Array) -> Array | None:
    """The root positions that were given to ProtoMotions, if the file still holds them.

    Its converter lifts single frames clear of the floor, but saves `dof_pos` as a view into the
    untouched array of whole poses.
    """
    storage = getattr(fields.entries["dof_pos"], "base", None)
    if not isinstance(storage, np.ndarray) or storage.size != len(position) * robot.QPOS_SIZE:
        return None
    original = storage.reshape(len(position), -1)[:, :3].astype(float)
    only_lifted = np.all(np.abs(position - original) < [1e-5, 1e-5, 0.05])
    return original if only_lifted else None


def _mjlab(fields: Fields) -> RawClip:
    """mjlab and BeyondMimic differ only in joint order; holosoma keeps the whole pose."""
    joints = fields.array("joint_pos", None)
    if joints.shape[1] - 7 in JOINT_COUNTS:
        clip = _poses(fields, "joint_pos")
        clip.format, clip.quat_order = "holosoma npz", "wxyz"
        return clip
    bodies, rotations = fields.array("body_pos_w", None, 3), fields.array("body_quat_w", None, 4)
    clip = RawClip("mjlab or BeyondMimic npz", bodies[:, 0], rotations[:, 0], joints)
    clip.quat_order, clip.bodies = "wxyz", bodies
    return clip


_LAYOUTS: dict[tuple[str, ...], Callable[[Fields], RawClip]] = {
    (OWN_VERSION_KEY,): _own,
    ("root_pos", "root_rot", "dof_pos"): _gmr,
    ("root_trans_offset", "root_rot", "dof"): _phc,
    ("rigid_body_pos", "rigid_body_rot", "dof_pos"): _protomotions,
    ("joint_pos", "body_pos_w", "body_quat_w"): _mjlab,
    ("qpos",): _poses,
}
