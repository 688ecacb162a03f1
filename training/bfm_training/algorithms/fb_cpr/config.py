"""The settings of an `fb-cpr` run. The defaults suit a laptop; each section's are the paper's."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal

from bfm_core import InputError
from bfm_core.simulation import SUBSTEPS
from bfm_training.algorithms.fb_cpr.collector import Episodes
from bfm_training.algorithms.fb_cpr.motions import PIECE_FRAMES
from bfm_training.algorithms.fb_cpr.replay import LEAST_STEPS
from bfm_training.algorithms.fb_cpr.settings import Learning, Sizes
from bfm_training.env.randomisation import Randomisation
from bfm_training.runner.config import RunConfig
from bfm_training.runner.settings import flatten

_LONGEST_WINDOW = 100  # frames that a bundle may look ahead


@dataclass(frozen=True)
class Schedule:
    """Steps are control steps over all robots, and sizes are those of one process."""

    random_steps: int = 10_240  # before the actor drives and anything is learned
    updates: int = 16  # after each step of all the robots
    actor_interval: int = 1  # the actor takes part in one of this many updates
    annealed_share: float = 0.0  # of the run, at its end, over which the rates fall to 0
    rollout_steps: int = 8  # of each robot, between lines of the log
    replay: int = 5_120_000
    measure_steps: int = 9_600_000  # between points of the learning curve
    measured_pieces: int = 256  # at most
    reweight_steps: int = 9_600_000
    reweighted_pieces: int = 10_000  # at most, each time; they take turns
    judged_frames: int = PIECE_FRAMES  # of each piece, to re-weight it


@dataclass(frozen=True)
class FineTuning:
    """What a run that starts from a bundle does otherwise."""

    warm_up_updates: int = 3000  # before the actor changes, since F and the critics start anew
    actor_rate: float = 1e-5
    action_noise: float = 0.03
    anchor: float = 30.0


_LAPTOP_SIZES = Sizes(
    latent=40,
    trunk="plain",
    width=256,
    critic_width=128,
    layers=2,
    backward_width=128,
    discriminator_width=128,
    discriminator_layers=2,
)
_LAPTOP_LEARNING = Learning(
    batch=256,
    discount=0.92,
    precision="bfloat16",
    forward_rate=5e-4,
    backward_rate=1e-4,
    actor_rate=3e-4,
    critic_rate=5e-4,
    discriminator_rate=1e-4,
    fb_polyak=0.03,
    critic_polyak=0.03,
    action_noise=0.15,
    action_gain=4.0,
    goal_share=0.1,
    motion_share=0.8,
    style=0.035,
    auxiliary=0.01,
    anchor=0.02,
)
_LAPTOP_SCHEDULE = Schedule(
    updates=4,
    actor_interval=2,
    annealed_share=0.6,
    rollout_steps=32,
    replay=512_000,
    measure_steps=100_000,
    reweight_steps=200_000,
    reweighted_pieces=192,
    judged_frames=100,
)
_LAPTOP_EPISODES = Episodes(steps=(25, 150), fallen_share=0.05, in_step_share=0.7)

_PAPER: dict[str, Any] = {
    "inputs": "bfm-zero",
    "steps": 192_000_000,
    "robots": 1024,
    "checkpoint_seconds": 3600,
    "sizes": asdict(Sizes()),
    "learning": asdict(Learning()),
    "schedule": asdict(Schedule()),
    "episodes": asdict(Episodes()),
    "randomisation": {
        "friction": (0.5, 1.25),
        "link_mass": (0.95, 1.05),
        "payload": (0.0, 0.0),
        "gains": (1.0, 1.0),
        "joint_friction_share": 0.0,
        "joint_offset": 0.02,
        "delay_steps": (0, 0),
        "noise": (1.0, 1.0),
        "girth": (1.0, 1.0),
        "sole_width": (1.0, 1.0),
        "flat_torso_share": 0.0,
    },
}
_WORKSTATION = _PAPER | {
    "steps": 50_000_000,
    "checkpoint_seconds": 900,
    "randomisation": asdict(Randomisation()),
    "sizes.width": 1024,
    "sizes.critic_width": 1024,
    "sizes.layers": 3,
    "learning.precision": "bfloat16",
    "schedule.replay": 2_048_000,
    "schedule.measure_steps": 2_400_000,
    "schedule.reweight_steps": 4_800_000,
}
_SMOKE = {
    "steps": 512,
    "robots": 8,
    "generated_walks": 4,
    "bank_runs": 32,
    "sizes": {"latent": 16, "width": 32, "critic_width": 32, "layers": 2, "backward_width": 32},
    "sizes.discriminator_width": 32,
    "learning": {"batch": 32, "recent_latents": 64},
    "schedule": {"random_steps": 64, "updates": 1, "rollout_steps": 8, "replay": 256},
    "schedule.measure_steps": 512,
    "schedule.measured_pieces": 2,
    "schedule.reweight_steps": 256,
    "schedule.reweighted_pieces": 2,
    "schedule.judged_frames": 10,
    "episodes.steps": (10, 30),
    "randomisation.bodies": 2,
    "fine_tuning.warm_up_updates": 16,
}


@dataclass(frozen=True)
class FbConfig(RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": _SMOKE,
        "laptop": {},
        "workstation": _WORKSTATION,
        "paper": _PAPER,
    }
    FIXED = (
        *RunConfig.FIXED,
        *("inputs", "sizes", "generated_walks", "learning.recent_latents", "schedule.replay"),
    )

    steps: int = 2_000_000
    robots: int = 128
    checkpoint_seconds: float = 300.0

    inputs: Literal["compact", "bfm-zero"] = "compact"
    generated_walks: int = 0  # added to the motions
    bank_runs: int = 1024  # stretches of states in the bundle, for reward prompts
    sizes: Sizes = _LAPTOP_SIZES
    learning: Learning = _LAPTOP_LEARNING
    schedule: Schedule = _LAPTOP_SCHEDULE
    episodes: Episodes = _LAPTOP_EPISODES
    randomisation: Randomisation = field(default_factory=Randomisation)
    fine_tuning: FineTuning = FineTuning()

    def check(self) -> None:
        super().check()
        if not self.motions and not self.generated_walks:
            raise InputError("fb-cpr learns from motions: pass --motions FOLDER")
        learning, ranges = self.learning, self.randomisation
        rules = {
            "learning.batch must be at least 2, and a multiple of learning.window": (
                learning.batch >= 2 and learning.batch % learning.window == 0
            ),
            f"learning.window must be at most {_LONGEST_WINDOW}": (
                learning.window <= _LONGEST_WINDOW
            ),
            "learning.discount must be below 1": learning.discount < 1,
            "learning.goal_share and motion_share must add up to at most 1": (
                learning.goal_share + learning.motion_share <= 1
            ),
            "episodes.steps must be at least 2": min(self.episodes.steps) >= 2,
            f"randomisation.delay_steps must be at most {SUBSTEPS}": (
                max(ranges.delay_steps) <= SUBSTEPS
            ),
            "randomisation.link_mass, girth and sole_width must be above 0": (
                min(*ranges.link_mass, *ranges.girth, *ranges.sole_width) > 0
            ),
            "sizes.width and critic_width must be even": (
                self.sizes.width % 2 == self.sizes.critic_width % 2 == 0
            ),
            f"schedule.replay must hold at least {LEAST_STEPS} steps of every robot": (
                self.schedule.replay >= LEAST_STEPS * self.robots
            ),
        }
        for name, value in flatten(self).items():
            if isinstance(value, tuple):
                rules[f"{name} must be a rising pair"] = value[0] <= value[1]
            elif name.endswith(("_share", "_polyak")):
                rules[f"{name} must be at most 1"] = value <= 1
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)

    def effective_learning(self) -> Learning:
        if not self.start_from:
            return self.learning
        tuning = self.fine_tuning
        return replace(
            self.learning,
            actor_rate=tuning.actor_rate,
            action_noise=tuning.action_noise,
            anchor=tuning.anchor,
        )
