"""Where the robots gather experience: no task, no reward, and no end to an episode but time."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from bfm_core import robot
from bfm_training.algorithms.fb_cpr.agent import Agent
from bfm_training.algorithms.fb_cpr.motions import Motions
from bfm_training.algorithms.fb_cpr.penalties import Penalties
from bfm_training.algorithms.fb_cpr.replay import Replay
from bfm_training.algorithms.fb_cpr.wiring import Wiring
from bfm_training.env.saving import Saveable
from bfm_training.env.state import lifted
from bfm_training.sim import quaternions

_DROP_HEIGHT = 0.5  # m, of the pelvis of a robot that starts on its side


@dataclass(frozen=True)
class Episodes:
    """Times are in control steps, and a pair of them is a range to draw from."""

    steps: tuple[int, int] = (500, 500)
    fallen_share: float = 0.3  # of episodes, which start with the robot dropped on its side
    tracking_share: float = 0.5  # of the robots, which follow the latents of a motion
    in_step_share: float = 0.0  # of their episodes, which follow the motion that they start in
    tracking_steps: int = 250  # before another motion is drawn
    latent_steps: int = 100  # before the other robots draw another latent
    push_steps: tuple[int, int] = (50, 150)
    push_speed: float = 0.5  # m/s, at most
    push_spin: float = 0.5  # rad/s about each axis, at most
    penalties: Penalties = field(default_factory=Penalties)


class Collector(Saveable):
    saved = (
        *("robots", "_wiring", "_observation", "_action", "_z"),
        *("_frames", "_episode_left", "_prompt_left", "_push_left"),
    )

    def __init__(self, wiring: Wiring, motions: Motions, episodes: Episodes, agent: Agent) -> None:
        self.robots = robots = wiring.robots
        self._wiring, self._motions, self._episodes, self._agent = wiring, motions, episodes, agent
        count, device = robots.count, robots.device
        self._trackers = robots.all_env_ids < round(episodes.tracking_share * count)
        self._action = torch.zeros(count, robot.NUM_JOINTS, device=device)
        self._z = torch.zeros(count, agent.behaviour.latent_size, device=device)
        counters = [torch.zeros_like(robots.all_env_ids) for _ in range(3)]
        self._frames, self._episode_left, self._prompt_left = counters
        self._push_left = self._between(episodes.push_steps, count)
        self._restart(robots.all_env_ids)
        self._episode_left = self._between((2, episodes.steps[1]), count)  # out of step
        self._observation = wiring.observe()

    @torch.no_grad()
    def step(self, replay: Replay, at_random: bool) -> None:
        """Moves every robot on by 20 ms, and records that."""
        wiring, robots, agent = self._wiring, self.robots, self._agent
        observation, features, z = self._observation, wiring.features(robots.state), self._prompt()
        if at_random:
            action = robots.random.uniform(-1, 1, *self._action.shape)
        else:
            action = agent.explore(observation, z)
        wiring.step(action, agent.behaviour.cadence(observation, z))
        penalty = self._episodes.penalties.reward(robots.state, action - self._action)
        self._action = action

        self._episode_left -= 1
        ended = self._episode_left <= 0
        replay.add(observation, features, z, action, penalty, ended)
        self._push()
        self._restart(robots.all_env_ids[ended])
        self._observation = wiring.observe()

    def _between(self, bounds: tuple[int, int], count: int) -> Tensor:
        return self.robots.random.integers(bounds[0], bounds[1] + 1, count)

    def _prompt(self) -> Tensor:
        """The latents for this step."""
        episodes, motions, agent = self._episodes, self._motions, self._agent
        count, trackers = self.robots.count, self._trackers
        due = (self._prompt_left <= 0) | trackers & (self._frames >= motions.last[self._frames])
        self._frames = torch.where(due, motions.draw(count), self._frames)
        duration = torch.where(trackers, episodes.tracking_steps, episodes.latent_steps)
        self._prompt_left = torch.where(due, duration, self._prompt_left) - 1

        recent = self.robots.random.integers(0, len(agent.recent_latents), count)
        held = torch.where(due[:, None], agent.recent_latents[recent], self._z)
        tracked = agent.behaviour.encode_windows(motions.coming(self._frames, agent.window))
        self._z = torch.where(trackers[:, None], tracked, held)
        self._frames = torch.minimum(self._frames + 1, motions.last[self._frames])
        return self._z

    def _push(self) -> None:
        episodes = self._episodes
        self._push_left -= 1
        env_ids = self.robots.all_env_ids[self._push_left <= 0]
        self.robots.shove(env_ids, (0.0, episodes.push_speed), episodes.push_spin)
        self._push_left[env_ids] = self._between(episodes.push_steps, len(env_ids))

    def _restart(self, env_ids: Tensor) -> None:
        episodes, random, count = self._episodes, self.robots.random, len(env_ids)
        if not count:
            return
        frames = self._motions.draw(count)
        qpos, qvel = self._motions.qpos[frames], self._motions.qvel[frames]
        fallen = random.chance(episodes.fallen_share, count)
        roll = qpos.new_zeros(count, 3)
        roll[:, 0] = fallen * torch.where(random.chance(0.5, count), math.pi / 2, -math.pi / 2)
        qpos[:, :2] = 0.0
        qpos[:, 2] = torch.where(fallen, _DROP_HEIGHT, qpos[:, 2])
        qpos[:, 3:7] = quaternions.multiply(quaternions.from_rotvec(roll), qpos[:, 3:7])
        self.robots.reset(env_ids, lifted(qpos), qvel)
        self._wiring.forget(env_ids)

        in_step = self._trackers[env_ids] & random.chance(episodes.in_step_share, count)
        self._frames[env_ids], self._prompt_left[env_ids] = (
            frames,
            in_step * episodes.tracking_steps,
        )
        self._episode_left[env_ids] = self._between(episodes.steps, count)
        self._action[env_ids] = 0.0
