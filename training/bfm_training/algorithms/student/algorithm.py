"""What `distill` and `refine` share: the latent-prompted student, its references and its robots."""

import copy
import inspect
import sys
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core import Model, robot
from bfm_training.algorithms.rollouts import collect
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.algorithms.student.representation import train_encoder
from bfm_training.algorithms.student.teacher import CorrectedTeacher
from bfm_training.env.task import TaskCfg
from bfm_training.export.card import model_card
from bfm_training.export.writer import write_bundle
from bfm_training.motion_lib.library import PromptKind
from bfm_training.motion_lib.prompts import prompt_latents, prompt_library
from bfm_training.networks.actor import ActorNetwork
from bfm_training.networks.encoder import EncoderNetwork
from bfm_training.networks.graphs import check_inputs, load_networks, networks_from
from bfm_training.runner.algorithm import Algorithm, Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.sim.simulator import opener
from bfm_training.sim.tables import Table, as_array

# For a motion, a gait, a pose and a get-up, in action scales: errors below these count little.
_TOLERANCE = Table([0.2, 0.15, 0.04, 0.2])
_TAUGHT = ("advice", "labels")  # groups of observations in which a task is a teacher
_EMA_STEPS = 250_000
_EPISODES = ("reference_frames", "env", "collected", "collected_metrics")
_BUNDLE_NOTICE = "Its labels came from another bundle, whose card and terms apply too."
_WBC_NOTICE = (
    "Its labels came from the wbc tracker (wbc-mjlab/wbc-g1-deploy, Apache-2.0), which was "
    "trained mainly on LAFAN1 (non-commercial) and on some of BONES-SEED."
)
Config = TypeVar("Config", bound=StudentConfig)


class Student(Algorithm[Config]):
    """`collect` and `learn` share nothing, so with two cores or more they run at the same time."""

    NAME: ClassVar[str]
    critic_group: str | None = None  # of the observations
    saved: tuple[str, ...] = ("actor", "encoder", "ema", *_EPISODES)

    def __init__(self, config: Config, dist: DistributedContext, resumed: dict[str, Any]) -> None:
        super().__init__(config, dist, resumed)
        torch.set_num_threads(max(self.threads // 2, 1))
        opener(config.sim)  # refuses one that is not installed, before the slow part
        self.teacher = (
            CorrectedTeacher(Path(config.teacher), dist.device, takes_turns=bool(self.critic_group))
            if config.teacher
            else None
        )
        given = config.motions, config.teacher, config.walker
        self.library = library = prompt_library(config, config.seed, *given, dist.device)
        self.actor, self.encoder = self._networks(resumed)
        self.ema = copy.deepcopy(self.actor.to(dist.device))
        latents = prompt_latents(library, self.encoder.to(dist.device))
        assets = {"library": library, "latents": latents, "encode": self.encoder}
        taken = inspect.signature(config.task.command.func).parameters
        self.env = self.make_env({n: each for n, each in assets.items() if n in taken}, self.task())
        self.env.policy = copy.deepcopy(self.actor)  # as it began, for such teachers
        self.collected: Rollout = {}  # and not yet learned from
        self.collected_metrics: Metrics = {}
        self.reference_frames = len(library)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Episodes point into the library, so with another one they begin anew."""
        if state["reference_frames"] != len(self.library):
            print("The references have changed, so the robots begin new episodes.", flush=True)
            fresh = self.state_dict()
            state = state | {name: fresh[name] for name in _EPISODES}
        super().load_state_dict(state)

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        if not self.collected:
            self.collected, self.collected_metrics = self.collect(self.actor, steps_done)
        rollout = {name: steps.to(self.dist.device) for name, steps in self.collected.items()}
        switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(2e-4)  # both threads need the interpreter often, and briefly
        try:
            with ThreadPoolExecutor(1) as collector:
                pending = collector.submit(self.collect, copy.deepcopy(self.actor), steps_done)
                if self.threads == 1:
                    pending.result()
                metrics = self.collected_metrics | self.learn(rollout, steps_done)
                self.collected, self.collected_metrics = pending.result()
        finally:
            sys.setswitchinterval(switch_interval)
        steps = (self.collected.pop(name) for name in ("frames", "failed", "joint_error"))
        self.env.command.sampler.update(*steps, self.dist.sum)
        taken = rollout["reward"].numel()
        self._update_ema(taken * self.dist.size, steps_done)
        return taken, metrics

    def export(self, folder: Path) -> None:
        config, library, notices = self.config, self.library, []
        if config.teacher:
            notices.append(_BUNDLE_NOTICE if Path(config.teacher).is_dir() else _WBC_NOTICE)
        write_bundle(
            folder,
            copy.deepcopy(self.ema).cpu(),
            copy.deepcopy(self.encoder).cpu(),
            as_array(library.features[(library.kind == PromptKind.POSE) & (library.weight > 0)]),
            card=model_card(self.NAME, config.motions, config.start_from, *notices),
            robots=config.task.robots,
            calibration_runs=config.calibration_runs,
            bank_runs=config.bank_runs,
            seed=config.seed,
            start_from=config.start_from,
            is_unchanged=config.residuals_only,
        )

    @abstractmethod
    def choose_action(self, seen: Rollout, steps_done: int) -> Tensor:
        """The targets to execute, given the policy's `outputs` and any teacher's `label`."""

    @abstractmethod
    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        """Updates the networks from a rollout."""

    def task(self) -> TaskCfg:
        return self.config.task

    def trained_parameters(self) -> list[nn.Parameter]:
        """The residual of an input that the task lacks is left as it is."""
        actor, config = self.actor, self.config
        actor.net.requires_grad_(not config.residuals_only)
        parts = nn.ModuleList([actor.net, *actor.residuals[: len(config.task.further_inputs)]])
        return [parameter for parameter in parts.parameters() if parameter.requires_grad]

    def untaught_labels(self, seen: Rollout) -> Tensor:
        """For robots off level ground, which no teacher knows. Their own answers teach nothing."""
        return seen["outputs"]

    def collect(self, actor: ActorNetwork, steps_done: int) -> tuple[Rollout, Metrics]:
        """Runs a snapshot of the policy."""
        env = self.env

        def act() -> tuple[tuple[Tensor, Tensor], Rollout]:
            seen = {"policy": env.observe("policy"), "latent": env.observe("latent")}
            seen["outputs"], cadence = actor(seen["policy"], seen["latent"])
            seen |= {"kind": env.command.kind, "exploring": ~env.command.resting}
            seen |= {"group": env.command.on_level_ground, "styled": env.command.is_striding}
            seen |= {name: env.observe(name) for name in _TAUGHT if name in env.task.observations}
            if self.teacher:
                seen["label"] = self.teacher.labels(env, self.untaught_labels(seen))
                seen["late"] = env.robots.is_late & seen["group"]
            seen["action"] = self.choose_action(seen, steps_done)
            return (seen["action"], cadence[:, 0]), seen

        rollout = collect(env, self.config.rollout_steps, act, self.critic_group)
        if self.teacher:
            rollout["label"] = _anticipating(rollout, rollout.pop("late"))
        means = zip(env.task.rewards, rollout["terms"].mean(dim=(0, 1)).tolist(), strict=True)
        metrics = {f"reward/{name}": mean for name, mean in means} | _by_kind(rollout)
        for name in ("terms", "errors", "velocity_error"):
            del rollout[name]
        return rollout | {"failed": rollout["terminated"]}, metrics

    def _networks(self, resumed: dict[str, Any]) -> tuple[ActorNetwork, EncoderNetwork]:
        config, further = self.config, self.config.task.further_inputs
        if resumed:
            return networks_from(resumed["actor"], resumed["encoder"], further)
        if config.start_from:
            check_inputs(Model.load(config.start_from), further, f"the task {config.task.name}")
            return load_networks(Path(config.start_from), further)
        print("Training the encoder...", flush=True)
        rng = np.random.default_rng(config.seed)
        encoder = train_encoder(self.library, config.encoder_updates, rng)
        self.dist.broadcast(encoder)
        actor = ActorNetwork(config.widths, further)
        actor.adopt_scales(encoder)
        return actor, encoder

    @torch.no_grad()
    def _update_ema(self, new_steps: int, steps_done: int) -> None:
        """The mean of recent weights is exported: it lacks the noise of the last few updates."""
        share = min(new_steps / min((steps_done + new_steps) / 10, _EMA_STEPS), 1.0)
        torch._foreach_lerp_(list(self.ema.parameters()), list(self.actor.parameters()), share)


def imitation_losses(actor: ActorNetwork, targets: Tensor, labels: Tensor, kind: Tensor) -> Tensor:
    """One loss a sample. Robust, because the teacher's labels are wild during a fall."""
    tolerance = _TOLERANCE.on(kind.device)[kind, None]
    error = (targets - labels) / (actor.action_scale * tolerance)
    return (tolerance * torch.nn.functional.huber_loss(error, 0 * error, "none")).mean(dim=1)


def _anticipating(rollout: Rollout, late: Tensor) -> Tensor:
    """A command that acts over a step `late` is labelled for the state that it will meet."""
    labels, goes_on = rollout["label"], late & ~(rollout["terminated"] | rollout["truncated"])
    return torch.cat([labels[1:], labels[-1:]]).where(goes_on[..., None], labels)


def _by_kind(rollout: Rollout) -> Metrics:
    measures = {name: rollout[name] for name in ("reward", "joint_error", "velocity_error")}
    measures["falls_per_minute"] = rollout["terminated"] * 60 * robot.CONTROL_RATE
    metrics = {"reward": float(rollout["reward"].mean())}
    for kind in PromptKind:
        if (chosen := rollout["kind"] == kind).any():
            means = {"share": chosen.float()} | {k: v[chosen] for k, v in measures.items()}
            metrics |= {f"{kind.name.lower()}/{k}": float(v.mean()) for k, v in means.items()}
    return metrics
