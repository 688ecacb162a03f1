"""A behaviour with the inputs and outputs that each kind of bundle expects of its graphs."""

import torch
from torch import Tensor, nn

from bfm_core.arrays import Array
from bfm_training.algorithms.fb_cpr.behaviour import FbModel
from bfm_training.algorithms.fb_cpr.interfaces import COMPACT
from bfm_training.algorithms.fb_cpr.networks import project

PREFIX = "behaviour."  # of the names of the weights in every graph


class _Graph(nn.Module):
    def __init__(self, behaviour: FbModel) -> None:
        super().__init__()
        self.behaviour = behaviour


class EncoderGraph(_Graph):
    def forward(self, features: Tensor) -> Tensor:
        return self.behaviour.encode(features)

    @torch.no_grad()
    def encode(self, features: Array) -> Array:
        return self(torch.tensor(features, dtype=torch.float32)).numpy()


class CompactPolicyGraph(_Graph):
    """The controller hands it plain means and blends of latents, so it projects them itself."""

    history_lags, is_clocked = COMPACT.lags, False

    def forward(self, observation: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
        action = self.behaviour.act(observation, project(z))
        return COMPACT.targets(action), torch.zeros_like(action[:, :1])


class BfmZeroActorGraph(_Graph):
    def forward(self, inputs: Tensor) -> Tensor:
        seen = self.behaviour.spaces.observation
        return self.behaviour.act(inputs[:, :seen], inputs[:, seen:])
