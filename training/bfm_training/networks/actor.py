"""The policy network: an observation and a latent in, joint targets and a cadence out."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core import InputError, robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import CLOCK_SIZE
from bfm_training import mirror
from bfm_training.env.task import HISTORY_LAGS, ObservationTerm
from bfm_training.mirror import VELOCITY_FEATURES
from bfm_training.motion_lib import gaits
from bfm_training.networks.encoder import LATENT, LATENT_BOUND, EncoderNetwork
from bfm_training.networks.symmetric import SymmetricInput, SymmetricMlp, constant

_FRAMES = len(HISTORY_LAGS) + 1
OBSERVATION = mirror.Mirror.join(*[mirror.SENSOR_FRAME] * _FRAMES, mirror.CLOCK)
ACTION_SCALE = robot.per_joint(0.5, hip_roll=0.33, knee=0.33, wrist_pitch=0.3, wrist_yaw=0.3)  # rad


def _for_every_frame(
    gyro: float, gravity: Array, angle: Array, speed: float, clock: float
) -> Array:
    frame = [np.full(3, gyro), gravity, angle, np.full(robot.NUM_JOINTS, speed), angle]
    return np.concatenate([*frame * _FRAMES, np.full(CLOCK_SIZE, clock)])


class ActorNetwork(nn.Module):
    """Outputs corrections to the joint angles that the latent holds.

    An observation is OBSERVATION and then the `further` inputs, which count as zeros if left off.
    """

    def __init__(
        self, widths: Sequence[int], further: Mapping[str, ObservationTerm] | None = None
    ) -> None:
        super().__init__()
        self.net = SymmetricMlp(mirror.Mirror.join(OBSERVATION, LATENT), widths, mirror.JOINTS)
        self.further = nn.ModuleDict()
        for name, term in (further or {}).items():
            if term.mirror is None:
                raise InputError(f"the policy's input {name} needs a mirror")
            self.further[name] = SymmetricInput(term.mirror, term.std, widths[0])
        self.further_sizes = {
            name: len(term.mirror or ()) for name, term in (further or {}).items()
        }
        self.feature_mean = nn.Buffer(torch.zeros(FEATURES.size))
        self.feature_scale = nn.Buffer(torch.ones(FEATURES.size))

        centre = _for_every_frame(0.0, np.array([0, 0, -1.0]), robot.STAND_POSE, 0.0, 0.0)
        std = _for_every_frame(1.0, np.full(3, 0.2), robot.per_joint(0.4), 3.0, 0.4)
        self.observation_mean, self.observation_std = constant(centre), constant(std)
        self.action_scale = constant(ACTION_SCALE)
        cadence_gains = np.zeros((FEATURES.size, 1))
        cadence_gains[VELOCITY_FEATURES, 0] = gaits.CADENCE_GAINS
        self.cadence_gains = constant(cadence_gains)

    def adopt_scales(self, encoder: EncoderNetwork) -> None:
        self.feature_mean[:], self.feature_scale[:] = encoder.mean, encoder.scale

    def forward(self, observation: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
        """Targets (N, 29) in radians, and the clock's rate (N, 1) in strides a second."""
        return self.commands(z, self.corrections(observation, z))

    def corrections(self, observation: Tensor, z: Tensor) -> Tensor:
        """(N, 29), in units of ACTION_SCALE."""
        added = []
        if self.further_sizes and (
            torch.jit.is_tracing() or observation.shape[1] > len(OBSERVATION)
        ):
            observation, *inputs = observation.split(
                [len(OBSERVATION), *self.further_sizes.values()], dim=1
            )
            added = [layer(each) for layer, each in zip(self.further.values(), inputs, strict=True)]
        proprio = (observation - self.observation_mean) / self.observation_std
        return self.net(torch.cat([proprio, z], dim=1).clamp(-LATENT_BOUND, LATENT_BOUND), added)

    def commands(self, z: Tensor, corrections: Tensor) -> tuple[Tensor, Tensor]:
        standard = z[:, : FEATURES.size].clamp(-LATENT_BOUND, LATENT_BOUND)
        wanted = standard * self.feature_scale + self.feature_mean
        targets = wanted[:, FEATURES["joint_angles"]] + self.action_scale * corrections
        cadence = gaits.BASE_CADENCE + wanted.abs() @ self.cadence_gains
        return targets, cadence.clamp(max=gaits.MAX_CADENCE)
