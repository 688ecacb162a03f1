"""The G1's 29 joints in Unitree's motor order: names, limits, motors, gains and the stand."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot.urdf import links

CONTROL_RATE = 50.0  # Hz

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_WAIST = ("waist_yaw", "waist_roll", "waist_pitch")
_SHOULDER = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw")
_ARM = (*_SHOULDER, "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")

JOINT_NAMES = (
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _LEG),
    *(f"{part}_joint" for part in _WAIST),
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _ARM),
)
NUM_JOINTS = len(JOINT_NAMES)
QPOS_SIZE = 7 + NUM_JOINTS  # xyz, quaternion wxyz, joints
QVEL_SIZE = 6 + NUM_JOINTS  # world linear, body angular, joints

LEGS, WAIST, ARMS = slice(0, 12), slice(12, 15), slice(15, 29)
LEFT_LEG, RIGHT_LEG, LEFT_ARM, RIGHT_ARM = slice(0, 6), slice(6, 12), slice(15, 22), slice(22, 29)


def per_joint(default: float, **values: float) -> Array:
    """One value a joint. A keyword sets every joint whose name holds it; later ones win."""
    table = np.full(NUM_JOINTS, float(default))
    for part, value in values.items():
        table[[part in name for name in JOINT_NAMES]] = value
    return table


_URDF_JOINTS = {link.joint.name: link.joint for link in links().values() if link.joint}
LOWER = np.array([_URDF_JOINTS[name].lower for name in JOINT_NAMES])  # rad
UPPER = np.array([_URDF_JOINTS[name].upper for name in JOINT_NAMES])  # rad
TORQUE_LIMIT = np.array([_URDF_JOINTS[name].torque_limit for name in JOINT_NAMES])  # N m
SPEED_LIMIT = np.array([_URDF_JOINTS[name].speed_limit for name in JOINT_NAMES])  # rad/s

# Rotor inertia seen at the joint, kg m^2, by motor. Two 5020s drive each ankle and the waist.
_M5020, _M7520_14, _M7520_22, _M4010 = 0.003609725, 0.01017752, 0.025101925, 0.00425
ARMATURE = per_joint(
    _M5020,
    hip=_M7520_14,
    hip_roll=_M7520_22,
    knee=_M7520_22,
    ankle=2 * _M5020,
    waist=2 * _M5020,
    waist_yaw=_M7520_14,
    wrist_pitch=_M4010,
    wrist_yaw=_M4010,
)

# Each bare rotor is an overdamped 10 Hz oscillator.
_NATURAL_FREQUENCY = 2 * np.pi * 10
_DAMPING_RATIO = 2.0
KP = ARMATURE * _NATURAL_FREQUENCY**2  # N m/rad
KD = 2 * _DAMPING_RATIO * ARMATURE * _NATURAL_FREQUENCY  # N m s/rad

STAND_POSE = per_joint(
    0.0,
    hip_pitch=-0.18,
    knee=0.4,
    ankle_pitch=-0.22,
    shoulder_pitch=0.2,
    left_shoulder_roll=0.22,
    right_shoulder_roll=-0.22,
    elbow=1.0,
)

# Mirrored joint i takes its angle from joint MIRROR_SOURCE[i], times MIRROR_SIGN[i].
MIRROR_SOURCE = np.r_[RIGHT_LEG, LEFT_LEG, WAIST, RIGHT_ARM, LEFT_ARM]
MIRROR_SIGN = per_joint(1.0, roll=-1.0, yaw=-1.0)


def mirror_joints(values: Array) -> Array:
    """Swaps left and right in joint angles, speeds or torques (..., 29)."""
    return values[..., MIRROR_SOURCE] * MIRROR_SIGN


def mirror_qpos(qpos: Array) -> Array:
    """Reflects poses (..., 36) in the world's x-z plane."""
    root = qpos[..., :7] * np.array([1, -1, 1, 1, -1, 1, -1])
    return np.concatenate([root, mirror_joints(qpos[..., 7:])], axis=-1)


def mirror_qvel(qvel: Array) -> Array:
    """Reflects velocities (..., 35) in the world's x-z plane."""
    root = qvel[..., :6] * np.array([1, -1, 1, -1, 1, -1])
    return np.concatenate([root, mirror_joints(qvel[..., 6:])], axis=-1)
