"""What a step needs of `bfm_core.rotations`, in torch: w, x, y, z, over any leading axes."""

import numpy as np
import torch
from torch import Tensor

from bfm_core import rotations
from bfm_training.sim.tables import Table

# A product of quaternions and a rotation matrix are both linear in the 16 pairs of components.
_BASIS = np.eye(4)
_PRODUCT = Table(rotations.multiply(_BASIS[:, None], _BASIS).reshape(16, 4))
_TURNED_AXES = rotations.multiply(
    rotations.multiply(_BASIS[:, None, None], _BASIS[1:]), rotations.conjugate(_BASIS)[:, None]
)
_MATRIX = Table(_TURNED_AXES[..., 1:].swapaxes(-1, -2).reshape(16, 9))


def _pairs(first: Tensor, second: Tensor) -> Tensor:
    return (first[..., :, None] * second[..., None, :]).flatten(-2)


def multiply(first: Tensor, second: Tensor) -> Tensor:
    """The rotation `second`, followed by `first`."""
    return _pairs(first, second) @ _PRODUCT.on(first.device)


def to_matrix(quat: Tensor) -> Tensor:
    return (_pairs(quat, quat) @ _MATRIX.on(quat.device)).unflatten(-1, (3, 3))


def gravity(quat: Tensor) -> Tensor:
    """The world's (0, 0, -1) in the rotated frame."""
    return -to_matrix(quat)[..., 2, :]


def from_rotvec(rotvec: Tensor) -> Tensor:
    half = rotvec.norm(dim=-1, keepdim=True) / 2
    return torch.cat([half.cos(), rotvec * 0.5 * torch.sinc(half / torch.pi)], dim=-1)


def twist(quat: Tensor) -> Tensor:
    """The turn about the vertical that is left once the tilt is undone, from -pi to pi."""
    angle = 2 * torch.atan2(quat[..., 3], quat[..., 0])
    return (angle + torch.pi) % (2 * torch.pi) - torch.pi


def yawed(vectors: Tensor, angle: Tensor) -> Tensor:
    """Vectors (N, ..., 2 or 3), each robot's turned about the vertical by its angle (N,)."""
    angle = angle.view(-1, *[1] * (vectors.dim() - 2))
    (x, y, *rest), cos, sin = vectors.unbind(-1), angle.cos(), angle.sin()
    return torch.stack([cos * x - sin * y, sin * x + cos * y, *rest], dim=-1)
