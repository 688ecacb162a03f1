"""Policies with a contract. A tracker's latent is its reference; a walker's is its command."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot
from bfm_core.arrays import Array, finite_array
from bfm_core.model.bundle import Bundle
from bfm_core.model.contract import Actor
from bfm_core.model.manifest import ContractManifest
from bfm_core.model.model import Model, postures_of
from bfm_core.model.policy import ContractPolicy, Policy
from bfm_core.motion import Motion

_POSTURE_SIZE = 2
_LARGEST_RMS = 10.0  # of a reference's entries, which are in m, rad and s


class ContractModel(Model):
    manifest: ContractManifest

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.contract = contract = self.manifest.policy
        self.kp, self.kd = contract.kp.copy(), contract.kd.copy()
        self.latent_size, self.velocity_limits = contract.latent_size, contract.velocity_limits
        self._actor = Actor(contract, bundle.policy)

    def policy(self) -> Policy:
        return ContractPolicy(self._actor, self.stand)


class TrackerModel(ContractModel, architecture="tracker"):
    """Its latent ends with the reference's posture, which the graph may not be shown."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.latent_size += _POSTURE_SIZE
        self.latent_max_norm = _LARGEST_RMS * self.latent_size**0.5
        self._stand = self._goal(robot.stand_qpos()[None])

    def posture_reader(self) -> Callable[[Array], Array]:
        return lambda z: z[-_POSTURE_SIZE:]

    def pose_reader(self) -> Callable[[Array], Array] | None:
        angles = self.contract.reference_angles
        return None if angles is None else lambda z: z[angles]

    def _encode(self, qpos: Array, qvel: Array) -> Array:
        return np.hstack([self.contract.reference_layout.of_states(qpos, qvel), postures_of(qpos)])

    def _track(self, motion: Motion) -> Array:
        motion = motion.resampled(robot.CONTROL_RATE)
        references = self.contract.reference_layout.of_motion(motion.qpos, motion.qvel)
        return np.hstack([references, postures_of(motion.qpos)])


class VelocityModel(ContractModel, architecture="velocity"):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.latent_max_norm = max(float(np.linalg.norm(self.velocity_limits)), 1.0)
        self._stand = np.zeros(self.latent_size)

    def posture_reader(self) -> Callable[[Array], Array]:
        standing = postures_of(robot.stand_qpos()[None])[0]
        return lambda _: standing

    def velocity_reader(self) -> Callable[[Array], Array]:
        return lambda z: z[:2]

    def check_latent(self, z: ArrayLike) -> Array:
        return self._velocity(finite_array(z, (self.latent_size,), "the latent"))

    def _velocity(self, command: Array) -> Array:
        return np.clip(command, *self.velocity_limits.T)
