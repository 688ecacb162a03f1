"""The height scan as each foot meets it. A network is slow to learn these kinematics itself."""

import numpy as np
from torch import Tensor, nn

from bfm_core import robot
from bfm_core.model.observation import FRAME
from bfm_core.world import SCAN_POINTS
from bfm_training.mirror import Mirror
from bfm_training.sim.tables import constant

_OFFSETS = (
    0.03,
    -0.12,
    -0.05,
    0.11,
    0.17,
    0.24,
    0.32,
    0.42,
)  # m ahead of the ankle; its sole first
_LINKS = (0.103, 0.336, 0.318)  # m from the pelvis to the hip, the knee and the ankle
_ROW = SCAN_POINTS[: len(SCAN_POINTS) // 2, 0]
_SPACING = float(_ROW[1] - _ROW[0])


class FootScan(nn.Module):
    """For the left foot and the right: how far the ground at _OFFSETS is above the sole, in m.

    It takes the legs to swing in the plane of the heading, and one foot to be on the ground.
    """

    mirror = Mirror.pair(*[1] * len(_OFFSETS))

    def __init__(self) -> None:
        super().__init__()
        pitches = np.zeros((2 * FRAME.size, 2, len(_LINKS)))
        pitches[FRAME["gravity"].start :: FRAME.size] = 0.5  # two frames, for less noise
        for leg, side in enumerate(("left", "right")):
            for link, joint in enumerate(("hip_pitch", "knee"), 1):
                angle = FRAME["joint_angles"].start + robot.JOINT_NAMES.index(
                    f"{side}_{joint}_joint"
                )
                pitches[angle, leg, link:] = 1.0
        self.pitches, self.links = constant(pitches.reshape(-1, 6)), constant(np.c_[list(_LINKS)])
        self.offsets, self.row = constant(np.array(_OFFSETS)), constant(_ROW / _SPACING)

    def forward(self, proprio: Tensor, scan: Tensor) -> Tensor:
        pitches = (proprio[:, : 2 * FRAME.size] @ self.pitches).view(-1, 2, len(_LINKS))
        behind, below = pitches.sin() @ self.links, pitches.cos() @ self.links
        places = (self.offsets - behind).clamp(float(_ROW[0]), float(_ROW[-1])) / _SPACING
        weights = (1 - (places.unsqueeze(3) - self.row).abs()).relu()
        ground = (weights @ scan.view(-1, 2, len(_ROW), 1)).view(-1, 2, len(_OFFSETS)) + below
        return (ground - ground[:, :, :1].amax(dim=1, keepdim=True)).flatten(1)
