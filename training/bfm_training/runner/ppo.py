"""The arithmetic of PPO (Schulman et al., 2017), for Gaussian policies of a given std."""

import torch
from torch import Tensor

from bfm_training.runner.soap import Soap


def likelihood_ratio(action: Tensor, new: Tensor, old: Tensor, std: Tensor) -> Tensor:
    """(N,): how much likelier each action is under the means `new` than under `old`."""
    misses = [((action - mean) / std).square().sum(dim=1) for mean in (old, new)]
    return (0.5 * (misses[0] - misses[1])).clamp(-10, 3).exp()


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


def divergence(new: Tensor, old: Tensor, std: Tensor) -> Tensor:
    """The mean KL divergence between the policies of these means."""
    return 0.5 * ((new.detach() - old) / std).square().sum(dim=1).mean()


def adapt_lr(optimiser: Soap, overshoot: float, lowest: float, highest: float) -> float:
    """Steers the rate toward a target KL. `overshoot` is the last KL over that target."""
    rate = optimiser.param_groups[0]["lr"] * min(overshoot, 4.0) ** -0.2
    rate = min(max(rate, lowest), highest)
    optimiser.set_lr(rate)
    return rate
