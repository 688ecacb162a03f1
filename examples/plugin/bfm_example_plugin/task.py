"""A training task: `refine`'s own, on a gentle slope, with a penalty for lifting the feet high."""

from dataclasses import replace

from torch import Tensor

from bfm_core.world import World
from bfm_training.env.task import RewardTerm
from bfm_training.env.vec_env import VecEnv
from bfm_training.tasks.prompts import ROUGH_PROMPTS


def high_steps(env: VecEnv, *, above: float = 0.08) -> Tensor:
    return (env.state.sole_heights - above).relu().sum(dim=1)


SHUFFLE = replace(
    ROUGH_PROMPTS,
    world=World(slope=0.05),
    rewards=ROUGH_PROMPTS.rewards | {"high_steps": RewardTerm(high_steps, -2.0)},
)
