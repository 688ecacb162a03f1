"""What the FB-CPR agent is made of, and how it learns. The defaults are BFM-Zero's."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from bfm_training.bounds import Amount, Count, Discount, Even, Share


@dataclass(frozen=True)
class FbSizes:
    latent: Count = 256
    trunk: Literal["residual", "plain"] = "residual"  # of the actor, F and the critics
    width: Even = 2048  # of the actor and F
    critic_width: Even = 2048
    layers: Count = 6
    actor_embedding_layers: Count = 2  # of a residual trunk; F and the critics have `layers`
    backward_width: Count = 256
    discriminator_width: Count = 1024
    discriminator_layers: Count = 3
    velocity_gain: Amount = 1.0  # on the pelvis's, as B and the discriminator see it


@dataclass(frozen=True)
class Learning:
    batch: Count = 1024  # transitions, and as many frames of the motions
    window: Annotated[Count, Field(le=100)] = 8  # frames of a motion that share one latent
    sparse_share: Share = 0.0  # of the windows, which are spread over a stride, as rewards ask
    discount: Discount = 0.98
    precision: Literal["float32", "bfloat16"] = "float32"  # of updates, where it is quicker
    optimiser: Literal["adam", "soap"] = "adam"  # of the actor, F and the critics

    forward_lr: Amount = 3e-4
    backward_lr: Amount = 1e-5
    actor_lr: Amount = 3e-4
    critic_lr: Amount = 3e-4
    discriminator_lr: Amount = 1e-5
    fb_polyak: Share = 0.01
    critic_polyak: Share = 0.005

    goal_share: Share = 0.2  # of fresh latents, which are B of a replayed state
    motion_share: Share = 0.6  # which are those of motions; the rest are uniform on the sphere
    mismatched_share: Share = 0.0  # of the discriminator's negatives: motions with wrong latents
    relabel_share: Share = 0.8  # of a batch, which is learned under fresh latents
    recent_latents: Count = 8192  # kept for the robots to follow

    action_noise: Amount = 0.05  # standard deviation, where actions span -1 to 1
    action_noise_clip: Amount = 0.3
    action_gain: Amount = 1.0  # on the action, as an input of F and the critics
    orthonormality: Amount = 100.0
    gradient_penalty: Amount = 10.0
    style: Amount = 0.05
    auxiliary: Amount = 0.02
    fall: Amount = 0.0  # the auxiliary penalty for each step of lying fallen, in its deviations
    smoothness: Amount = 0.0  # on the squared change of the action from one state to the next
    anchor: Amount = 0.0  # on the squared distance from the actions that the run began with
