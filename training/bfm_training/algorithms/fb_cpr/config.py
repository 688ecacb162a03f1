"""The settings of an `fb-cpr` run. The defaults suit a laptop; each section's are the paper's."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from bfm_training.algorithms import model_gradients
from bfm_training.algorithms.fb_cpr.replay import LEAST_STEPS
from bfm_training.algorithms.fb_cpr.settings import FbSizes, Learning
from bfm_training.algorithms.model_gradients import ModelConfig
from bfm_training.bounds import Amount, Count, Share, Whole
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.task import TaskCfg
from bfm_training.mdp.terminations import NEVER_TOPPLED
from bfm_training.runner.config import PhysicsSteps, RunConfig, require
from bfm_training.sections import as_dict
from bfm_training.tasks.unsupervised import PIECE_FRAMES, UNSUPERVISED, LatentCommand


@dataclass(frozen=True)
class FbSchedule:
    """Steps are control steps over all robots, and sizes are those of one process."""

    random_steps: Count = 10_240  # before the actor drives and anything is learned
    updates: Count = 16  # after each step of all the robots
    actor_interval: Count = 1  # the actor takes part in one of this many updates
    annealed_share: Share = 0.0  # of the run, at its end, over which the rates fall to 0
    rollout_steps: Count = 8  # of each robot, between lines of the log
    replay: Count = 5_120_000
    measure_steps: Count = 9_600_000  # between points of the learning curve
    measured_pieces: Count = 256  # at most
    reweight_steps: Count = 9_600_000
    reweighted_pieces: Count = 10_000  # at most, each time; they take turns
    judged_frames: Count = PIECE_FRAMES  # of each piece, to re-weight it


@dataclass(frozen=True)
class FineTuning:
    """What a run that starts from a bundle does otherwise."""

    warm_up_updates: Count = 3000  # before the actor changes, since F and the critics start anew
    actor_lr: Amount = 1e-5
    action_noise: Amount = 0.03
    anchor: Amount = 30.0


_LAPTOP_SIZES = FbSizes(
    latent=24,
    trunk="plain",
    width=256,
    critic_width=128,
    layers=2,
    backward_width=128,
    discriminator_width=192,
    discriminator_layers=2,
    velocity_gain=4.0,
)
_LAPTOP_LEARNING = Learning(
    batch=512,
    sparse_share=0.5,
    discount=0.96,
    precision="bfloat16",
    optimiser="soap",
    forward_lr=1e-3,
    backward_lr=1e-4,
    actor_lr=1e-4,
    critic_lr=1e-3,
    discriminator_lr=1e-3,
    fb_polyak=0.05,
    critic_polyak=0.05,
    action_noise=0.08,
    action_gain=5.0,
    goal_share=0.1,
    motion_share=0.8,
    mismatched_share=0.5,
    fall=3.0,
    smoothness=0.1,
    anchor=0.02,
)
_LAPTOP_SCHEDULE = FbSchedule(
    updates=1,
    actor_interval=2,
    annealed_share=0.5,
    rollout_steps=32,
    replay=256_000,
    measure_steps=500_000,
    reweight_steps=10**9,  # never: with so few steps, the hardest pieces would teach least
    reweighted_pieces=192,
    judged_frames=100,
)
_LAPTOP_MODEL = ModelConfig(warm_up_steps=120_000)

_PAPER: dict[str, Any] = {
    "inputs": "bfm-zero",
    "steps": 192_000_000,
    "robots": 1024,
    "checkpoint_seconds": 3600,
    "physics_steps": 4,
    "walk_share": 0.0,
    "generated_walks": 0,
    "look_ahead": False,
    "sizes": as_dict(FbSizes()),
    "learning": as_dict(Learning()),
    "schedule": as_dict(FbSchedule()),
    "task.command": {"episode_steps": (500, 500), "in_step_share": 0.0, "latent_steps": 100},
    "task.terminations.fall": NEVER_TOPPLED,
    "task.resets.drop.share": 0.3,
    "task.randomisation": {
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
    "task.randomisation": as_dict(Randomisation()),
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
    "threads": 1,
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
    "task.command.episode_steps": (10, 30),
    "task.randomisation.bodies": 2,
    "model": {"widths": (32,), "warm_up_steps": 64},
    "fine_tuning.warm_up_updates": 16,
}


@dataclass(frozen=True, kw_only=True)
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
        *("look_ahead", "learning.optimiser"),
    )
    COMMAND = LatentCommand

    physics_steps: PhysicsSteps = 2
    steps: Count = 7_000_000
    robots: Count = 256
    checkpoint_seconds: Amount = 300.0

    inputs: Literal["compact", "bfm-zero"] = "compact"
    walk_share: Share = 0.95  # of the motions' weight, which is moved to their category `walk`
    generated_walks: Whole = 400  # added to the motions
    bank_runs: Count = 1400  # stretches of states in the bundle, for reward prompts
    sizes: FbSizes = _LAPTOP_SIZES
    learning: Learning = _LAPTOP_LEARNING
    schedule: FbSchedule = _LAPTOP_SCHEDULE
    look_ahead: bool = True  # the actor also learns through a `model`, unless it starts trained
    model: ModelConfig = _LAPTOP_MODEL
    task: TaskCfg = field(default_factory=lambda: UNSUPERVISED)
    fine_tuning: FineTuning = FineTuning()

    def check(self) -> None:
        super().check()
        learning, least = self.learning, model_gradients.LEAST_STEPS
        require(
            {
                "fb-cpr learns from motions: pass --motions FOLDER": bool(
                    self.motions or self.generated_walks
                ),
                "learning.batch must be at least 2, and a multiple of learning.window": (
                    learning.batch >= 2 and learning.batch % learning.window == 0
                ),
                "learning.goal_share and motion_share must add up to at most 1": (
                    learning.goal_share + learning.motion_share <= 1
                ),
                f"look_ahead needs compact inputs, and rollouts of {least} steps or more": (
                    not self.look_ahead
                    or (self.inputs == "compact" and self.schedule.rollout_steps >= least)
                ),
                f"schedule.replay must hold at least {LEAST_STEPS} steps of every robot": (
                    self.schedule.replay >= LEAST_STEPS * self.robots
                ),
            }
        )

    def effective_learning(self) -> Learning:
        if not self.start_from:
            return self.learning
        tuning = self.fine_tuning
        return replace(
            self.learning,
            actor_lr=tuning.actor_lr,
            action_noise=tuning.action_noise,
            anchor=tuning.anchor,
        )
