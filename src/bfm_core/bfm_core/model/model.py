"""The behaviour foundation model: turns prompts into latents, and makes policies to follow them."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.model.bundle import BANK, PROMPTS, Bundle, shipped_folder
from bfm_core.model.features import state_features
from bfm_core.model.policy import Policy
from bfm_core.model.velocity_map import VelocityMap
from bfm_core.motion import Motion
from bfm_core.rewards import PoorMatchWarning, RewardFunction, infer

STANDSTILL = 0.01  # m/s and rad/s: a velocity with every part below this is the stand
_CHUNK = 1024  # states encoded at once, to stay in the CPU's cache


@dataclass(frozen=True)
class Bank:
    """States that the model reached in simulation, (N, 36) and (N, 35), and their latents."""

    qpos: Array
    qvel: Array
    z: Array
    run: Array  # (N,): the rollout, of one steady latent, that each state came from


def window_means(values: Array, horizon: int) -> Array:
    """Row t becomes the mean of rows t to t + horizon - 1; the last row stands for later ones."""
    padded = np.concatenate([values, np.repeat(values[-1:], horizon - 1, axis=0)])
    return np.lib.stride_tricks.sliding_window_view(padded, horizon, axis=0).mean(axis=-1)


class Model:
    """A loaded bundle. Every prompt is a mean of the backward encoder's output, B(s)."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self.manifest = manifest = bundle.manifest
        self.folder = bundle.folder
        self.hash = manifest.hash
        self.kp, self.kd = np.array(manifest.kp), np.array(manifest.kd)
        self.mode_machines = tuple(manifest.mode_machines)
        self.latent_size = manifest.latent_size
        self._stand, self.velocity_limits, grid = bundle.arrays(
            PROMPTS, "stand", "velocity_limits", "velocity_latents"
        )
        self._velocity_map = VelocityMap(self.velocity_limits, grid)

    @classmethod
    def load(cls, folder: str | Path | None = None) -> "Model":
        """Opens and verifies a bundle; by default the shipped one."""
        return cls(Bundle(shipped_folder() if folder is None else Path(folder).expanduser()))

    def policy(self) -> Policy:
        """A new policy with an empty history."""
        return Policy(self._bundle)

    @property
    def stand(self) -> Array:
        """The latent of the quiet stand."""
        return self._stand.copy()

    @cached_property
    def bank(self) -> Bank:
        qpos, qvel, run = self._bundle.arrays(BANK, "qpos", "qvel", "run")
        qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
        return Bank(qpos, qvel, self.encode(qpos, qvel), run.astype(int))

    def encode(self, qpos: ArrayLike, qvel: ArrayLike) -> Array:
        """B(s), (N, latent_size), for states (N, 36) and (N, 35)."""
        qpos = finite_array(qpos, (None, robot.QPOS_SIZE), "qpos").copy()
        qvel = finite_array(qvel, (len(qpos), robot.QVEL_SIZE), "qvel")
        if np.any(np.abs(np.linalg.norm(qpos[:, 3:7], axis=1) - 1) > 0.1):
            raise InputError("qpos[3:7] must be a unit quaternion, in w, x, y, z order")
        qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
        latents = np.empty((len(qpos), self.latent_size), np.float32)
        for start in range(0, len(qpos), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            features = state_features(qpos[chunk], qvel[chunk])
            latents[chunk] = self._bundle.encoder.run(None, {"features": features})[0]
        return latents

    def track(self, motion: Motion) -> Array:
        """One latent for every 20 ms of the motion."""
        if not isinstance(motion, Motion):
            raise InputError("track takes a Motion: use Motion.load(path) or Motion(qpos, fps)")
        motion = motion.resampled(robot.CONTROL_RATE)
        return window_means(self.encode(motion.qpos, motion.qvel), self.manifest.tracking_horizon)

    def goal(self, qpos: ArrayLike) -> Array:
        """The latent that holds a pose (36,). Its position and heading do not matter."""
        pose = finite_array(qpos, (robot.QPOS_SIZE,), "qpos")
        return self.encode(pose[None], np.zeros((1, robot.QVEL_SIZE)))[0].astype(float)

    def velocity(self, vx: float, vy: float = 0.0, yaw_rate: float = 0.0) -> Array:
        """The latent that walks forward and left (m/s) and turns left (rad/s).

        Each part is clamped to `velocity_limits`.
        """
        command = finite_array([vx, vy, yaw_rate], (3,), "the velocity")
        return self.stand if np.abs(command).max() < STANDSTILL else self._velocity_map(command)

    def reward(self, reward: str | RewardFunction) -> Array:
        """The latent that earns a task name, an expression or f(qpos (N, 36), qvel (N, 35)).

        A reward that the bank cannot earn is refused; one that it earns poorly gives a warning.
        """
        inference = infer(self, reward)
        if inference.note:
            warnings.warn(inference.note, PoorMatchWarning, stacklevel=2)
        return inference.z

    def blend(self, start: Array, end: Array, fraction: float) -> Array:
        """The latent `fraction` of the way from one to another; latents are means, so they mix."""
        return start + fraction * (end - start)

    def check_latent(self, z: ArrayLike) -> Array:
        """A latent from outside: refused unless finite and of our size, and shortened if long."""
        latent = finite_array(z, (self.latent_size,), "the latent")
        longest = self.manifest.latent_max_norm
        latent = np.clip(latent, -longest, longest)  # so that the norm cannot overflow
        return latent * (longest / max(float(np.linalg.norm(latent)), longest))
