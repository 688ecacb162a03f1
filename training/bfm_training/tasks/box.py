"""Walk into a free box and push it along: `bfm train refine --task box`."""

from dataclasses import replace

from torch import Tensor

from bfm_core.model.features import FEATURES
from bfm_core.world import WORLDS
from bfm_training import mirror
from bfm_training.env.task import ObservationTerm, RewardTerm, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import events, observations
from bfm_training.mdp.prompts import WalkCommand
from bfm_training.tasks.prompts import PROMPTS


def box_velocity_error(env: VecEnv) -> Tensor:
    """From the velocity that the robot is asked to walk at, m/s."""
    wanted = env.command.features()[:, FEATURES["linear_velocity"]]
    return (observations.object_velocities(env)[:, 0] - wanted)[:, :2].norm(dim=1)


def box_contact(env: VecEnv) -> Tensor:
    return env.state.touching_objects[:, 0].any(dim=1).float()


_POSITION = ObservationTerm(observations.object_positions, mirror.VECTOR)

BOX = replace(
    PROMPTS,
    name="box",
    world=WORLDS["box"],
    command=TermCfg(WalkCommand, shares=(0, 0.95, 0.05, 0), episode_steps=300),
    observations=PROMPTS.observations
    | {
        "policy": PROMPTS.observations["policy"] | {"box_position": _POSITION},
        "critic": PROMPTS.observations["critic"]
        | {
            "box_position": _POSITION.replace(noise=0.0),
            "box_velocity": ObservationTerm(observations.object_velocities, mirror.VECTOR),
        },
    },
    rewards=PROMPTS.rewards
    | {
        "box_velocity": RewardTerm(box_velocity_error, 0.4, tolerance=0.3),
        "box_contact": RewardTerm(box_contact, 0.05),
    },
    resets=PROMPTS.resets
    | {
        "spawn": TermCfg(events.move_to_spawn, askew=0.1),
        "box": TermCfg(events.scatter_objects, distance=0.1),
    },
    events={},
)
