"""AMP's style reward (Peng et al., 2021): how much a step looks like one of the references'."""

import torch
from torch import Tensor

from bfm_training import mirror
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.networks.symmetric import SymmetricMlp
from bfm_training.networks.tracker import FeatureScales
from bfm_training.runner.algorithm import Metrics
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap

_WIDTHS = (256, 128)
_LR = 1e-3
_BATCH, _UPDATES = 256, 4  # for each rollout
_GRADIENT_PENALTY = 2.0


class StyleReward:
    """A least-squares discriminator of pairs of consecutive states: 1 for references, -1 not.

    Only the `chosen` frames count as references.
    """

    def __init__(
        self, references: MotionLibrary, dist: DistributedContext, chosen: Tensor | bool = True
    ) -> None:
        self._references, self._cumulative = references, (references.weight * chosen).cumsum(0)
        pair = mirror.Mirror.join(*[mirror.STATE_FEATURES] * 2)
        self.discriminator = SymmetricMlp(pair, _WIDTHS, mirror.SCALAR).to(dist.device)
        self.optimiser = Soap(self.discriminator.parameters(), _LR, 0.01, dist)
        self._scales = FeatureScales().to(dist.device)

    @torch.no_grad()
    def reward(self, before: Tensor, after: Tensor) -> Tensor:
        """(N,) from 0 to 1, for the features (N, 77) on either side of a step."""
        verdict = self.discriminator(self._pairs(before, after))[:, 0]
        return (1 - 0.25 * (verdict - 1).square()).clamp(min=0)

    def learn(self, before: Tensor, after: Tensor) -> Metrics:
        """Learns to tell the references from these steps of the policy's."""
        losses = [self._update(before, after) for _ in range(_UPDATES)]
        return {"loss/style": losses[-1].item()}

    def _update(self, before: Tensor, after: Tensor) -> Tensor:
        references, device = self._references, before.device
        shares = torch.rand(_BATCH, device=device) * self._cumulative[-1]
        frames = torch.searchsorted(self._cumulative, shares).clamp(max=len(references) - 1)
        frames = frames.minimum(references.last[frames] - 1)
        real = self._pairs(references.features[frames], references.features[frames + 1])
        rows = torch.randint(len(before), (_BATCH,), device=device)

        of_real = self.discriminator(real.requires_grad_())
        of_policy = self.discriminator(self._pairs(before[rows], after[rows]))
        (slope,) = torch.autograd.grad(of_real.sum(), real, create_graph=True)
        loss = (of_real - 1).square().mean() + (of_policy + 1).square().mean()
        self.optimiser.step(loss + _GRADIENT_PENALTY * slope.square().sum(dim=1).mean())
        return loss.detach()

    def _pairs(self, before: Tensor, after: Tensor) -> Tensor:
        pairs = torch.cat([self._scales(before), self._scales(after)], dim=1)
        return pairs.clamp(-8, 8)
