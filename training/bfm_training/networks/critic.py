"""The value network of the tracking tasks. It sees the simulator's truth, and is never exported."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_training.mirror import SCALAR, STATE_FEATURES, Mirror
from bfm_training.networks.symmetric import SymmetricMlp
from bfm_training.sim.tables import constant


class Critic(nn.Module):
    """Its input is the features of the state, the reference and the coming one, then `extras`.

    Those three are standardised, and each row of `mixing` makes of them one that it sees.
    """

    def __init__(
        self,
        widths: Sequence[int],
        extras: Iterable[Mirror],
        mean: Array,
        std: Array,
        mixing: Sequence[Sequence[float]],
    ) -> None:
        super().__init__()
        self.mean, self.std = constant(mean), constant(std)
        self.mixing = constant(np.array(mixing, float))
        self.net = SymmetricMlp(Mirror.join(*[STATE_FEATURES] * 3, *extras), widths, SCALAR)
        self.net.enable_bf16()

    def forward(self, privileged_obs: Tensor) -> Tensor:
        """(N,): the mean reward to come."""
        features, extras = privileged_obs.tensor_split([3 * FEATURES.size], dim=1)
        standard = (features.unflatten(1, (3, -1)) - self.mean) / self.std
        inputs = torch.cat([(self.mixing @ standard).flatten(1), extras], dim=1)
        return self.net(inputs.clamp(-8, 8))[:, 0]
