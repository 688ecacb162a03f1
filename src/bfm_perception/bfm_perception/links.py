"""The poses of the URDF's links, the fixed ones too, for a pose of the robot."""

from collections.abc import Iterable

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import BODY_NAMES, forward_kinematics
from bfm_core.robot.urdf import links

Pose = tuple[Array, Array]  # a position and a quaternion


def link_poses(qpos: Array, names: Iterable[str]) -> dict[str, Pose]:
    bodies = forward_kinematics(qpos)
    quats = rotations.from_matrix(bodies.rotations)

    def pose(name: str) -> Pose:
        if name in BODY_NAMES:
            return bodies.positions[BODY_NAMES.index(name)], quats[BODY_NAMES.index(name)]
        link = links()[name]
        return joined(pose(str(link.parent)), (link.position, link.quat))

    return {name: pose(name) for name in names}


def joined(parent: Pose, child: Pose) -> Pose:
    """The pose of a child that is given in its parent's frame."""
    position = parent[0] + rotations.rotate(parent[1], child[0])
    return position, rotations.multiply(parent[1], child[1])
