"""The policy's robots, driven by the network that is being trained."""

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.generative.inpainting.contract import walking_share
from bfm_core.model.features import FEATURES
from bfm_core.rollout import FALLEN_HEIGHT
from bfm_training.algorithms.cvae.masks import Given, Masks
from bfm_training.algorithms.cvae.network import Inpainter
from bfm_training.algorithms.cvae.references import Kind, References
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.env.history import History
from bfm_training.env.robots import Robots
from bfm_training.env.saving import Saveable
from bfm_training.env.state import lifted
from bfm_training.networks.actor import HISTORY_FADING, HISTORY_LAGS
from bfm_training.sim import quaternions
from bfm_training.sim.tables import as_tensor

_WALKS, _WALKING_SHARE = 64, 0.3  # velocities to choose from, and of the steered episodes
_GUIDED_SHARE = 0.3  # of the clips whose latents come from the encoder, and not from the prior
_LOST = 0.5  # rad of mean joint error in the latent, which ends an episode
_PUSH_CHANCE = 1 / 300


class Rollouts(Saveable):
    saved = ("robots", "history", "masks", "_last", "_before", "_walk", "_guided")

    def __init__(
        self, base: FrozenModel, references: References, robots: Robots, push: float
    ) -> None:
        self.robots, self._actor, self._references = robots, base.actor, references
        self._push, count, device = push, robots.count, robots.device
        self.history = History(count, HISTORY_LAGS, HISTORY_FADING, device)
        self.masks = Masks(references, count, robots.random)
        velocities = np.random.default_rng(0).uniform(-1, 1, (_WALKS, 3)) * [0.7, 0.3, 1] + [
            0.2,
            0,
            0,
        ]
        velocities[0] = 0
        self._velocities = as_tensor(velocities, device)
        walks = np.array([base.model.velocity(*each) for each in velocities]) - base.model.stand
        self._walks = as_tensor(walks, device)
        self._last, self._before = references.z[:count].new_zeros(2, count, walks.shape[1])
        self._walk = torch.zeros(count, dtype=torch.long, device=device)
        self._guided = torch.zeros(count, dtype=torch.bool, device=device)
        self._begin(robots.all_env_ids)

    @torch.no_grad()
    def step(self, network: Inpainter, helped: float) -> tuple[dict[str, Tensor], Tensor]:
        """What the network saw, and who fell. `helped` is the answer's share of its latents."""
        robots, masks, actor = self.robots, self.masks, self._actor
        sensors = robots.sense()
        gravity = quaternions.gravity(sensors.quat)
        share = walking_share(self._feature(self._last, "height"))
        seen = {
            "senses": torch.cat([sensors.gyro, gravity, sensors.q, sensors.dq[:, robot.LEGS]], 1),
            "goal": masks.goal(share * self._velocities[self._walk]),
            "text": masks.text(),
            "last": self._last.clone(),
            "before": self._before.clone(),
        }
        frame = masks.frame.clone()
        prior, answer = network.run_prior(**seen), self._references.z[frame]
        shift, log_std = network.infer(prior, answer)
        shift += log_std.exp() * robots.random.normal(*shift.shape)
        z = network.decode(prior, prior.mean + shift * self._guided[:, None])
        z = network.bounded(z).lerp(answer, helped)
        labels = {"frame": frame, "given": masks.given.clone()}

        followed = self._last + share * self._walks[self._walk]  # the controller answers first
        targets, cadence = actor(self.history.observe(*sensors), followed)
        robots.step(targets)
        self.history.advance(robots.targets, cadence[:, 0])
        pushed = robots.all_env_ids[robots.random.chance(_PUSH_CHANCE, robots.count)]
        robots.shove(pushed, (0.0, self._push))
        self._before, self._last = self._last, z
        masks.frame += 1

        error = self._feature(z, "joint_angles") - self._feature(answer, "joint_angles")
        fell = (robots.state.qpos[:, 2] < FALLEN_HEIGHT) | (robots.state.gravity[:, 2] > -0.3)
        self._begin(robots.all_env_ids[masks.over | fell | (error.abs().mean(dim=1) > _LOST)])
        return seen | labels, fell

    def _feature(self, z: Tensor, name: str) -> Tensor:
        part = FEATURES[name]
        return z[:, part] * self._actor.feature_scale[part] + self._actor.feature_mean[part]

    def _begin(self, env_ids: Tensor) -> None:
        if not len(env_ids):
            return
        masks, references, random = self.masks, self._references, self.robots.random
        masks.deal(env_ids)
        frame, count = masks.frame[env_ids], len(env_ids)
        self.robots.reset(env_ids, lifted(references.qpos[frame]), references.qvel[frame].float())
        self.history.reset(env_ids)
        self._last[env_ids] = self._before[env_ids] = references.z[frame]
        masks.frame[env_ids] += 1
        walks = masks.steered[env_ids] & random.chance(_WALKING_SHARE, count)
        self._walk[env_ids] = random.integers(1, _WALKS, count) * walks
        captured = (references.kind[frame] == Kind.CLIP) & random.chance(_GUIDED_SHARE, count)
        self._guided[env_ids] = captured | (masks.given[env_ids] == Given.TEXT)
