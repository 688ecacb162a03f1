"""Masked distillation: the network drives the robots, and learns whole references' latents."""

import copy
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bfm_core.model.features import FEATURES
from bfm_training.algorithms.cvae.config import InpaintingConfig
from bfm_training.algorithms.cvae.export import write_inpainting
from bfm_training.algorithms.cvae.masks import Given
from bfm_training.algorithms.cvae.network import Inpainter
from bfm_training.algorithms.cvae.references import Kind, References
from bfm_training.algorithms.cvae.rollouts import Rollouts
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.dataset.loading import load_motions
from bfm_training.env.robots import Robots
from bfm_training.networks.encoder import LATENT
from bfm_training.runner.algorithm import Algorithm, Metrics
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap
from bfm_training.runner.state import Attributes, Unchanged
from bfm_training.sim.simulator import opener
from bfm_training.sim.tables import Table

_HELPED_SHARE = 0.03  # of the run, over which the answer gives way to the network's own latents
_INPUTS = ("senses", "goal", "text", "last", "before")


def _weights() -> np.ndarray:
    """The pose matters most. The policy makes up for errors in the speeds."""
    weights = np.full(len(LATENT), 0.3)
    for name in ("height", "gravity", "joint_angles", "feet", "torso_height", "torso_gravity"):
        weights[FEATURES[name]] = 1.0
    weights[FEATURES["hands"]] = weights[FEATURES["linear_velocity"]] = 2.0
    return weights / weights.sum()


_WEIGHTS = Table(_weights())


class Inpainting(Algorithm[InpaintingConfig]):
    CONFIG = InpaintingConfig
    HEADLINE = "prior_error"

    def __init__(
        self, config: InpaintingConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        simulator, device = opener(config.sim), dist.device
        self.base = FrozenModel(config.start_from, dist)
        print("Preparing the references...", flush=True)
        clips = load_motions(config.motions) if config.motions else []
        self.references = References(self.base.model, clips, config.reaches, config.seed, device)
        self.network = Inpainter(config.widths, self.base.encoder).to(device)
        self.network.enable_bf16()
        extremes = torch.stack(self.references.z.aminmax(dim=0)).cpu().numpy()
        both_sides = torch.tensor(np.vstack([extremes, LATENT(extremes)]))
        self.network.lowest[:], self.network.highest[:] = both_sides.aminmax(dim=0)
        self.optimiser = Soap(self.network.parameters(), config.learning_rate, 0.01, dist)
        robots = Robots(config.robots, simulator, device, seed=dist.seed(config.seed))
        self.rollouts = Rollouts(self.base, self.references, robots, config.push_speed)
        self._replay: dict[str, Tensor] = {}
        self._stored = 0
        self.saved |= {
            "model": Unchanged("the policy's hash", self.base.model.hash),
            "references": Unchanged("the number of reference frames", len(self.references)),
            "network": self.network,
            "optimiser": self.optimiser,
            "rollouts": self.rollouts,
            "replay": Attributes(self, "_replay", "_stored"),
        }

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config, progress = self.config, steps_done / self.config.steps
        falls = 0.0
        for _ in range(config.rollout_steps):
            step, fell = self.rollouts.step(self.network, max(1 - progress / _HELPED_SHARE, 0.0))
            self._store(step)
            falls += float(fell.float().mean())
        self.optimiser.set_lr(
            config.learning_rate * min(0.1 + 100 * progress, 1, 1.6 * (1 - progress))
        )
        weight = config.divergence_weight * min(0.01 + progress / 0.3, 1.0)
        figures = defaultdict(list)
        for _ in range(config.updates):
            for name, value in self._update(weight).items():
                figures[name].append(value)
        metrics = {name: float(np.mean(values)) for name, values in figures.items()}
        metrics["falls_per_minute"] = 3000 * falls / config.rollout_steps
        return config.rollout_steps * config.robots, metrics

    def export(self, folder: Path) -> None:
        self.base.copy_to(folder)
        write_inpainting(folder, self.base, copy.deepcopy(self.network).cpu(), self.references)

    def close(self) -> None:
        self.rollouts.robots.close()

    def _store(self, step: dict[str, Tensor]) -> None:
        size, device = self.config.replay, self.dist.device
        rows = (self._stored + torch.arange(self.config.robots, device=device)) % size
        for name, values in step.items():
            values = values.half() if values.is_floating_point() else values
            if name not in self._replay:
                self._replay[name] = values.new_zeros(size, *values.shape[1:])
            self._replay[name] = self._replay[name].to(device)  # if it was loaded
            self._replay[name][rows] = values
        self._stored += len(rows)

    def _update(self, divergence_weight: float) -> Metrics:
        network, device = self.network, self.dist.device
        rows = torch.randint(
            min(self._stored, self.config.replay), (self.config.batch,), device=device
        )
        frame, given = self._replay["frame"][rows], self._replay["given"][rows]
        answer = self.references.z[frame]
        prior = network.run_prior(*(self._replay[name][rows].float() for name in _INPUTS))
        shift, log_std = network.infer(prior, answer)
        code = prior.mean + shift + log_std.exp() * torch.randn_like(shift)
        prior_error = _distance(network.decode(prior, prior.mean), answer)
        error = _distance(network.decode(prior, code), answer)
        ratio = log_std - prior.log_std
        divergence = (2 * ratio).exp() + (shift / prior.log_std.exp()) ** 2 - 1 - 2 * ratio
        divergence = divergence.sum(dim=1) / 2
        self.optimiser.step((prior_error + error + divergence_weight * divergence).mean())

        errors, kinds = prior_error.detach(), self.references.kind[frame]
        figures = {"prior_error": errors, "error": error, "divergence": divergence}
        figures |= {f"prior_error/{each.name.lower()}": errors[kinds == each] for each in Kind}
        figures |= {f"prior_error/{each.name.lower()}": errors[given == each] for each in Given}
        return {name: each.detach().mean().item() for name, each in figures.items() if len(each)}


def _distance(z: Tensor, answer: Tensor) -> Tensor:
    """Not squared, so that what cannot be guessed does not drown what must be exact."""
    return ((z - answer).square() @ _WEIGHTS.on(z.device) + 1e-4).sqrt()
