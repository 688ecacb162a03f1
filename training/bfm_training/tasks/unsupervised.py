"""The task of `fb-cpr`: no reward but penalties, and no end to an episode but time or a fall."""

from collections.abc import Callable
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from bfm_core.model.bfm_zero.conventions import ACTION_GAIN
from bfm_training.bounds import RISING, Count, Share
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.task import RewardTerm as Reward
from bfm_training.env.task import TaskCfg, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import actions, events, rewards, terminations
from bfm_training.mdp.commands import MotionCommand
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.motion_lib.sampler import MotionSampler

PIECE_FRAMES = 500  # at most: 10 s
_Length = Annotated[Count, Field(ge=2)]  # the replay buffer cannot use an episode's last step


def _by_distance(failures: Tensor, distances: Tensor) -> Tensor:
    """For earth mover's distances in rad. A piece at 0, not yet measured, counts as average."""
    measured = distances > 0
    average = distances.sum() / measured.sum().clamp(min=1)
    return 4 ** torch.where(measured, distances, average).clamp(0.5, 2)


class LatentCommand(MotionCommand):
    """Some robots follow the latents of a motion, and the others hold a recent one.

    The library's clips are pieces, of one segment each. Times are in control steps.
    """

    saved = (*MotionCommand.saved, "z", "_prompt_left")

    def __init__(
        self,
        env: VecEnv,
        library: MotionLibrary,
        latent_size: int,
        *,
        episode_steps: Annotated[tuple[_Length, _Length], RISING] = (100, 400),
        tracking_share: Share = 0.5,  # of the robots
        in_step_share: Share = 0.9,  # of their episodes, which follow the motion that they start in
        tracking_steps: Count = 250,  # before another motion is drawn
        latent_steps: Count = 150,  # before the other robots draw another latent
    ) -> None:
        super().__init__(env, library, MotionSampler(library, PIECE_FRAMES, _by_distance))
        self._lengths, self._in_step_share = episode_steps, in_step_share
        self._trackers = env.robots.all_env_ids < round(tracking_share * env.count)
        self._durations = latent_steps + (tracking_steps - latent_steps) * self._trackers
        self.z, self._prompt_left = library.qpos.new_zeros(env.count, latent_size), self.frames

    def prompt(self, recent: Tensor, encode: Callable[[Tensor], Tensor]) -> Tensor:
        """This step's latents, from the agent's recent ones and its latent for each frame."""
        count, trackers, library = self.env.count, self._trackers, self.library
        at_end = library.later(self.frames, 1) == self.frames
        due = (self._prompt_left <= 0) | trackers & at_end
        frames = torch.where(due, self.sampler.sample(count, self.rng), self.frames)
        self._prompt_left = torch.where(due, self._durations, self._prompt_left) - 1
        held = torch.where(due[:, None], recent[self.rng.integers(0, len(recent), count)], self.z)
        self.z = torch.where(trackers[:, None], encode(frames), held)
        self.frames = library.later(frames, 1)
        return self.z

    def reset(self, ids: EnvIds) -> tuple[Tensor, Tensor]:
        rng, count, (shortest, longest) = self.rng, ids.count, self._lengths
        frames = self.sampler.sample(count, rng)
        in_step = ids.take(self._trackers) & rng.chance(self._in_step_share, count)
        steps_left = rng.integers(shortest, longest + 1, count)
        prompt_left = in_step * ids.take(self._durations)
        ids.assign(self, frames=frames, _prompt_left=prompt_left, steps_left=steps_left)
        return self.states(frames)

    def stagger(self) -> None:
        self.steps_left = self.rng.integers(2, self._lengths[1] + 1, self.env.count)


def squared_raw_actions(actions: Tensor) -> Tensor:
    """In BFM-Zero's units, for actions from -1 to 1."""
    return (ACTION_GAIN * actions).square().sum(dim=1)


def raw_action_rate(env: VecEnv) -> Tensor:
    return squared_raw_actions(env.memory["action_change"])


# The run's `inputs` choose the observations, and what an action means.
UNSUPERVISED = TaskCfg(
    name="unsupervised",
    command=TermCfg(LatentCommand),
    action=TermCfg(actions.joint_targets),
    rewards={  # the auxiliary reward: what a real robot should not do, whatever it is asked
        "action_rate": Reward(raw_action_rate, -0.1),
        "joint_limits": Reward(rewards.joint_limits, -10.0, margin_share=0.025, most=100.0),
        "contact": Reward(rewards.trunk_contact, -1.0),
        "foot_tilt": Reward(rewards.foot_tilt, -0.4),
        "ankle_roll": Reward(rewards.ankle_roll, -4.0),
        "slip": Reward(rewards.slip, -2.0, most=100.0),
    },
    terminations={"fall": TermCfg(terminations.toppled)},
    truncations={"time_out": TermCfg(terminations.time_out)},
    resets={"drop": TermCfg(events.drop_on_side, share=0.0)},
    events={"push": TermCfg(events.push, interval=100, speed=(0.0, 0.5), spin=0.5)},
)
