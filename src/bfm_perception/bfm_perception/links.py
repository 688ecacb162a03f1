"""The poses of the URDF's links, the fixed ones too, for a pose of the robot."""

from collections.abc import Iterable

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import forward_kinematics, mounting

Pose = tuple[Array, Array]  # a position and a quaternion


def link_poses(qpos: Array, names: Iterable[str]) -> dict[str, Pose]:
    bodies = forward_kinematics(qpos)
    quats = rotations.from_matrix(bodies.rotations)
    poses = {}
    for name in names:
        body, position, quat = mounting(name)
        poses[name] = joined((bodies.positions[body], quats[body]), (position, quat))
    return poses


def joined(parent: Pose, child: Pose) -> Pose:
    """The pose of a child that is given in its parent's frame."""
    position = parent[0] + rotations.rotate(parent[1], child[0])
    return position, rotations.multiply(parent[1], child[1])
