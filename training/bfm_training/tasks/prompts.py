"""The tasks of `distill` and `refine`: follow random prompts, through switches, pushes and falls.

The terms of the `policy` group after `proprio` become further inputs of the bundle.
"""

from dataclasses import replace

from bfm_training import mirror
from bfm_training.env.task import ObservationTerm as Obs
from bfm_training.env.task import RewardTerm as Reward
from bfm_training.env.task import TaskCfg, TermCfg
from bfm_training.mdp import actions, commands, events, observations, rewards, terminations
from bfm_training.mdp.prompts import PromptCommand
from bfm_training.mirror import Mirror

# A critic begins with these, and scales them itself. It needs the mirrors of those that follow.
TRACKING_CRITIC = {
    "features": Obs(observations.features),
    "reference": Obs(observations.reference),
    "upcoming": Obs(observations.reference, ahead=12),
    "target_offsets": Obs(observations.target_offsets, mirror.JOINTS),
    "drift": Obs(observations.drift, mirror.VELOCITY),
}
FOR_THE_SAMPLER = {"frames": TermCfg(commands.frames), "joint_error": TermCfg(rewards.joint_error)}

PROMPTS = TaskCfg(
    name="prompts",
    command=TermCfg(PromptCommand),
    action=TermCfg(actions.joint_targets),
    observations={
        "policy": {"proprio": Obs(observations.proprio)},
        "latent": {"latent": Obs(observations.latent)},
        "critic": TRACKING_CRITIC
        | {
            "clock": Obs(observations.clock, mirror.CLOCK),
            "dynamics": Obs(observations.dynamics, Mirror.signs(1, 1, 1)),
            "command": Obs(observations.command_state, Mirror.signs(1, 1, 1, 1, 1)),
        },
    },
    # The weights are for a motion, a gait, a pose and a get-up. Each column's rewards sum to 1.
    rewards={
        "legs": Reward(rewards.leg_error, (0.22, 0.10, 0.20, 0), tolerance=0.15),
        "upper_body": Reward(rewards.upper_body_error, (0.18, 0.10, 0.18, 0), tolerance=0.12),
        "posture": Reward(rewards.posture_error, (0.12, 0.10, 0.12, 0), tolerance=0.3),
        "velocity": Reward(rewards.velocity_error, (0.12, 0.06, 0.05, 0), tolerance=0.7, spin=0.2),
        "steadiness": Reward(rewards.wobble, (0, 0.08, 0, 0), tolerance=2.0),
        "mean_velocity": Reward(rewards.mean_velocity_error, (0.08, 0.2, 0.1, 0), tolerance=0.2),
        "mean_yaw_rate": Reward(rewards.mean_yaw_rate_error, (0.06, 0.14, 0.05, 0), tolerance=0.25),
        "feet": Reward(rewards.feet_error, (0.12, 0.10, 0.05, 0), tolerance=0.15),
        "contact": Reward(rewards.contact_match, (0.10, 0.12, 0.13, 0)),
        "stillness": Reward(rewards.restlessness, (0, 0, 0.12, 0), tolerance=1.0),
        "risen": Reward(rewards.risen, (0, 0, 0, 1.0)),
        "action_rate": Reward(rewards.action_rate, -0.5),
        "torque": Reward(rewards.torque, -0.3),
        "ankle_heat": Reward(rewards.ankle_heat, (0, 0, -0.03, 0)),
        "joint_limits": Reward(rewards.joint_limits, -0.3, margin=0.02),
        "slip": Reward(rewards.slip, -0.08),
    },
    terminations={"lost": TermCfg(terminations.lost_reference)},
    truncations={"time_out": TermCfg(terminations.time_out)},
    resets={"joints": TermCfg(events.perturb_joints, std=0.03)},
    events={"push": TermCfg(events.push, interval=200, speed=(0.0, 1.2))},
    extras=FOR_THE_SAMPLER | {"velocity_error": TermCfg(rewards.mean_velocity_error)},
)

# RL learns from near falls, so it is given many.
ROUGH_PROMPTS = replace(
    PROMPTS,
    name="rough-prompts",
    command=PROMPTS.command.replace(
        shares=(0.52, 0.25, 0.18, 0.05), prompt_steps=(75, 250), steady_switches=0.6, calm_share=0.4
    ),
    events={"push": TermCfg(events.push, interval=130, speed=(0.3, 1.4))},
)
