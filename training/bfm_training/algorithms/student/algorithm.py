"""What `distill` and `refine` share: the latent-prompted student, its references and its robots."""

import copy
import sys
from abc import abstractmethod
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.algorithms.student.representation import train_encoder
from bfm_training.algorithms.student.sources import build_library
from bfm_training.algorithms.student.task.environment import Environment
from bfm_training.algorithms.student.task.regimen import Regimen
from bfm_training.algorithms.student.teacher import CorrectedTeacher
from bfm_training.env.robots import Robots
from bfm_training.export.card import model_card
from bfm_training.export.graphs import load_networks, networks_from
from bfm_training.export.writer import write_bundle
from bfm_training.motion_lib.library import Kind
from bfm_training.networks.actor import Actor
from bfm_training.networks.encoder import Encoder
from bfm_training.runner.algorithm import Algorithm, Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.state import Attributes, Unchanged
from bfm_training.sim.simulator import opener
from bfm_training.sim.tables import Table

# For a motion, a gait, a pose and a get-up, in action scales: errors below these count little.
_TOLERANCE = Table([0.2, 0.15, 0.04, 0.2])
_AVERAGED_STEPS = 250_000
_BUNDLE_NOTICE = "Its labels came from another bundle, whose card and terms apply too."
_WBC_NOTICE = (
    "Its labels came from the wbc tracker (wbc-mjlab/wbc-g1-deploy, Apache-2.0), which was "
    "trained mainly on LAFAN1 (non-commercial) and on some of BONES-SEED."
)


class Student(Algorithm[StudentConfig]):
    """`collect` and `learn` run at the same time, on two threads, and share nothing."""

    NAME: ClassVar[str]
    REGIMEN = Regimen()

    def __init__(
        self, config: StudentConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        simulator = opener(config.sim)
        self.teacher = CorrectedTeacher(Path(config.teacher)) if config.teacher else None
        print("Preparing the references...", flush=True)
        self.library = build_library(config)
        self.actor, self.encoder = self._networks(resumed)
        self.average = copy.deepcopy(self.actor.to(dist.device))
        latents, seed = self.library.latents(self.encoder.encode), dist.seed(config.seed)
        robots = Robots(config.robots, simulator, dist.device, seed=seed)
        self.env = Environment(robots, self.library, latents, self.REGIMEN)
        self._collected: tuple[Rollout, Metrics] | None = None  # and not yet learned from
        self.saved |= {
            "references": Unchanged("the number of reference frames", len(self.library)),
            "actor": self.actor,
            "encoder": self.encoder,
            "average": self.average,
            "environment": self.env,
            "collector": Attributes(self, "_collected"),
        }

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        rollout, metrics = self._collected or self.collect(self.actor, steps_done)
        rollout = {name: steps.to(self.dist.device) for name, steps in rollout.items()}  # if loaded
        switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(2e-4)  # both threads need the interpreter often, and briefly
        try:
            with ThreadPoolExecutor(1) as collector:
                pending = collector.submit(self.collect, copy.deepcopy(self.actor), steps_done)
                metrics = metrics | self.learn(rollout, steps_done)
                self._collected = pending.result()
        finally:
            sys.setswitchinterval(switch_interval)
        self.env.sampler.difficulty = self.dist.mean(self.env.sampler.difficulty)
        taken = rollout["reward"].numel()
        self._update_average(taken * self.dist.size, steps_done)
        return taken, metrics

    def export(self, folder: Path) -> None:
        config, notices = self.config, []
        if config.teacher:
            notices.append(_BUNDLE_NOTICE if Path(config.teacher).is_dir() else _WBC_NOTICE)
        write_bundle(
            folder,
            copy.deepcopy(self.average).cpu(),
            self.encoder,
            self.library,
            card=model_card(self.NAME, config, *notices),
            calibration_runs=config.calibration_runs,
            bank_runs=config.bank_runs,
            seed=config.seed,
        )

    def close(self) -> None:
        self.env.robots.close()

    @abstractmethod
    def choose_action(self, means: Tensor, labels: Tensor | None, steps_done: int) -> Tensor:
        """The targets to execute, given the policy's and the teacher's."""

    @abstractmethod
    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        """Updates the networks from a rollout."""

    @torch.no_grad()
    def collect(self, actor: Actor, steps_done: int) -> tuple[Rollout, Metrics]:
        """Runs a snapshot of the policy. `privileged` has one more step, for bootstrapping."""
        env = self.env
        record, terms = defaultdict(list), defaultdict(list)
        env.sampler.refresh()
        for _ in range(self.config.rollout_steps):
            means, cadence = actor(env.observation, env.z)
            labels = self.teacher.labels(env) if self.teacher else None
            action = self.choose_action(means, labels, steps_done)
            step = {"observation": env.observation, "z": env.z, "mean": means, "action": action}
            step |= {"privileged": env.privileged(), "kind": env.playheads.kind}
            step |= {"resting": env.resting}
            transition = env.step(action, cadence[:, 0])
            step |= {"reward": transition.reward, "fell": transition.fell, "cut": transition.cut}
            step |= {"drift": env.drift.clone(), **({} if labels is None else {"label": labels})}
            for name, value in step.items():
                record[name].append(value)
            for name, value in transition.terms.items():
                terms[f"reward/{name}"].append(value.mean())
        record["privileged"].append(env.privileged())
        rollout = {name: torch.stack(values) for name, values in record.items()}
        metrics = {name: torch.stack(values).mean().item() for name, values in terms.items()}
        return rollout, metrics | _behaviour(rollout)

    def _networks(self, resumed: dict[str, Any]) -> tuple[Actor, Encoder]:
        config = self.config
        if resumed:
            return networks_from(resumed["actor"], resumed["encoder"])
        if config.start_from:
            return load_networks(Path(config.start_from))
        print("Training the encoder...", flush=True)
        rng = np.random.default_rng(config.seed)
        encoder = train_encoder(self.library, config.encoder_updates, rng)
        self.dist.broadcast(encoder)
        actor = Actor(config.widths)
        actor.adopt_scales(encoder)
        return actor, encoder

    @torch.no_grad()
    def _update_average(self, new_steps: int, steps_done: int) -> None:
        """The mean of recent weights is exported: it lacks the noise of the last few updates."""
        share = min(new_steps / min((steps_done + new_steps) / 10, _AVERAGED_STEPS), 1.0)
        for mean, newest in zip(self.average.parameters(), self.actor.parameters(), strict=True):
            mean.lerp_(newest, share)


def imitation_losses(actor: Actor, targets: Tensor, labels: Tensor, kind: Tensor) -> Tensor:
    """One loss a sample. Robust, because the teacher's labels are wild during a fall."""
    tolerance = _TOLERANCE.on(kind.device)[kind, None]
    error = (targets - labels) / (actor.action_scale * tolerance)
    return (tolerance * torch.nn.functional.huber_loss(error, 0 * error, "none")).mean(dim=1)


def _behaviour(rollout: Rollout) -> Metrics:
    state, reference = rollout["privileged"][:-1, :, : 2 * FEATURES.size].chunk(2, dim=-1)
    joint_error = (state - reference).abs()[..., FEATURES["joint_angles"]].mean(dim=-1)
    metrics = {"reward": float(rollout["reward"].mean())}
    for kind in Kind:
        chosen = rollout["kind"] == kind
        if chosen.any():
            falls = rollout["fell"][chosen].float().mean()
            measures = {
                "share": chosen.float().mean(),
                "reward": rollout["reward"][chosen].mean(),
                "falls_per_minute": falls * 60 * robot.CONTROL_RATE,
                "joint_error": joint_error[chosen].mean(),
                "velocity_error": rollout["drift"][chosen][:, :2].norm(dim=1).mean(),
            }
            metrics |= {f"{kind.name.lower()}/{k}": float(v) for k, v in measures.items()}
    return metrics
