"""The task of `distill` and `refine`, for any trainer that takes an Isaac Lab environment."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from isaaclab.envs import DirectRLEnv
from isaaclab.utils import configclass
from torch import Tensor

from bfm_core import InputError, robot
from bfm_core.model.bundle import shipped_folder
from bfm_core.model.features import FEATURES
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.algorithms.student.sources import build_library
from bfm_training.algorithms.student.task.environment import (
    EPISODE_STEPS,
    PRIVILEGED_EXTRAS,
    Environment,
)
from bfm_training.algorithms.student.task.regimen import Regimen
from bfm_training.env.isaac.motors_env import G1MotorsEnv, G1MotorsEnvCfg
from bfm_training.env.isaac.simulator import IsaacLabSimulator
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.robots import Robots
from bfm_training.export.graphs import load_networks
from bfm_training.networks.actor import OBSERVATION
from bfm_training.networks.encoder import LATENT

_LIBRARY_SIZES = ("gaits", "poses", "variations", "floor_tries")


@configclass
class G1PromptedEnvCfg(G1MotorsEnvCfg):
    episode_length_s = EPISODE_STEPS / robot.CONTROL_RATE
    action_space = robot.NUM_JOINTS
    observation_space = len(OBSERVATION) + len(LATENT)
    state_space = 3 * FEATURES.size + len(PRIVILEGED_EXTRAS)

    motions: str = ""  # a folder of them; without one, the prompts are gaits and poses
    bundle: str = ""  # whose encoder makes the latents; by default the shipped one
    gaits: int = StudentConfig.gaits
    poses: int = StudentConfig.poses
    variations: int = StudentConfig.variations
    floor_tries: int = StudentConfig.floor_tries
    # As dictionaries, which Isaac Lab's command line can change.
    randomisation: dict[str, Any] = asdict(Randomisation())
    regimen: dict[str, Any] = asdict(Regimen())


class G1PromptedEnv(G1MotorsEnv):
    """An action corrects the joint angles that the latent holds, in units of ACTION_SCALE.

    `policy` is the history and then the latent. A fall terminates an episode; its end or a new
    prompt truncates it.
    """

    def __init__(
        self, cfg: G1PromptedEnvCfg, render_mode: str | None = None, **kwargs: Any
    ) -> None:
        if cfg.compute_final_obs:
            raise InputError("this task does not keep final observations: unset compute_final_obs")
        seed = cfg.seed or 0
        randomisation, regimen = Randomisation(**cfg.randomisation), Regimen(**cfg.regimen)
        actor, encoder = load_networks(Path(cfg.bundle) if cfg.bundle else shipped_folder())
        sizes = {name: getattr(cfg, name) for name in _LIBRARY_SIZES}
        library = build_library(StudentConfig(motions=cfg.motions or None, seed=seed, **sizes))

        super().__init__(cfg, render_mode, **kwargs)
        self._commands = actor.to(self.device).commands
        robots = Robots(
            self.num_envs,
            lambda bodies, _: IsaacLabSimulator(self, bodies),
            self.device,
            randomisation,
            seed,
        )
        self.task = Environment(robots, library, library.latents(encoder.encode), regimen)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if seed is not None:
            self.task.robots.random.generator.manual_seed(seed)
        return super().reset(seed, options)

    def _pre_physics_step(self, actions: Tensor) -> None:
        self.actions = actions
        targets, self._cadence = self._commands(self.task.z, actions)
        super()._pre_physics_step(self.task.robots.begin_step(targets))

    def _get_dones(self) -> tuple[Tensor, Tensor]:
        self.task.robots.end_step()
        self._transition = transition = self.task.after_step(self._cadence[:, 0])
        terms = transition.terms.items()
        self.extras["log"] = {f"Reward/{name}": values.mean() for name, values in terms}
        if self.common_step_counter % StudentConfig.rollout_steps == 0:
            self.task.sampler.refresh()
        return transition.fell, transition.cut

    def _get_rewards(self) -> Tensor:
        return self._transition.reward

    def _get_observations(self) -> dict[str, Tensor]:
        policy = torch.cat([self.task.observation, self.task.z], dim=1)
        return {"policy": policy, "critic": self.task.privileged()}

    def _reset_envs_from_buffer(self) -> Tensor:
        """The task has already moved these robots on; Isaac Lab's own records are left to do."""
        ended = self.reset_buf.nonzero()[:, 0].int()
        if len(ended):
            DirectRLEnv._reset_idx(self, ended)
        return ended

    def _reset_idx(self, env_ids: Tensor) -> None:
        """Reached only when all robots are reset, by `reset` or from a viewer."""
        DirectRLEnv._reset_idx(self, env_ids)
        self.task.restart()
