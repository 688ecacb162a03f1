"""The formats that are arrays by name, each described once and told apart by its keys."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.options import Note
from bfm_core.motion.writers import OWN_VERSION, OWN_VERSION_KEY
from bfm_motion.readers import exports, smpl
from bfm_motion.readers.fields import Fields
from bfm_motion.readers.raw import RawClip
from bfm_motion.readers.skeleton import SkeletonClip
from bfm_motion.readers.timing import RATE_KEYS

Clip = RawClip | SkeletonClip


def read_clip(content: Any, wanted: str | None) -> Clip:
    """The clip in a dictionary or a bare array; `wanted` names one of several."""
    if isinstance(content, np.ndarray):
        content = {"qpos" if content.ndim < 3 else "joints": content}
    if not isinstance(content, dict):
        raise InputError("it holds no dictionary of arrays. docs/motions.md lists the formats.")
    fields, notes = _choose_clip(Fields(content), wanted)
    if (read := _reader_of(fields)) is None:
        raise InputError(
            f"its keys ({_listed(fields.entries) or 'none'}) fit no known format. Save qpos "
            "(frames, 36) and fps, or one of the layouts in docs/motions.md."
        )
    clip = read(fields)
    if isinstance(clip, RawClip):
        if len({len(clip.position), len(clip.rotation), len(clip.joints)}) > 1:
            raise InputError(
                f"it has {len(clip.position)} positions, {len(clip.rotation)} rotations and "
                f"{len(clip.joints)} rows of joints. It may be truncated: export it again."
            )
        clip.joint_names = clip.joint_names or fields.names("joint_names|dof_names")
    clip.fps = fields.number(RATE_KEYS)
    clip.notes += notes
    return clip


def _reader_of(fields: Fields) -> Callable[[Fields], Clip] | None:
    return next((read for keys, read in _LAYOUTS.items() if fields.has(*keys)), None)


def _choose_clip(fields: Fields, wanted: str | None) -> tuple[Fields, list[Note]]:
    """PHC and its descendants keep their clips by name, and LocoMuJoCo end to end."""
    if _reader_of(fields) is None:
        inner = {k: Fields(v) for k, v in fields.entries.items() if isinstance(v, dict)}
        clips = {name: entry for name, entry in inner.items() if _reader_of(entry)}
    elif fields.has("qpos", "split_points"):
        parts = np.split(fields.array("qpos", None), fields.array("split_points")[1:-1].astype(int))
        clips = {str(i): Fields(fields.entries | {"qpos": part}) for i, part in enumerate(parts)}
    else:
        clips = {}
    if not clips:
        return fields, []
    # GVHMR also holds the motion as its camera saw it.
    if wanted is None and (len(clips) == 1 or "smpl_params_global" in clips):
        name = "smpl_params_global" if len(clips) > 1 else next(iter(clips))
        return clips[name], [Note("clip", name, "stored")]
    if wanted not in clips:
        raise InputError(f"choose one of its {len(clips)} clips with --clip: {_listed(clips)}.")
    return clips[wanted], [Note("clip", wanted, "given")]


def _listed(entries: dict[str, Any]) -> str:
    names = [name[:120] for name in list(entries)[:20]]
    return ", ".join(names) + (", ..." if len(entries) > len(names) else "")


@dataclass(frozen=True)
class _Parts:
    """A layout with the root's position, its quaternion and the joints under a key each.

    The first two may hold every body. `quat_order` is the tool's custom, which its users break.
    """

    format: str
    keys: tuple[str, str, str]
    quat_order: str | None

    def __call__(self, fields: Fields) -> RawClip:
        places, turns, angles = self.keys
        joints = fields.array(angles, None)
        if fields.frames(places).ndim == 2:
            clip = RawClip(self.format, fields.array(places, 3), fields.array(turns, 4), joints)
        else:
            bodies, quats = fields.array(places, None, 3), fields.array(turns, None, 4)
            names = (fields.names("body_names") or [])[: min(bodies.shape[1], quats.shape[1])]
            pelvis = names.index("pelvis") if "pelvis" in names else 0
            clip = RawClip(self.format, bodies[:, pelvis], quats[:, pelvis], joints, bodies=bodies)
        clip.usual_quat_order = self.quat_order
        return clip


_GMR = _Parts("GMR pickle", ("root_pos", "root_rot", "dof_pos"), "xyzw")
_PHC = _Parts("PHC joblib", ("root_trans_offset", "root_rot", "dof"), "xyzw")
_PROTOMOTIONS = _Parts("ProtoMotions", ("rigid_body_pos", "rigid_body_rot", "dof_pos"), "xyzw")
_MJLAB = _Parts("mjlab or BeyondMimic npz", ("body_pos_w", "body_quat_w", "joint_pos"), "wxyz")
_AMP = _Parts("Isaac Lab AMP npz", ("body_positions", "body_rotations", "dof_positions"), "wxyz")
_OTHER = _Parts(
    "root poses and joints",
    (
        "root_pos|root_trans|root_pos_w|base_pos|base_pos_w",
        "root_rot|root_quat|root_ori|root_quat_w|base_quat|base_quat_w",
        "dof_pos|dof|joint_pos",
    ),
    None,
)


def _own(fields: Fields) -> RawClip:
    if (version := fields.number(OWN_VERSION_KEY)) != OWN_VERSION:
        raise InputError(
            f"it is a bfm motion of version {version:g}, and this release reads version "
            f"{OWN_VERSION}. Upgrade bfm."
        )
    if not fields.has("qpos", "fps", "joint_names"):
        raise InputError("a bfm motion needs qpos, fps and joint_names. Convert the source again.")
    clip = _poses(fields)
    clip.format, clip.quat_order, clip.exact = "bfm motion", "wxyz", True
    return clip


def _poses(fields: Fields, key: str = "qpos") -> RawClip:
    qpos = fields.array(key, None)
    if qpos.shape[1] < 30:
        raise InputError(f"its poses have {qpos.shape[1]} columns, not 36 or 30. Export it again.")
    clip = RawClip("array of poses", qpos[:, :3], qpos[:, 3:7], qpos[:, 7:], is_table=True)
    if len(names := fields.names("joint_names") or []) == clip.joints.shape[1] + 1:
        clip.joint_names = names[1:]  # MuJoCo counts the root as a joint
    if fields.has("frequency"):
        clip.format, clip.usual_quat_order = "LocoMuJoCo npz", "wxyz"
    return clip


def _poses_or_features(fields: Fields) -> Clip:
    if (rows := fields.array("qpos", None)).shape[1] == smpl.HUMANML3D_FEATURES:
        return smpl.from_features(rows)
    return _poses(fields)


def _positions(fields: Fields) -> Clip:
    positions = fields.frames(smpl.POSITIONS)
    if positions.ndim == 4 and len(positions) == 1:  # a batch of one
        positions = positions[0]
    if positions.shape[1:] == (exports.KIMODO_BODIES, 3) and fields.has("global_rot_mats"):
        return exports.kimodo(fields)
    return smpl.from_positions(Fields({"joints": positions}).array("joints", None, 3))


def _phc(fields: Fields) -> RawClip:
    clip = _PHC(fields)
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
    clip = _PROTOMOTIONS(fields)
    if (original := _before_lifting(fields, clip.position)) is not None:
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
    if fields.array("joint_pos", None).shape[1] not in (36, 30):
        return _MJLAB(fields)
    clip = _poses(fields, "joint_pos")
    clip.format, clip.usual_quat_order = "holosoma npz", "wxyz"
    return clip


# The first whose keys are all there wins: a G1's file often keeps the person's motion too.
_LAYOUTS: dict[tuple[str, ...], Callable[[Fields], Clip]] = {
    (OWN_VERSION_KEY,): _own,
    _GMR.keys: _GMR,
    _PHC.keys: _phc,
    _PROTOMOTIONS.keys: _protomotions,
    _MJLAB.keys: _mjlab,
    _AMP.keys: _AMP,
    _OTHER.keys: _OTHER,
    ("frames", "fps"): exports.mimickit,
    ("q_pelvis_tx",): exports.early_locomujoco,
    ("qpos",): _poses_or_features,
    (smpl.ROOT_POSE, smpl.BODY_POSE, smpl.TRANSLATION): smpl.from_parameters,
    (smpl.POSES, smpl.TRANSLATION): smpl.from_parameters,
    (smpl.POSITIONS,): _positions,
}
