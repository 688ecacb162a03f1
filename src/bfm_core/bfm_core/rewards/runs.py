"""A model's bank as runs: stretches of one steady behaviour each."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Protocol

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.playback.playable import Playable
from bfm_core.rewards.measures import measure

_SAMPLES = 8  # states that stand for a run in a mix
_SEATED = 0.24  # m: a pelvis below this rests on the floor or the heels


@dataclass(frozen=True)
class Bank:
    """States that the model reached in simulation, (N, 36) and (N, 35), and their latents."""

    qpos: Array
    qvel: Array
    z: Array
    run: Array  # (N,): the rollout, of one steady latent, that each state came from
    prompts: Array | None = (
        None  # (runs, 2, D): that latent and its mirror image, if they are known
    )


class BankedModel(Playable, Protocol):
    """What inference needs of a `Model`, which is built on this package."""

    forward_backward: ClassVar[bool]

    @property
    def bank(self) -> Bank: ...
    def __hash__(self) -> int: ...
    def require(self, prompt: str) -> None: ...


def facing_along_x(qpos: Array, qvel: Array) -> tuple[Array, Array]:
    """States (N, 36) and (N, 35) as a reward sees them: each at the origin, with no heading."""
    qpos, qvel = qpos.copy(), qvel.copy()
    unturn = rotations.from_yaw(-rotations.twist(qpos[:, 3:7]))
    qpos[:, :2] = 0.0
    qpos[:, 3:7] = rotations.multiply(unturn, qpos[:, 3:7])
    qpos[qpos[:, 3] < 0, 3:7] *= -1  # so that quaternions can be averaged
    qvel[:, :3] = rotations.rotate(unturn, qvel[:, :3])
    return qpos, qvel


class Runs:
    """A model's bank and its mirror image, measured once. States face along x from the origin.

    With both sides, a reward that favours neither gets a latent that veers to neither.
    """

    def __init__(self, model: BankedModel) -> None:
        bank = model.bank
        qpos, qvel = facing_along_x(bank.qpos, bank.qvel)
        mirrored = robot.mirror_qpos(qpos), robot.mirror_qvel(qvel)
        self.qpos, self.qvel = np.vstack([qpos, mirrored[0]]), np.vstack([qvel, mirrored[1]])
        self.measures = measure(self.qpos, self.qvel)
        runs = np.concatenate([2 * bank.run, 2 * bank.run + 1])
        _, self._run, self._sizes = np.unique(runs, return_inverse=True, return_counts=True)
        # A run's mean latent asks for what the policy did, and it would fall short of that again.
        if bank.prompts is not None:
            self.latents = bank.prompts.reshape(len(self._sizes), -1)
        else:
            latents = np.vstack([bank.z, model.encode(*mirrored)])
            self.latents = np.stack([self.means(column) for column in latents.T], axis=1)
        self.seated = self.means(self.qpos[:, 2]) < _SEATED
        self.speeds = np.hypot(self.means(self.qvel[:, 0]), self.means(self.qvel[:, 1]))  # m/s
        order = np.argsort(self._run, kind="stable")
        places = (np.arange(_SAMPLES) * self._sizes[:, None]) // _SAMPLES
        self._samples = order[(np.cumsum(self._sizes) - self._sizes)[:, None] + places]
        self._stand = model.stand
        self._typical_distance = np.median(np.abs(self.latents - self._stand).sum(axis=1))

    def unrest(self, latents: Array) -> Array:
        """How far latents (N, D) lie from the stand, where 1 is as far as the median run.

        The sum of differences, so that one that a reward demands does not excuse the others.
        """
        return np.abs(latents - self._stand).sum(axis=1) / self._typical_distance

    def means(self, values: Array) -> Array:
        """Each run's mean of one value a state."""
        return np.bincount(self._run, values) / self._sizes

    def mixed_states(self, runs: Array, weights: Array) -> tuple[Array, Array]:
        """A guess at what each mix of runs would do: their states, averaged by `weights` (M, R).

        Returns qpos and qvel, with the same number of rows for each mix in turn.
        """
        rows = self._samples[runs]
        qpos, qvel = (
            np.tensordot(weights, part[rows], 1).reshape(-1, part.shape[1])
            for part in (self.qpos, self.qvel)
        )
        qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
        return qpos, qvel


runs_of = lru_cache(maxsize=2)(Runs)
