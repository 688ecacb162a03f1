"""The `fine-tune` algorithm: `track`'s PPO, on a residual of a frozen latent-prompted policy."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

from bfm_core import Model
from bfm_training.algorithms.fine_tune.coverage import covering
from bfm_training.algorithms.fine_tune.report import carry_over
from bfm_training.algorithms.track.config import ClipConfig, TrackConfig, TrackPpoConfig
from bfm_training.algorithms.track.training import ClipTraining
from bfm_training.bounds import Count, Widths
from bfm_training.env.task import TaskCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.export.card import model_card
from bfm_training.export.writer import keep_parts, prompts_and_bank, seal
from bfm_training.motion_lib.library import in_chunks
from bfm_training.motion_lib.prompts import tracking_latents
from bfm_training.networks.actor import ActorNetwork
from bfm_training.networks.graphs import check_inputs, load_networks
from bfm_training.runner.algorithm import Rollout
from bfm_training.runner.config import PhysicsSteps, require
from bfm_training.sim.tables import as_array, as_tensor
from bfm_training.tasks.clips import CLIPS, ClipLatents

_PPO = TrackPpoConfig(epochs=2, discount=0.98, exploration=(0.35, 0.12))


@dataclass(frozen=True, kw_only=True)
class FineTuneConfig(ClipConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": TrackConfig.PRESETS["smoke"] | {"trials": 1, "checks_parts": False}
    }
    FIXED = (*ClipConfig.FIXED, "widths", "critic_widths")
    COMMAND = ClipLatents

    steps: Count = 6_000_000
    robots: Count = 512
    physics_steps: PhysicsSteps = 2
    widths: Widths = (384, 256)
    critic_widths: Widths = (256, 256)
    ppo: TrackPpoConfig = _PPO
    task: TaskCfg = field(default_factory=lambda: CLIPS)
    evaluation_steps: Count = 1_000_000
    evaluation_robots: Count = 24
    trials: Count = 10  # of each clip, before and after, in the closing table
    checks_parts: bool = True  # in simulation, and the skills too

    def check(self) -> None:
        require(
            {"fine-tuning starts from a trained model: pass --from BUNDLE": bool(self.start_from)}
        )
        require({"fine-tuning learns by PPO alone: leave out `learner`": self.learner == "ppo"})
        super().check()


class FineTune(ClipTraining[FineTuneConfig, ActorNetwork]):
    CONFIG = FineTuneConfig

    def prepare(self) -> tuple[ActorNetwork, Widths, dict[str, Any]]:
        config, device = self.config, self.dist.device
        self._start = start = Model.load(config.start_from)
        check_inputs(start, None, "fine-tuning")
        actor, self._encoder = load_networks(start.folder)
        encoded = in_chunks(self._encoder.to(device), self.library.features)
        self._latents = latents = tracking_latents(self.library, encoded, self.library.frames)
        centres, radii = covering(as_array(latents), start)
        residual = actor.requires_grad_(False).add_clip_residual(config.widths, len(radii))
        residual.centres[:], residual.radii[:] = as_tensor(centres, "cpu"), as_tensor(radii, "cpu")
        residual.net.enable_bf16()
        self.inputs["the model that it starts from"] = start.hash
        return actor, config.critic_widths, {"latents": latents, "encode": self._encoder}

    def observe(self, env: VecEnv) -> Rollout:
        seen = {"policy": env.observe("policy"), "latent": env.observe("latent")}
        return seen | {"trunk": self.actor.trunk(*seen.values())}

    def means(self, batch: Rollout) -> Tensor:
        return self.actor.targets_from(batch["trunk"], batch["policy"], batch["latent"])

    def action(self, seen: Rollout) -> tuple[Tensor, ...]:
        return seen["action"], self.actor.commands(seen["latent"], seen["action"])[1][:, 0]

    def best_action(self, env: VecEnv, frames: Tensor) -> tuple[Tensor, ...]:
        targets, cadence = self.ema(env.observe("policy"), self._latents[frames])
        return targets, cadence[:, 0]

    def export(self, folder: Path) -> None:
        config, start, actor = self.config, self._start, copy.deepcopy(self.ema).cpu()
        actor.smooths, encoder = True, copy.deepcopy(self._encoder).cpu()
        card = model_card("refine", config.motions, config.start_from)
        robots = start.manifest.robots or [start.robot_spec]
        seal(
            folder,
            prompts_and_bank(start),
            actor,
            encoder,
            card,
            robots,
            ancestor=start.latent_space,
        )
        keep_parts(start, folder)
        table = carry_over(
            start, Model.load(folder), self.clips, config.trials, config.checks_parts
        )
        print(table, flush=True)
