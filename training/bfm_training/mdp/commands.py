"""What the commands that play a motion library share."""

from typing import Any

import torch
from torch import Tensor

from bfm_core.model.features import FEATURES
from bfm_training.env.vec_env import CommandTerm, VecEnv
from bfm_training.mirror import VELOCITY_FEATURES
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.motion_lib.sampler import MotionSampler
from bfm_training.sim.tables import Table

DRIFT_STEPS = 20  # time constant of the velocity error's filter
_VELOCITIES = Table(VELOCITY_FEATURES)


class MotionCommand(CommandTerm):
    """Each robot is at one of the library's `frames`, which the sampler chose."""

    saved = (*CommandTerm.saved, "sampler", "frames")

    def __init__(self, env: VecEnv, library: MotionLibrary, sampler: MotionSampler) -> None:
        super().__init__(env)
        self.library, self.sampler = library, sampler
        self.frames = torch.zeros_like(self.steps_left)

    def states(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """qpos and qvel, over the origin."""
        qpos = self.library.qpos[frames]
        qpos[:, :2] = 0.0
        return qpos, self.library.qvel[frames]


class TrackingCommand(MotionCommand):
    """`error` is the robot's features less the reference's, as the last step left them.

    `drift` (N, 3) is the low-passed error in forward, sideways and turning speed.
    """

    saved = (*MotionCommand.saved, "drift")

    def __init__(self, env: VecEnv, library: MotionLibrary, sampler: MotionSampler) -> None:
        super().__init__(env, library, sampler)
        self.error = library.qpos.new_zeros(env.count, FEATURES.size)
        self.drift = library.qpos.new_zeros(env.count, 3)

    @property
    def allowance(self) -> tuple[Any, Any]:
        """Factors on the errors in height and in tilt at which a robot has lost its reference."""
        return 1.0, 1.0

    def features(self, ahead: int = 0) -> Tensor:
        """(N, 77): the reference, so many steps from now."""
        raise NotImplementedError

    def play(self) -> None:
        """Moves the references on by a step."""
        raise NotImplementedError

    def advance(self) -> None:
        super().advance()
        self.play()
        self.error = self.env.state.features - self.features()
        errors = self.error[:, _VELOCITIES.on(self.env.device)]
        self.drift = self.drift.lerp(errors, 1 / DRIFT_STEPS)


def frames(env: VecEnv) -> Tensor:
    return env.command.frames
