"""The part of the agent that a bundle keeps: the actor and B, with the scales of their inputs."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from bfm_training.algorithms.fb_cpr.layers import Normaliser
from bfm_training.algorithms.fb_cpr.networks import Backward, FbActor, project
from bfm_training.algorithms.fb_cpr.settings import FbSizes
from bfm_training.sim.tables import constant


@dataclass(frozen=True)
class Spaces:
    """The widths of a problem's vectors."""

    observation: int  # what the actor sees
    features: int  # the true state
    described: int  # the leading features, which B and the discriminator see
    action: int
    remembered: range  # the entries of the observation that F and the critics see too
    velocity: tuple[int, ...] = ()  # the described features that are the pelvis's travel and turn

    @property
    def state(self) -> int:
        """What F and the critics see: the features, then the remembered entries."""
        return self.features + len(self.remembered)


class FbModel(nn.Module):
    """Takes raw observations and features. Latents are means of B, put back on its sphere."""

    def __init__(
        self,
        spaces: Spaces,
        actor: nn.Module,
        backward: nn.Module,
        latent: int,
        velocity_gain: float = 1.0,
    ) -> None:
        super().__init__()
        self.spaces, self.latent_size = spaces, latent
        self.observation_scale = Normaliser(spaces.observation)
        self.feature_scale = Normaliser(spaces.features)
        self.actor, self.backward = actor, backward
        gains = np.ones(spaces.described)
        gains[list(spaces.velocity)] = velocity_gain
        self.gains = constant(gains)

    @classmethod
    def untrained(cls, spaces: Spaces, sizes: FbSizes) -> "FbModel":
        actor = FbActor(spaces.observation, spaces.action, sizes)
        return cls(
            spaces, actor, Backward(spaces.described, sizes), sizes.latent, sizes.velocity_gain
        )

    def act(self, observation: Tensor, z: Tensor) -> Tensor:
        return self.actor(self.observation_scale(observation), z)

    def describe(self, features: Tensor) -> Tensor:
        return self.feature_scale(features)[..., : self.spaces.described] * self.gains

    def backward_input(self, features: Tensor) -> Tensor:
        return self.describe(features)

    def encode(self, features: Tensor) -> Tensor:
        """The latent of each state, as a goal."""
        return self.backward(self.backward_input(features))

    def encode_windows(self, features: Tensor) -> Tensor:
        """One latent for each stretch of states, (N, frames, features)."""
        return project(self.encode(features).mean(dim=1))

    def task(self, z: Tensor) -> Tensor:
        """The reward that a latent stands for, as weights on B."""
        return z

    def cadence(self, observation: Tensor, z: Tensor) -> Tensor:
        """The rate (N,) of the observation's clock, in turns a second."""
        return torch.zeros_like(z[:, 0])

    def state(self, observation: Tensor, features: Tensor) -> Tensor:
        kept = self.spaces.remembered
        history = self.observation_scale(observation)[:, kept.start : kept.stop]
        return torch.cat([self.feature_scale(features), history], dim=1)
