"""A loaded bundle of BFM-Zero's architecture."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.model.bfm_zero.encoder import BackwardEncoder, project
from bfm_core.model.bundle import PROMPTS, Bundle
from bfm_core.model.model import postures_of
from bfm_core.model.velocity_map import VelocityMap
from bfm_core.model.wrapped import ContractModel
from bfm_core.motion import Motion
from bfm_core.robot.colliders import grounded

_KNOWN_STATES, _LYING_STATES, _NEIGHBOURS = 600, 400, 5


class BfmZeroModel(ContractModel, architecture="bfm-zero"):
    forward_backward = True

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self._encoder = BackwardEncoder(bundle.encoder, self.manifest.encoder, self.contract.rest)
        self.latent_max_norm = self.latent_size**0.5
        self._stand, self.velocity_limits, grid = bundle.arrays(
            PROMPTS, "stand", "velocity_limits", "velocity_latents"
        )
        self._velocity_map = VelocityMap(self.velocity_limits, grid)

    def blend(self, start: Array, end: Array, fraction: float) -> Array:
        return self.check_latent(super().blend(start, end, fraction))

    def check_latent(self, z: ArrayLike) -> Array:
        """Refused unless finite and of our size, and put on the sphere. Zero is the stand."""
        latent = finite_array(z, (self.latent_size,), "the latent")
        largest = np.abs(latent).max()
        return project(latent / largest) if largest > 1e-9 else self.stand

    def posture_reader(self) -> Callable[[Array], Array]:
        """A latent's reward is B(s) . z, so it asks for the posture of the best-rewarded states."""
        qpos, qvel = self._varied_states()
        latents, postures = self._encode(qpos, qvel), postures_of(qpos)

        def read(z: Array) -> Array:
            best = np.argpartition(latents @ z.astype(np.float32), -_NEIGHBOURS)[-_NEIGHBOURS:]
            return np.sort(postures[best], axis=0)[_NEIGHBOURS // 2]

        return read

    def _varied_states(self) -> tuple[Array, Array]:
        """Some of the bank's, and as many poses laid on the floor, where a bank may have none."""
        qpos, qvel = self._bank_states()
        rng = np.random.default_rng(0)
        known, lying = (rng.integers(len(qpos), size=n) for n in (_KNOWN_STATES, _LYING_STATES))
        side, tilt = rng.uniform([0, 1.2], [2 * np.pi, 1.9], (_LYING_STATES, 2)).T
        down = qpos[lying]
        turn = np.stack([np.cos(side), np.sin(side), np.zeros_like(side)], axis=1) * tilt[:, None]
        down[:, 3:7] = rotations.from_rotvec(turn)
        still = np.zeros((_LYING_STATES, robot.QVEL_SIZE))
        return np.vstack([qpos[known], grounded(down)]), np.vstack([qvel[known], still])

    def _encode(self, qpos: Array, qvel: Array) -> Array:
        return self._encoder.of_robot(qpos, qvel)

    def _goal(self, pose: Array) -> Array:
        return self._encoder.goal(pose)

    def _track(self, motion: Motion) -> Array:
        return self._encoder.track(motion)

    def _velocity(self, command: Array) -> Array:
        return project(self._velocity_map(command))
