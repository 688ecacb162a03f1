"""Motions of the G1 that tools store as something other than a root pose and joint angles."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.errors import InputError
from bfm_core.motion.options import Note
from bfm_core.robot.kinematics import JOINT_AXES, PARENTS, ROTATION_TERMS
from bfm_motion.readers.fields import Fields
from bfm_motion.readers.raw import RawClip
from bfm_motion.readers.skeleton import from_euler

KIMODO_BODIES = 34
_KIMODO_TIPS = [7, 14, 25, 33]  # the toes and the hands, which no motor moves
_KIMODO_AXES = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])  # from y up and z forward
# LocoMuJoCo 0.x has the G1's prototype: other names, and legs that are bent at zero.
_PROTOTYPE_NAMES = {"torso": "waist_yaw", "elbow_pitch": "elbow", "elbow_roll": "wrist_roll"}
_PROTOTYPE_ZERO = {"hip_pitch": -0.157, "knee": 0.317, "ankle_pitch": -0.161}  # rad
_PROTOTYPE_HEIGHT = 0.783  # m, of our pelvis on those legs


def kimodo(fields: Fields) -> RawClip:
    """Every link's place and rotation in the world."""
    stored = np.delete(fields.array("global_rot_mats", KIMODO_BODIES, 3, 3), _KIMODO_TIPS, axis=1)
    links = _KIMODO_AXES @ stored @ _KIMODO_AXES.T
    at_zero = links[:, PARENTS] @ ROTATION_TERMS[:, 0].reshape(-1, 3, 3)
    turns = rotations.to_rotvec(rotations.from_matrix(at_zero.swapaxes(2, 3) @ links[:, 1:]))
    position = fields.array("posed_joints", KIMODO_BODIES, 3)[:, 0] @ _KIMODO_AXES.T
    joints = np.sum(turns * JOINT_AXES, axis=-1)
    clip = RawClip("Kimodo npz", position, rotations.from_matrix(links[:, 0]), joints)
    clip.joint_names = list(robot.JOINT_NAMES)
    return clip.with_made_quaternions("matrices")


def mimickit(fields: Fields) -> RawClip:
    """Each frame is a position, a rotation vector and the joints."""
    frames = fields.array("frames", None)
    if frames.shape[1] < 7:
        raise InputError(f"its frames have {frames.shape[1]} numbers, not 35. Export a G1 motion.")
    quats = rotations.from_rotvec(frames[:, 3:6])
    clip = RawClip("MimicKit pickle", frames[:, :3], quats, frames[:, 6:])
    return clip.with_made_quaternions("rotation vectors")


def early_locomujoco(fields: Fields) -> RawClip:
    """One array for each joint, and the root as three slides and three hinges."""
    keys = [key for key in fields.entries if key.startswith("q_") and key.endswith("_joint")]
    root = [f"q_pelvis_{name}" for name in ("tx", "tz", "ty", "tilt", "list", "rotation")]
    if (
        not fields.has(*root, "q_torso_joint")
        or len({len(fields.array(k)) for k in root + keys}) > 1
    ):
        raise InputError("it is from LocoMuJoCo, but holds no whole motion of the G1.")
    values = np.column_stack([fields.array(key) for key in root + keys])
    for old, new in _PROTOTYPE_NAMES.items():
        keys = [key.replace(old, new) for key in keys]
    zero = [sum(angle for part, angle in _PROTOTYPE_ZERO.items() if part in key) for key in keys]
    position = values[:, :3] + [0, 0, _PROTOTYPE_HEIGHT]
    quats = from_euler("yxz", values[:, 3:6] * [-1, 1, 1])
    clip = RawClip("LocoMuJoCo 0.x npz", position, quats, values[:, 6:] + zero, joint_names=keys)
    clip.usual_fps = 500.0
    clip.notes.append(Note("robot", "the G1's prototype, with the legs' zero moved", "detected"))
    return clip.with_made_quaternions("Euler angles")
