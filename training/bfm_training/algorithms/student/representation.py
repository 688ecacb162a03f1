"""Learns the backward encoder from the references, with the forward-backward objective.

F(s) . B(s') is fitted to how much likelier s' is to follow s within about a second than to occur
at all, and B is kept orthonormal. B's linear part is fixed, so the learned part takes up what the
features cannot say linearly about where a motion is going: its kind, vigour and style.
"""

import numpy as np
import torch

from bfm_core.model.features import FEATURES
from bfm_training.algorithms.student.task.frames import Frames
from bfm_training.algorithms.student.task.sampler import FrameSampler
from bfm_training.env.draws import Draws
from bfm_training.mirror import STATE_FEATURES
from bfm_training.motion_lib.library import Library
from bfm_training.networks.encoder import LATENT, Encoder
from bfm_training.networks.symmetric import SymmetricMlp
from bfm_training.runner.soap import Soap

_DISCOUNT = 0.98
_BATCH = 512
_ORTHONORMALITY = 10.0


def train_encoder(library: Library, updates: int, rng: np.random.Generator) -> Encoder:
    sampler = FrameSampler(Frames(library), Draws(int(rng.integers(2**31))))
    encoder = Encoder()
    encoder.fit_scales(library.features[sampler.starts(50_000).numpy()])
    forward_map = SymmetricMlp(STATE_FEATURES, (192, 192), LATENT)
    optimiser = Soap([*encoder.parameters(), *forward_map.parameters()], 0.0, weight_decay=0.05)
    features = torch.from_numpy(library.features)
    sign, source = torch.from_numpy(LATENT.sign), LATENT.source
    learned = slice(FEATURES.size, None)

    for update in range(updates):
        now = sampler.starts(_BATCH).numpy()
        later = library.later(now, rng.geometric(1 - _DISCOUNT, _BATCH))
        forward = forward_map(encoder.standardise(features[now]))
        backward = encoder(features[later])
        both_sides = torch.cat([backward, backward[:, source] * sign])
        covariance = both_sides.T @ both_sides / len(both_sides)
        fit = (0.5 * (forward @ covariance) * forward - forward * backward).sum(dim=1).mean()
        overlap = (covariance - torch.eye(len(LATENT)))[learned]
        off_centre = both_sides[:, learned].mean(dim=0)
        optimiser.set_lr(3e-3 * (1 - update / updates))
        optimiser.step(fit + _ORTHONORMALITY * (overlap.square().sum() + off_centre.square().sum()))
    return encoder.requires_grad_(False)
