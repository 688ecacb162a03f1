"""The settings of `track`. The defaults suit one short clip on a laptop."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from bfm_core.model.contract.terms import MAX_STEPS
from bfm_training.algorithms.model_gradients import Learner, ModelConfig
from bfm_training.algorithms.ppo import PpoConfig
from bfm_training.algorithms.tracking_gradients import rules
from bfm_training.bounds import Amount, Count, Positive, Share, Text, Widths
from bfm_training.env.task import TaskCfg
from bfm_training.runner.config import RunConfig, require
from bfm_training.tasks.tracking import TRACKING, ClipCommand


@dataclass(frozen=True)
class NetworkConfig:
    widths: Widths = (256, 128)
    critic_widths: Widths = (256, 128)
    experts: Count = 1  # more make a mixture, as in GMT
    ahead: tuple[Count, ...] = (1, 4)  # the frames of the reference that the actor sees
    leg_odometry: bool = False  # it also sees the feet's places and the velocity that they imply


@dataclass(frozen=True)
class TrackPpoConfig(PpoConfig):
    rollout_steps: Count = 16  # of each robot between updates
    minibatches: Count = 4
    exploration: tuple[Positive, Positive] = (0.55, 0.3)  # in action scales, at the start and end


@dataclass(frozen=True, kw_only=True)
class ClipConfig(RunConfig):
    FIXED = (*RunConfig.FIXED, "learner")

    categories: tuple[Text, ...] = ()  # of the motions, to learn those alone
    learner: Learner = "ppo"
    ppo: TrackPpoConfig = TrackPpoConfig()  # its rollouts and exploration hold for either learner
    model: ModelConfig = field(default_factory=ModelConfig)
    adaptive_sampling: bool = True  # as in GMT
    adaptive_tolerance: bool = False  # as in KungfuBot
    style_weight: Share = 0.0  # the share of the reward that AMP's discriminator gives
    evaluation_steps: Count = 200_000  # between evaluations
    evaluation_robots: Count = 50
    evaluation_seconds: Amount = 10.0  # of each clip, at most

    def check(self) -> None:
        require({"it needs motions to learn: pass --motions FOLDER": bool(self.motions)})
        super().check()
        enough = 2 * self.ppo.minibatches <= self.robots * self.ppo.rollout_steps
        require(
            {
                "ppo.minibatches must each get two steps or more": enough,
                "its policy learns no further inputs": not self.task.further_inputs,
            }
            | rules(self.learner, self.ppo.rollout_steps, self.style_weight)
        )


@dataclass(frozen=True, kw_only=True)
class TrackConfig(ClipConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "steps": 512,
            "robots": 16,
            "threads": 1,
            "ppo.rollout_steps": 8,
            "ppo.minibatches": 2,
            "evaluation_robots": 4,
            "evaluation_seconds": 0.5,
        },
        "library": {
            "steps": 7_000_000,
            "robots": 384,
            "learner": "model",
            "physics_steps": 2,
            "network.widths": (512, 384, 256),
            "network.ahead": (1, 4, 12),
            "network.leg_odometry": True,
            "ppo.rollout_steps": 32,
            "ppo.exploration": (0.3, 0.15),
            "adaptive_sampling": False,
            "evaluation_steps": 2_000_000,
            "evaluation_robots": 128,
        },
        "workstation": {
            "steps": 2_000_000_000,
            "robots": 4096,
            "network.widths": (1024, 512, 256),
            "network.critic_widths": (1024, 1024, 512),
            "network.experts": 6,
            "network.ahead": (1, 4, 12, 25),
            "ppo.rollout_steps": 24,
            "ppo.discount": 0.985,
            "ppo.target_kl": 0.02,
            "ppo.critic_lr": 5e-4,
            "task.events.push.speed": (0.0, 1.0),
            "evaluation_steps": 50_000_000,
            "evaluation_robots": 256,
        },
    }
    FIXED = (*ClipConfig.FIXED, "network")
    COMMAND = ClipCommand

    steps: Count = 2_000_000
    network: NetworkConfig = NetworkConfig()
    task: TaskCfg = field(default_factory=lambda: TRACKING)

    def check(self) -> None:
        super().check()
        ahead = self.network.ahead
        rising = list(ahead) == sorted(set(ahead)) and 0 < max(ahead, default=0) <= MAX_STEPS
        require({f"network.ahead must rise, to at most {MAX_STEPS}": rising})
