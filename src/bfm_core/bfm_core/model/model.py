"""The behaviour foundation model: turns prompts into latents, and makes policies to follow them."""

import copy
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.model.bundle import BANK, Bundle, bundle_folder
from bfm_core.model.policy import Policy
from bfm_core.motion import Motion
from bfm_core.motion.posture import checked_poses
from bfm_core.rewards import PoorMatchWarning, RewardFunction, infer
from bfm_core.rewards.runs import Bank

STANDSTILL = 0.01  # m/s and rad/s: a velocity with every part below this is the stand
FASTEST_WALK = 1.6  # m/s; from more, it cannot stop within what its camera sees
CHUNK = 1024  # states encoded at once, to stay in the CPU's cache
_ARCHITECTURES: dict[str, type["Model"]] = {}


def window_means(values: Array, horizon: int) -> Array:
    """Row t becomes the mean of rows t to t + horizon - 1; the last row stands for later ones."""
    padded = np.concatenate([values, np.repeat(values[-1:], horizon - 1, axis=0)])
    return np.lib.stride_tricks.sliding_window_view(padded, horizon, axis=0).mean(axis=-1)


def postures_of(qpos: Array) -> Array:
    """The pelvis's height in m and the cosine of its tilt, (N, 2), for poses (N, 36)."""
    return np.stack([qpos[:, 2], -rotations.gravity(qpos[:, 3:7])[:, 2]], axis=1)


class Model(ABC):
    """A loaded bundle. It takes the kinds of prompt in `prompts`, and refuses the others."""

    # Whether B(s) . z is the reward that z pursues, as after forward-backward training.
    forward_backward: ClassVar[bool] = False

    kp: Array
    kd: Array
    latent_size: int
    latent_max_norm: float
    velocity_limits: Array  # (3, 2): the lowest and highest vx, vy and yaw rate
    _stand: Array

    def __init_subclass__(cls, architecture: str = "") -> None:
        """A subclass names the manifests' architecture that it runs."""
        if architecture:
            _ARCHITECTURES[architecture] = cls

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self.manifest = bundle.manifest
        self.folder, self.name, self.hash = bundle.folder, self.manifest.name, self.manifest.hash
        # Models that share it give a latent the same meaning, so they take each other's prompts.
        self.latent_space = self.manifest.ancestor or self.hash
        self.prompts, self.mode_machines = self.manifest.prompts, tuple(self.manifest.mode_machines)
        # The robot to simulate it on. Where none was recorded, type 5 if it fits that.
        fitting = sorted(self.mode_machines, key=lambda machine: machine != robot.G1.mode_machine)
        self.robot_spec = [*self.manifest.robots, *map(robot.RobotSpec, fitting), robot.G1][0]
        self._on_machines: dict[int, Model] = {}

    @staticmethod
    def load(folder: str | Path | None = None) -> "Model":
        """Opens and verifies a bundle; by default the shipped one."""
        bundle = Bundle(bundle_folder(folder))
        return _ARCHITECTURES[bundle.manifest.architecture](bundle)

    def on_machine(self, mode_machine: int) -> "Model":
        """Itself, to be simulated on another of the machine types that it fits."""
        if mode_machine == self.robot_spec.mode_machine or mode_machine not in self.mode_machines:
            return self
        if mode_machine not in self._on_machines:
            other = self._on_machines[mode_machine] = copy.copy(self)
            other.robot_spec = robot.RobotSpec(mode_machine)
        return self._on_machines[mode_machine]

    @cached_property
    def walking_limits(self) -> Array:
        """The `velocity_limits` of whatever moves the robot without a preview."""
        return np.minimum(self.velocity_limits, [[FASTEST_WALK], [np.inf], [np.inf]])

    @abstractmethod
    def policy(self) -> Policy:
        """A new policy with an empty history."""

    @abstractmethod
    def posture_reader(self) -> Callable[[Array], Array]:
        """A quick function from a latent to the `postures_of` row that it asks for."""

    def pose_reader(self) -> Callable[[Array], Array] | None:
        """Likewise to the 29 joint angles that it asks for; None if a latent does not tell."""
        return None

    def velocity_reader(self) -> Callable[[Array], Array] | None:
        """Likewise to the forward and left velocity, in m/s."""
        return None

    def decode(self, latents: Array) -> Motion | None:
        """The motion that latents (T, D) ask for, from the origin; None if they do not tell."""
        return None

    def require(self, prompt: str) -> None:
        """Refuses a kind of prompt that this model cannot take."""
        self.manifest.require(prompt)

    @property
    def stand(self) -> Array:
        """The latent of the quiet stand."""
        return self._stand.copy()

    @cached_property
    def bank(self) -> Bank:
        self.require("reward")
        (qpos, qvel), (run,) = self._bank_states(), self._bundle.arrays(BANK, "run")
        prompts = (
            self._bundle.arrays(BANK, "prompts") if self._bundle.holds(BANK, "prompts") else ()
        )
        return Bank(qpos, qvel, self.encode(qpos, qvel), run.astype(int), *prompts)

    def encode(self, qpos: ArrayLike, qvel: ArrayLike) -> Array:
        """B(s), (N, latent_size), for states (N, 36) and (N, 35)."""
        if "motion" not in self.prompts:
            self.require("goal")
        qpos = checked_poses(qpos)
        qvel = finite_array(qvel, (len(qpos), robot.QVEL_SIZE), "qvel")
        latents = np.empty((len(qpos), self.latent_size), np.float32)
        for start in range(0, len(qpos), CHUNK):
            chunk = slice(start, start + CHUNK)
            latents[chunk] = self._encode(qpos[chunk], qvel[chunk])
        return latents

    def track(self, motion: Motion) -> Array:
        """One latent for every 20 ms of the motion."""
        self.require("motion")
        if not isinstance(motion, Motion):
            raise InputError("track takes a Motion: use Motion.load(path) or Motion(qpos, fps)")
        return self._track(motion)

    def goal(self, qpos: ArrayLike) -> Array:
        """The latent that holds a pose (36,). Its position and heading do not matter."""
        self.require("goal")
        pose = checked_poses(finite_array(qpos, (robot.QPOS_SIZE,), "qpos")[None])
        return self._goal(pose).astype(float)

    def velocity(self, vx: float, vy: float = 0.0, yaw_rate: float = 0.0) -> Array:
        """The latent that walks forward and left (m/s) and turns left (rad/s).

        Each part is clamped to `velocity_limits`. For every model, no velocity is the stand.
        """
        command = finite_array([vx, vy, yaw_rate], (3,), "the velocity")
        if np.abs(command).max() < STANDSTILL:
            return self.stand
        self.require("velocity")
        return self._velocity(command)

    def reward(self, reward: str | RewardFunction) -> Array:
        """The latent that earns a task name, an expression or f(qpos (N, 36), qvel (N, 35)).

        It is simulated first. One that falls, earns next to nothing or travels unasked is refused,
        and one that earns poorly gives a warning.
        """
        inference = infer(self, reward)
        if inference.note:
            warnings.warn(inference.note, PoorMatchWarning, stacklevel=2)
        return inference.z

    def blend(self, start: Array, end: Array, fraction: float) -> Array:
        """The latent `fraction` of the way from one to another."""
        return start + fraction * (end - start)

    def check_latent(self, z: ArrayLike) -> Array:
        """A latent from outside: refused unless finite and of our size, and shortened if long."""
        latent = finite_array(z, (self.latent_size,), "the latent")
        longest = self.latent_max_norm
        if math.hypot(*latent.tolist()) <= longest:
            return latent.copy()
        latent = np.clip(latent, -longest, longest)  # so that the norm cannot overflow
        return latent * (longest / max(float(np.linalg.norm(latent)), longest))

    def _bank_states(self) -> tuple[Array, Array]:
        qpos, qvel = self._bundle.arrays(BANK, "qpos", "qvel")
        return checked_poses(qpos), qvel

    # An architecture gives those of these that its prompts need.

    def _encode(self, qpos: Array, qvel: Array) -> Array:
        raise NotImplementedError

    def _track(self, motion: Motion) -> Array:
        raise NotImplementedError

    def _velocity(self, command: Array) -> Array:
        raise NotImplementedError

    def _goal(self, pose: Array) -> Array:
        return self._encode(pose, np.zeros((1, robot.QVEL_SIZE)))[0]
