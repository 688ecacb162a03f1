"""A person's motion as any file holds it: a tree of joints, in the file's units and axes."""

from dataclasses import dataclass, field

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.motion.options import Note
from bfm_motion.readers.raw import USUAL_FPS

MAX_JOINTS = 1000


@dataclass
class SkeletonJoint:
    """All in the parent's frame. `offset` is the place at rest; None marks what never moves."""

    name: str
    parent: int | None
    offset: Array = field(default_factory=lambda: np.zeros(3))
    translations: Array | None = None  # (T, 3), in place of the offset
    quats: Array | None = None  # (T, 4)


@dataclass
class SkeletonClip:
    """What a reader of human motion found. Parents come before their children."""

    format: str
    joints: list[SkeletonJoint]
    frames: int
    fps: float | None = None
    usual_fps: float = USUAL_FPS
    usual_up_axis: str = "y"
    notes: list[Note] = field(default_factory=list)

    @property
    def has_rotations(self) -> bool:
        return any(joint.quats is not None for joint in self.joints)

    def ancestry(self, index: int) -> list[int]:
        """The joints from the root down to `index`."""
        chain = [index]
        while (parent := self.joints[chain[-1]].parent) is not None:
            chain.append(parent)
        return chain[::-1]

    def common_ancestor(self, first: int, second: int) -> int:
        """The lowest joint that carries both; the first one's root if there is none."""
        chain = self.ancestry(first)
        return max(set(chain) & set(self.ancestry(second)), default=chain[0])

    def poses(self, indices: list[int], frames: Array) -> dict[int, tuple[Array, Array]]:
        """World positions (N, 3) and rotations (N, 3, 3) of these joints and their ancestors."""
        world = np.zeros((len(frames), 3)), np.tile(np.eye(3), (len(frames), 1, 1))
        poses: dict[int, tuple[Array, Array]] = {}
        for index in sorted({joint for end in indices for joint in self.ancestry(end)}):
            joint = self.joints[index]
            origin, frame = world if joint.parent is None else poses[joint.parent]
            step = joint.offset if joint.translations is None else joint.translations[frames]
            position = origin + (frame @ step[..., None])[..., 0]
            if joint.quats is not None:
                frame = frame @ rotations.to_matrix(joint.quats[frames])
            poses[index] = position, frame
        return poses


def from_euler(axes: str, angles: Array) -> Array:
    """Quaternions (T, 4) for angles (T, len(axes)), each about an axis that the last has turned."""
    quats = np.tile(rotations.IDENTITY, (len(angles), 1))
    for axis, angle in zip(axes, angles.T, strict=True):
        turn = np.zeros_like(quats)
        turn[:, 0], turn[:, 1 + "xyz".index(axis)] = np.cos(angle / 2), np.sin(angle / 2)
        quats = rotations.multiply(quats, turn)
    return quats
