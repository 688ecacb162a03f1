"""The policy network: an observation and a latent in, joint targets and a cadence out."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core import InputError, robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import CLOCK_SIZE, FRAME
from bfm_training import mirror
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.inputs import PerceivedInput
from bfm_training.env.task import HISTORY_LAGS, ObservationTerm, ResidualCfg
from bfm_training.mirror import LATENT, VELOCITY_FEATURES
from bfm_training.motion_lib import gaits
from bfm_training.networks.clip_residual import ClipResidual
from bfm_training.networks.encoder import LATENT_BOUND, EncoderNetwork
from bfm_training.networks.symmetric import SymmetricMlp
from bfm_training.sim.tables import constant

_FRAMES = len(HISTORY_LAGS) + 1
OBSERVATION = mirror.Mirror.join(*[mirror.SENSOR_FRAME] * _FRAMES, mirror.CLOCK)
ACTION_SCALE = robot.per_joint(0.5, hip_roll=0.33, knee=0.33, wrist_pitch=0.3, wrist_yaw=0.3)  # rad
Further = Mapping[str, ObservationTerm | PerceivedInput] | None


def for_every_frame(
    gyro: float, gravity: Array, angle: Array, speed: Array | float, clock: float
) -> Array:
    frame = [np.full(3, gyro), gravity, angle, np.full(robot.NUM_JOINTS, speed), angle]
    return np.concatenate([*frame * _FRAMES, np.full(CLOCK_SIZE, clock)])


def _trunk_mirror(hidden: int) -> mirror.Mirror:
    return mirror.Mirror.join(mirror.Mirror.signs(*np.repeat([1, -1], hidden // 2)), mirror.JOINTS)


class Residual(nn.Module):
    """What one further input adds to the corrections. It starts at zero.

    It also sees what the main network makes of the readings: its `hidden` layer and its outputs.
    """

    def __init__(self, further: mirror.Mirror, cfg: ResidualCfg, hidden: int) -> None:
        super().__init__()
        self.size, self._std = len(further), cfg.std
        self.smoothing = cfg.smoothing
        self.derived = cfg.derived and cfg.derived()
        more = [self.derived.mirror] if self.derived else []
        inputs = mirror.Mirror.join(OBSERVATION, LATENT, further, *more, _trunk_mirror(hidden))
        self.net = SymmetricMlp(inputs, cfg.widths, mirror.JOINTS)
        self.net.silence()
        bands = np.broadcast_to(cfg.dead_band, self.size)
        self.scale = constant(cfg.scale * np.ones(robot.NUM_JOINTS))
        self.square_weights = constant(bands[:, None] ** -2.0 / np.isfinite(bands).sum())

    def forward(
        self, observation: Tensor, inputs: Tensor, trunk: Tensor, further: Tensor
    ) -> Tensor:
        """`inputs` are the main network's, and `trunk` is as `ActorNetwork.trunk` gives it."""
        share = ((further * further) @ self.square_weights).sqrt().clamp(1, 2) - 1
        if torch.jit.is_tracing():
            return self._unfaded(observation, inputs, trunk, further) * share
        ids = EnvIds(share[:, 0] > 0)
        rows = self._unfaded(*map(ids.take, (observation, inputs, trunk, further)))
        return ids.put(share.new_zeros(len(share), robot.NUM_JOINTS), rows) * share

    def _unfaded(
        self, observation: Tensor, inputs: Tensor, trunk: Tensor, further: Tensor
    ) -> Tensor:
        if self.derived:
            further = torch.cat([further, self.derived(observation, further)], dim=1)
        scaled = (further / self._std).clamp(-LATENT_BOUND, LATENT_BOUND)
        return self.net(torch.cat([inputs, scaled, trunk], dim=1)) * self.scale


class ActorNetwork(nn.Module):
    """Outputs corrections to the joint angles that the latent holds.

    An observation is OBSERVATION and then the `further` inputs. Those left off its end are zeros.
    """

    history_lags: tuple[int, ...] = HISTORY_LAGS
    is_clocked = True

    def __init__(self, widths: Sequence[int], further: Further = None) -> None:
        super().__init__()
        self.net = SymmetricMlp(mirror.Mirror.join(OBSERVATION, LATENT), widths, mirror.JOINTS)
        self.further = nn.ModuleDict()
        for name, term in (further or {}).items():
            if term.mirror is None:
                raise InputError(f"the policy's input {name} needs a mirror")
            self.further[name] = Residual(term.mirror, term.residual, widths[-1])
        self.residuals: list[Residual] = [*self.further.values()]  # type: ignore[list-item]
        self.further_sizes = {
            name: each.size for name, each in zip(self.further, self.residuals, strict=True)
        }
        self.clips, self._hidden = nn.ModuleList(), widths[-1]
        self.smooths = False  # as in a bundle; see ResidualCfg
        self.feature_mean = nn.Buffer(torch.zeros(FEATURES.size))
        self.feature_scale = nn.Buffer(torch.ones(FEATURES.size))

        centre = for_every_frame(0.0, np.array([0, 0, -1.0]), robot.STAND_POSE, 0.0, 0.0)
        std = for_every_frame(1.0, np.full(3, 0.2), robot.per_joint(0.4), 3.0, 0.4)
        self.observation_mean, self.observation_std = constant(centre), constant(std)
        self.action_scale = constant(ACTION_SCALE)
        cadence_gains = np.zeros((FEATURES.size, 1))
        cadence_gains[VELOCITY_FEATURES, 0] = gaits.CADENCE_GAINS
        self.cadence_gains = constant(cadence_gains)

    def add_clip_residual(self, widths: Sequence[int], centres: int) -> ClipResidual:
        inputs = mirror.Mirror.join(OBSERVATION, LATENT, _trunk_mirror(self._hidden))
        self.clips.append(residual := ClipResidual(inputs, widths, centres))
        return residual

    def adopt_scales(self, encoder: EncoderNetwork) -> None:
        self.feature_mean[:], self.feature_scale[:] = encoder.mean, encoder.scale

    def forward(self, observation: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
        """Targets (N, 29) in radians, and the clock's rate (N, 1) in strides a second."""
        targets, cadence = self.commands(z, self.corrections(observation, z))
        return self._smoothed(targets, observation) if self.smooths else targets, cadence

    def corrections(self, observation: Tensor, z: Tensor) -> Tensor:
        """(N, 29), in units of ACTION_SCALE."""
        inputs = self._inputs(observation, z)
        main, *hidden = self.net.with_hidden(inputs)
        if not (self.residuals or self.clips):
            return main
        return sum(self._residuals(observation, inputs, torch.cat([*hidden, main], dim=1)), main)

    def trunk(self, observation: Tensor, z: Tensor) -> Tensor:
        """The main network's last hidden layer, and then its corrections."""
        main, *hidden = self.net.with_hidden(self._inputs(observation, z))
        return torch.cat([*hidden, main], dim=1)

    def targets_from(self, trunk: Tensor, observation: Tensor, z: Tensor) -> Tensor:
        """As `forward` gives them, without running the main network again."""
        parts = self._residuals(observation, self._inputs(observation, z), trunk)
        return self.commands(z, sum(parts, trunk[:, -robot.NUM_JOINTS :]))[0]

    def commands(self, z: Tensor, corrections: Tensor) -> tuple[Tensor, Tensor]:
        standard = z[:, : FEATURES.size].clamp(-LATENT_BOUND, LATENT_BOUND)
        wanted = standard * self.feature_scale + self.feature_mean
        targets = wanted[:, FEATURES["joint_angles"]] + self.action_scale * corrections
        cadence = gaits.BASE_CADENCE + wanted.abs() @ self.cadence_gains
        return targets, cadence.clamp(max=gaits.MAX_CADENCE)

    def _smoothed(self, targets: Tensor, observation: Tensor) -> Tensor:
        start, previous = len(OBSERVATION), observation[:, FRAME["previous_targets"]]
        for residual in self.residuals:
            if residual.smoothing and (torch.jit.is_tracing() or start < observation.shape[1]):
                further = observation[:, start : start + residual.size]
                change = targets - previous  # in this form, no smoothing is also no rounding
                targets = targets + (residual.smoothing(further, change) - change)
            start += residual.size
        return targets

    def _inputs(self, observation: Tensor, z: Tensor) -> Tensor:
        proprio = (
            observation[:, : len(OBSERVATION)] - self.observation_mean
        ) / self.observation_std
        return torch.cat([proprio, z], dim=1).clamp(-LATENT_BOUND, LATENT_BOUND)

    def _residuals(self, observation: Tensor, inputs: Tensor, trunk: Tensor) -> list[Tensor]:
        start, parts = len(OBSERVATION), []
        for residual in self.residuals:
            if torch.jit.is_tracing() or start < observation.shape[1]:
                parts.append(
                    residual(
                        observation, inputs, trunk, observation[:, start : start + residual.size]
                    )
                )
            start += residual.size
        z = inputs[:, len(OBSERVATION) :]
        return parts + [residual(torch.cat([inputs, trunk], dim=1), z) for residual in self.clips]
