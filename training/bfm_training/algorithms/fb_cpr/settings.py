"""What the FB-CPR agent is made of, and how it learns. The defaults are BFM-Zero's."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sizes:
    latent: int = 256
    trunk: Literal["residual", "plain"] = "residual"  # of the actor, F and the critics
    width: int = 2048  # of the actor and F
    critic_width: int = 2048
    layers: int = 6
    actor_embedding_layers: int = 2  # of a residual trunk; F and the critics have `layers`
    backward_width: int = 256
    discriminator_width: int = 1024
    discriminator_layers: int = 3


@dataclass(frozen=True)
class Learning:
    batch: int = 1024  # transitions, and as many frames of the motions
    window: int = 8  # frames of a motion that share one latent
    discount: float = 0.98
    precision: Literal["float32", "bfloat16"] = "float32"  # of updates, where it is quicker

    forward_rate: float = 3e-4
    backward_rate: float = 1e-5
    actor_rate: float = 3e-4
    critic_rate: float = 3e-4
    discriminator_rate: float = 1e-5
    fb_polyak: float = 0.01
    critic_polyak: float = 0.005

    goal_share: float = 0.2  # of fresh latents, which are B of a replayed state
    motion_share: float = 0.6  # which are those of motions; the rest are uniform on the sphere
    relabel_share: float = 0.8  # of a batch, which is learned under fresh latents
    recent_latents: int = 8192  # kept for the robots to follow

    action_noise: float = 0.05  # standard deviation, where actions span -1 to 1
    action_noise_clip: float = 0.3
    action_gain: float = 1.0  # on the action, as an input of F and the critics
    orthonormality: float = 100.0
    gradient_penalty: float = 10.0
    style: float = 0.05
    auxiliary: float = 0.02
    anchor: float = 0.0  # on the squared distance from the actions that the run began with
