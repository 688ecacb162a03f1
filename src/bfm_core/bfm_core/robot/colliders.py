"""The capsules that stand in for the robot's meshes in contact, and which pairs of them collide."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot.joints import STAND_POSE
from bfm_core.robot.kinematics import BODY_NAMES, BodyPoses, forward_kinematics

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Collider:
    """A capsule in its body's frame, in metres; a sphere when both ends coincide."""

    name: str
    body: str
    start: Point
    end: Point
    radius: float


def _both_sides(name: str, body: str, start: Point, end: Point, radius: float) -> list[Collider]:
    def mirrored(point: Point) -> Point:
        return (point[0], -point[1], point[2])

    return [
        Collider(f"left_{name}", f"left_{body}_link", start, end, radius),
        Collider(f"right_{name}", f"right_{body}_link", mirrored(start), mirrored(end), radius),
    ]


COLLIDERS = (
    Collider("pelvis", "pelvis", (0, 0, -0.08), (0, 0, -0.08), 0.07),
    Collider("torso", "torso_link", (0.005, 0, 0.09), (0.005, 0, 0.21), 0.088),
    Collider("head", "torso_link", (0.005, 0, 0.41), (0.005, 0, 0.41), 0.065),
    *_both_sides("hip", "hip_roll", (0.02, 0, 0), (0.02, 0, -0.07), 0.055),
    *_both_sides("thigh", "hip_yaw", (0, 0, -0.03), (-0.065, 0, -0.165), 0.053),
    *_both_sides("shin", "knee", (0.01, 0, 0), (0.01, 0, -0.15), 0.045),
    *_both_sides("ankle", "knee", (0.005, 0, -0.19), (0.005, 0, -0.27), 0.03),
    *_both_sides("sole_outer", "ankle_roll", (-0.05, 0.018, -0.025), (0.125, 0.022, -0.025), 0.01),
    *_both_sides(
        "sole_inner", "ankle_roll", (-0.05, -0.018, -0.025), (0.125, -0.022, -0.025), 0.01
    ),
    *_both_sides("upper_arm", "shoulder_yaw", (0, 0, 0.06), (0, 0, -0.07), 0.035),
    *_both_sides("forearm", "elbow", (-0.005, 0, -0.01), (0.14, 0, -0.01), 0.033),
    *_both_sides("hand", "wrist_yaw", (0.05, 0, 0), (0.135, -0.01, 0), 0.033),
)


def _sided(side: str, *names: str) -> list[str]:
    return [f"{side}_{name}" for name in names]


def _self_collision_pairs() -> list[tuple[str, str]]:
    """Only the parts that can meet: every pair costs time in every physics step."""
    leg = ("thigh", "shin", "ankle", "sole_inner")
    arm = ("forearm", "hand")
    pairs = list(product(_sided("left", *leg), _sided("right", *leg)))
    pairs += product(_sided("left", *arm), _sided("right", *arm))
    for side in ("left", "right"):
        pairs.append((f"{side}_upper_arm", "torso"))
        pairs += product(_sided(side, *arm), ["pelvis", "torso", "head"])
        pairs += product(_sided(side, *arm), _sided(side, "hip", "thigh"))
    return pairs


SELF_COLLISION_PAIRS = tuple(_self_collision_pairs())

ANKLE_HEIGHT = 0.035  # m, of the ankle-roll link above a flat sole
MID_SOLE = np.array([0.03, 0, -ANKLE_HEIGHT])  # m from the ankle, in the foot's frame
RADII = np.array([collider.radius for collider in COLLIDERS])
SOLES = np.array(  # (left, right) x (outer, inner), as indices into COLLIDERS
    [
        [index for index, collider in enumerate(COLLIDERS) if f"{side}_sole" in collider.name]
        for side in ("left", "right")
    ]
)
CARRIERS = np.array([BODY_NAMES.index(collider.body) for collider in COLLIDERS])
ENDS = np.array([[collider.start, collider.end] for collider in COLLIDERS], dtype=float)


def collider_ends(poses: BodyPoses) -> Array:
    """World positions (..., colliders, 2, 3) of both ends of every capsule's axis."""
    return np.stack([poses.points(CARRIERS, ENDS[:, end]) for end in (0, 1)], axis=-2)


def collider_heights(poses: BodyPoses) -> Array:
    """Height above z = 0 of each collider's lowest point, (..., colliders), in metres."""
    up = poses.rotations[..., CARRIERS, 2, :]
    lowest_end = np.minimum(*(np.einsum("...ci,ci->...c", up, ENDS[:, end]) for end in (0, 1)))
    return poses.positions[..., CARRIERS, 2] + lowest_end - RADII


def sole_heights(poses: BodyPoses) -> Array:
    """Height of the lowest point of the left and the right sole, (..., 2), in metres."""
    return collider_heights(poses)[..., SOLES].min(axis=-1)


def grounded(qpos: Array) -> Array:
    """Poses (..., 36) raised or lowered until they just touch the floor."""
    placed = qpos.copy()
    placed[..., 2] -= collider_heights(forward_kinematics(qpos)).min(axis=-1)
    return placed


def stand_qpos() -> Array:
    """The quiet stand at the origin, facing along x."""
    return grounded(np.concatenate([[0, 0, 0, 1, 0, 0, 0], STAND_POSE]))
