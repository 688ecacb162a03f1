"""How much a student has learnt, judged on the same states as the network it started from.

The logged loss cannot tell: it also moves with the states, as robots leave their reset and fall.
"""

import copy

import torch

from bfm_training.algorithms.student.algorithm import imitation_losses
from bfm_training.algorithms.student.distill import Distill

LAST_ROLLOUTS = 3


class ImitationWatch:
    def __init__(self, monkeypatch):
        self.untrained = None
        self.losses, self.untrained_losses = [], []
        learn = Distill.learn

        def watched(distill, rollout, steps):
            if self.untrained is None:
                self.untrained = copy.deepcopy(distill.actor)
            self.untrained_losses.append(loss_of(self.untrained, rollout))
            metrics = learn(distill, rollout, steps)
            self.losses.append(metrics["loss/imitation"])
            return metrics

        monkeypatch.setattr(Distill, "learn", watched)

    def share_of_loss_left(self):
        return sum(self.losses[-LAST_ROLLOUTS:]) / sum(self.untrained_losses[-LAST_ROLLOUTS:])


@torch.no_grad()
def loss_of(actor, rollout):
    batch = {name: values.flatten(0, 1) for name, values in rollout.items()}
    actions = actor(batch["policy"], batch["latent"])[0]
    return imitation_losses(actor, actions, batch["label"], batch["kind"]).mean().item()
