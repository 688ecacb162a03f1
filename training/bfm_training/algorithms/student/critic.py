"""The value network. It sees the simulator's truth, and is not part of a bundle."""

import torch
from torch import Tensor, nn

from bfm_core.model.features import FEATURES
from bfm_training import mirror
from bfm_training.algorithms.student.task.environment import PRIVILEGED_EXTRAS
from bfm_training.networks.encoder import Encoder
from bfm_training.networks.symmetric import SymmetricMlp


class Critic(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.mean, self.scale = nn.Buffer(encoder.mean.clone()), nn.Buffer(encoder.scale.clone())
        inputs = mirror.Mirror.join(*[mirror.STATE_FEATURES] * 3, PRIVILEGED_EXTRAS)
        self.net = SymmetricMlp(inputs, (384, 256), mirror.SCALAR)

    def forward(self, privileged: Tensor) -> Tensor:
        """The mean reward to come, for the environment's privileged observations."""
        state, reference, upcoming, extras = privileged.split(
            [*[FEATURES.size] * 3, len(PRIVILEGED_EXTRAS)], dim=1
        )
        parts = torch.stack([state - self.mean, state - reference, upcoming - reference], dim=1)
        inputs = torch.cat([(parts / self.scale).flatten(1), extras], dim=1)
        return self.net(inputs.clamp(-8, 8))[:, 0]
