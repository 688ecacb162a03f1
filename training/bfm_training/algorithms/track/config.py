"""The settings of `track`. The defaults suit one short clip on a laptop."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from bfm_core import InputError
from bfm_core.model.contract.terms import MAX_STEPS
from bfm_training.runner.config import RunConfig


@dataclass(frozen=True)
class NetworkConfig:
    widths: tuple[int, ...] = (256, 128)
    critic_widths: tuple[int, ...] = (256, 128)
    experts: int = 1  # more make a mixture, as in GMT
    ahead: tuple[int, ...] = (1, 4)  # the frames of the reference that the actor sees


@dataclass(frozen=True)
class PpoConfig:
    rollout_steps: int = 16  # of each robot between updates
    epochs: int = 4
    minibatches: int = 4
    discount: float = 0.97
    trace: float = 0.9
    clip: float = 0.3
    target_kl: float = 0.09  # of an update; the learning rate follows it
    critic_rate: float = 1.5e-3
    exploration: tuple[float, float] = (0.55, 0.3)  # in action scales, at the start and the end


@dataclass(frozen=True)
class TaskConfig:
    randomisation: Literal["full", "nominal", "none"] = "full"
    push_speed: float = 0.5  # m/s at most
    push_steps: int = 200  # between pushes, on average
    episode_steps: int = 500
    stand_share: float = 0.2  # of episodes that begin from the stand, and of those that end in it


@dataclass(frozen=True)
class TrackConfig(RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "steps": 512,
            "robots": 16,
            "ppo.rollout_steps": 8,
            "ppo.minibatches": 2,
            "evaluation_robots": 4,
            "evaluation_seconds": 0.5,
        },
        "library": {
            "steps": 100_000_000,
            "robots": 1024,
            "network.widths": (512, 256),
            "network.critic_widths": (768, 384),
            "network.experts": 4,
            "network.ahead": (1, 4, 12),
            "evaluation_steps": 2_000_000,
            "evaluation_robots": 256,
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
            "ppo.critic_rate": 5e-4,
            "task.push_speed": 1.0,
            "evaluation_steps": 50_000_000,
            "evaluation_robots": 256,
        },
    }
    FIXED = (*RunConfig.FIXED, "network", "task.randomisation")

    steps: int = 2_000_000
    network: NetworkConfig = NetworkConfig()
    ppo: PpoConfig = PpoConfig()
    task: TaskConfig = TaskConfig()
    adaptive_sampling: bool = True  # as in GMT
    adaptive_tolerance: bool = False  # as in KungfuBot
    style_weight: float = 0.0  # the share of the reward that AMP's discriminator gives
    evaluation_steps: int = 200_000  # between evaluations
    evaluation_robots: int = 50
    evaluation_seconds: float = 10.0  # of each clip, at most

    def check(self) -> None:
        if not self.motions:
            raise InputError("track needs motions to learn: pass --motions FOLDER")
        super().check()
        ppo, network = self.ppo, self.network
        shares = {"style_weight": self.style_weight, "task.stand_share": self.task.stand_share}
        rules = {f"{name} must be at most 1": share <= 1 for name, share in shares.items()} | {
            "ppo.discount must be below 1": ppo.discount < 1,
            "ppo.trace must be at most 1": ppo.trace <= 1,
            "ppo.exploration must be above 0": min(ppo.exploration) > 0,
            "ppo.target_kl must be above 0": ppo.target_kl > 0,
            "ppo.minibatches must each get two steps or more": (
                2 * ppo.minibatches <= self.robots * ppo.rollout_steps
            ),
            "every width must be even, half for each side of the body": not any(
                width % 2 for width in (*network.widths, *network.critic_widths)
            ),
            f"network.ahead must rise, to at most {MAX_STEPS}": (
                list(network.ahead) == sorted(set(network.ahead)) and network.ahead[-1] <= MAX_STEPS
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)
