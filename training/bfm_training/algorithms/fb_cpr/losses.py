"""The objectives of FB-CPR, as functions of what the networks put out."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import softplus


def _contrast(rows: Tensor, columns: Tensor) -> Tensor:
    """Of the matrix rows @ columns.T: half the mean square off the diagonal, less the mean on it.

    `rows` are (..., N, D), and leading axes are summed over. The N x N matrix is never formed.
    """
    count, diagonal = len(columns), (rows * columns).sum(dim=-1)
    off_diagonal = (rows @ (columns.T @ columns) * rows).sum() - diagonal.square().sum()
    return 0.5 * off_diagonal / (count * (count - 1)) - diagonal.sum() / count


def successor_loss(
    forward: Tensor, backward: Tensor, next_forward: Tensor, next_backward: Tensor, discount: float
) -> Tensor:
    """The Bellman residual of the successor measure, up to a constant.

    `forward` is F(s, a, z), (members, N, D), and `backward` is B(s'), (N, D). The other two come
    from the target networks, at (s', a', z) and s'. At the minimum, F(s, a, z) . B(x) is the
    discounted count of later visits to x, divided by the density of x in the replay buffer.
    """
    later = (-discount * next_forward.mean(dim=0)).expand_as(forward)
    return _contrast(torch.cat([forward, later], -1), torch.cat([backward, next_backward], -1))


def orthonormality_loss(backward: Tensor) -> Tensor:
    """Half the squared distance of B's second moment from the identity, up to a constant."""
    return _contrast(backward, backward)


def discrimination_loss(motion_odds: Tensor, replay_odds: Tensor) -> Tensor:
    """Binary cross-entropy of log odds."""
    return softplus(-motion_odds).mean() + softplus(replay_odds).mean()


def gradient_penalty(judge: Callable[[Tensor], Tensor], first: Tensor, second: Tensor) -> Tensor:
    """How far the slope of `judge` is from 1, at random points between two batches."""
    between = torch.lerp(first, second, torch.rand_like(first[:, :1])).requires_grad_()
    (slope,) = torch.autograd.grad(judge(between).sum(), between, create_graph=True)
    return (slope.norm(dim=1) - 1).square().mean()
