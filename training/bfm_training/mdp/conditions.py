"""What the commands of `adapter` share. A step is a frame, and all episodes begin together."""

import numpy as np
import torch
from torch import Tensor

from bfm_core import Model
from bfm_core.generative.tokens import Task
from bfm_core.generative.tokens.layout import FRAME_RATE
from bfm_training.env.vec_env import CommandTerm, VecEnv

_SLIP_SECONDS, _SLIP = 2.5, 0.2  # m, at most


class ConditionCommand(CommandTerm):
    """A batch of the runtime's TASK: after each step it has a `condition`, `failed` and `done`.

    A trained adapter leans on the past, and answers an error too weakly. So at export, its answer
    to each number of the condition is multiplied by EMPHASIS.
    """

    TASK: type[Task]
    EMPHASIS: float | tuple[float, ...] = 1.0
    condition: Tensor
    failed: Tensor
    done: Tensor

    def __init__(self, env: VecEnv, model: Model) -> None:
        super().__init__(env)
        self.model = model

    def begin(self, rng: np.random.Generator, slipping: bool) -> None:
        """New tasks for robots that have just been reset.

        Slips of the odometry are surprises. Without any, the past foretells a demonstration so
        well that the condition would go unheeded.
        """
        self._slip_chance = slipping / (_SLIP_SECONDS * FRAME_RATE)
        self._slips = torch.zeros_like(self.env.state.qpos[:, :2])
        self.draw(rng)
        self.update(self._slips, self.env.state.heading)

    def advance(self) -> None:
        slipped = self.rng.chance(self._slip_chance, self.env.count, 1)
        self._slips = self._slips + slipped * self.rng.uniform(-_SLIP, _SLIP, self.env.count, 2)
        self.update(self.env.state.qpos[:, :2] + self._slips, self.env.state.heading)

    def draw(self, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def update(self, position: Tensor, heading: Tensor) -> None:
        """Takes in the odometry."""
        raise NotImplementedError

    def demonstrate(self) -> Tensor:
        """Latents that do the tasks passably. The warm-up imitates the motion that results."""
        raise NotImplementedError


def failed(env: VecEnv) -> Tensor:
    return env.command.failed


def done(env: VecEnv) -> Tensor:
    return env.command.done
