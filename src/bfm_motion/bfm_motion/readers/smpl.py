"""SMPL-family motion, from joint rotations or positions. It needs no body model."""

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_motion.readers.fields import Fields
from bfm_motion.readers.skeleton import SkeletonClip, SkeletonJoint

POSES = "pose_world|poses|smpl_poses|pose_aa|pose"
BODY_POSE, ROOT_POSE = "body_pose|pose_body", "global_orient|root_orient"
TRANSLATION = "trans_world|trans|transl|smpl_trans|trans_orig|root_trans_offset"
POSITIONS = "posed_joints|joints|joints3d|keypoints3d"
HUMANML3D_FEATURES = 263
_HUMANML3D_FPS, _AIST_FPS = 20.0, 60.0

# SMPL's column, the parent and the offset (m) in an average adult's T-pose. The right side
# mirrors the left, in the next column. Only proportions matter, so shapes are not read.
_SPINE = {
    "pelvis": (0, None, (0, 0, 0)),
    "spine1": (3, "pelvis", (0, 0.115, -0.03)),
    "spine2": (6, "spine1", (0, 0.135, 0.01)),
    "spine3": (9, "spine2", (0, 0.055, 0.02)),
}
_LEFT_SIDE = {
    "hip": (1, "pelvis", (0.06, -0.09, -0.01)),
    "knee": (4, "hip", (0.04, -0.38, 0)),
    "ankle": (7, "knee", (-0.01, -0.41, -0.04)),
    "toe": (10, "ankle", (0.01, -0.06, 0.12)),
    "collar": (13, "spine3", (0.075, 0.115, -0.025)),
    "shoulder": (16, "collar", (0.105, 0.035, -0.015)),
    "elbow": (18, "shoulder", (0.26, -0.015, -0.03)),
    "wrist": (20, "elbow", (0.255, 0.01, 0)),
}
_SMPL_JOINT_COUNTS = (22, 24, 45, 52, 55, 127)
# Kimodo's SOMA skeletons, by their number of joints: the columns of the joints above.
_SOMA_COLUMNS = {
    30: [*range(4), *range(22, 26), *range(10, 14), *range(26, 30), *range(16, 20)],
    77: [*range(4), *range(67, 71), *range(11, 15), *range(72, 76), *range(39, 43)],
}


def from_parameters(fields: Fields) -> SkeletonClip:
    """Rotation vectors or matrices, the root's first, and the root's path in metres."""
    keys = [ROOT_POSE, BODY_POSE] if fields.has(ROOT_POSE, BODY_POSE) else [POSES]
    parts = [_quats(fields.frames(key)) for key in keys]
    path = fields.array(TRANSLATION, 3)
    if {len(part) for part in parts} != {len(path)} or sum(p.shape[1] for p in parts) < 22:
        raise InputError(
            "it holds human motion as SMPL parameters, but not 22 or more joint rotations for "
            f"each of its {len(path)} positions. Export it again."
        )
    quats = np.concatenate(parts, axis=1)
    joints, columns = _body()
    for joint, column in zip(joints, columns, strict=True):
        joint.quats = quats[:, column]
    clip = SkeletonClip("SMPL parameters", joints, len(path))
    if scale := fields.number("smpl_scaling"):
        clip.format, clip.usual_fps, path = "AIST++ SMPL parameters", _AIST_FPS, path / scale
    elif fields.has("mocap_framerate|mocap_frame_rate"):
        clip.format, clip.usual_up_axis = "AMASS SMPL parameters", "z"
    joints[0].translations = path
    return clip


def from_positions(positions: Array) -> SkeletonClip:
    """World positions (T, J, 3), in the order of SMPL's joints or of SOMA's."""
    joints, columns = _body()
    count = positions.shape[1]
    if count not in (*_SMPL_JOINT_COUNTS, *_SOMA_COLUMNS):
        raise InputError(
            f"it holds positions of {count} joints, and no skeleton says which is which. "
            "Save SMPL's first 22, as HumanML3D does, or export BVH."
        )
    positions = positions[:, _SOMA_COLUMNS.get(count, columns)]
    for joint, points in zip(joints, positions.swapaxes(0, 1), strict=True):
        joint.translations = points - (0 if joint.parent is None else positions[:, joint.parent])
    family = "SOMA" if count in _SOMA_COLUMNS else "HumanML3D" if count == 22 else "SMPL"
    clip = SkeletonClip(f"{family} joint positions", joints, len(positions))
    if family == "HumanML3D":
        clip.usual_fps = _HUMANML3D_FPS
    return clip


def from_features(features: Array) -> SkeletonClip:
    """HumanML3D's vectors: the root's turn, step and height, then 21 joints relative to it."""
    half_angles = np.cumsum(np.r_[0, features[:-1, 0]])
    headings = rotations.from_rotvec(np.outer(half_angles, [0, -2, 0]))
    steps = np.zeros((len(features), 3))
    steps[1:, [0, 2]] = features[:-1, 1:3]
    path = np.cumsum(rotations.rotate(headings, steps), axis=0)
    local = np.hstack([np.outer(features[:, 3], [0, 1, 0]), features[:, 4:67]]).reshape(-1, 22, 3)
    if np.any(np.median(local[:, :, 1], axis=0) < -0.1):
        raise InputError(
            "its HumanML3D features lie under the floor, so they are still normalised. "
            "Multiply them by Std.npy and add Mean.npy."
        )
    return from_positions(path[:, None] + rotations.rotate(headings[:, None], local))


def _body() -> tuple[list[SkeletonJoint], list[int]]:
    """The joints at rest, and SMPL's column of each."""
    table: dict[str, tuple] = dict(_SPINE)
    for right, side in enumerate(("left", "right")):
        for part, (column, parent, (x, y, z)) in _LEFT_SIDE.items():
            above = parent if parent in _SPINE else f"{side}_{parent}"
            table[f"{side}_{part}"] = (column + right, above, (-x if right else x, y, z))
    joints = [
        SkeletonJoint(
            name, list(table).index(parent) if parent else None, np.array(offset, dtype=float)
        )
        for name, (_, parent, offset) in table.items()
    ]
    return joints, [column for column, _, _ in table.values()]


def _quats(values: Array) -> Array:
    if values.shape[-2:] == (3, 3):
        return rotations.from_matrix(values.reshape(len(values), -1, 3, 3))
    if values[0].size % 3 or (values.ndim > 2 and values.shape[-1] != 3):
        raise InputError(f"its SMPL poses have shape {values.shape}. Save rotation vectors.")
    return rotations.from_rotvec(values.reshape(len(values), -1, 3))
