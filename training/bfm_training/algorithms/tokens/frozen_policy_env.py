"""A batch of robots that the frozen policy drives, a frame of latents at a time."""

import math

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.generative.tokens.layout import FRAME_RATE
from bfm_core.rollout import FALLEN_HEIGHT, FALLEN_TILT
from bfm_training.env.history import History
from bfm_training.env.robots import Robots, Sensors
from bfm_training.env.saving import Saveable
from bfm_training.networks.actor import HISTORY_FADING, HISTORY_LAGS, Actor
from bfm_training.sim import quaternions
from bfm_training.sim.tables import STAND_QPOS


class FrozenPolicyEnv(Saveable):
    """`senses` are the readings of the last step, as a behaviour gets them. `age` is in frames."""

    saved = ("robots", "_history", "senses", "age")

    def __init__(self, robots: Robots, actor: Actor) -> None:
        self.robots, self._actor = robots, actor
        self._history = History(robots.count, HISTORY_LAGS, HISTORY_FADING, robots.device)
        self.senses = _senses(robots.sense())
        self.age = torch.zeros_like(robots.all_env_ids)

    @property
    def fallen(self) -> Tensor:
        state = self.robots.state
        return (state.qpos[:, 2] < FALLEN_HEIGHT) | (state.gravity[:, 2] > -math.cos(FALLEN_TILT))

    @property
    def places(self) -> Tensor:
        """(N, 3): x, y and heading."""
        state = self.robots.state
        return torch.cat([state.qpos[:, :2], state.heading[:, None]], dim=1)

    def stand_up(self, env_ids: Tensor) -> None:
        """Starts new episodes, standing over the origin."""
        if len(env_ids):
            standing = STAND_QPOS.on(self.robots.device).expand(len(env_ids), -1)
            self.robots.reset(env_ids, standing, standing.new_zeros(len(env_ids), robot.QVEL_SIZE))
            self._history.reset(env_ids)
            self.senses = self.senses.index_copy(0, env_ids, _senses(self.robots.sense())[env_ids])
            self.age = self.age.index_fill(0, env_ids, 0)

    def jostle(self, seconds: float, speed: float) -> Tensor:
        """Pushes each robot once in so many seconds, on average. Returns who was pushed."""
        pushed = self.robots.random.chance(1 / max(seconds * FRAME_RATE, 1), self.robots.count)
        self.robots.shove(pushed.nonzero()[:, 0], (speed / 3, speed))
        return pushed

    @torch.no_grad()
    def perform(self, latents: Tensor) -> Tensor:
        """Follows latents (N, steps, latent). Returns qpos (N, steps, 36) after each step."""
        poses = []
        for z in latents.unbind(1):
            readings = self.robots.sense()
            targets, cadence = self._actor(self._history.observe(*readings), z)
            self.robots.step(targets)
            self._history.advance(self.robots.targets, cadence[:, 0])
            poses.append(self.robots.state.qpos)
        self.senses, self.age = _senses(readings), self.age + 1
        return torch.stack(poses, dim=1)


def _senses(readings: Sensors) -> Tensor:
    quat, gyro, q, dq = readings
    return torch.cat([gyro, quaternions.gravity(quat), q, dq], dim=1)
