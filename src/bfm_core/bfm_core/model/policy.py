"""The running policy: sensor readings and a latent in, joint targets out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnxruntime import InferenceSession

from bfm_core import robot
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.model.contract import Actor, ActorMemory
from bfm_core.model.manifest import Manifest
from bfm_core.model.observation import History
from bfm_core.robot.limiter import limit_targets

_SAME_TARGET = 1e-4  # rad; targets travel as float32
_OPTIONAL_ARRAYS = ("action", "targets", "heading")  # of a Memory


class Policy(ABC):
    """Holds one robot's history. Call `step` every 20 ms."""

    _latent_size: int
    inputs: Mapping[str, Array] = MappingProxyType({})  # the bundle's further ones, by name

    def set_input(self, name: str, values: ArrayLike | None) -> None:
        """Holds a further input, such as a height scan, until it is set again. None is zeros."""
        if name not in self.inputs:
            known = ", ".join(self.inputs) or "none"
            raise InputError(f"this model has no input {name!r}. It has: {known}")
        held = self.inputs[name]
        held[:] = 0.0 if values is None else finite_array(values, held.shape, name)

    @abstractmethod
    def reset(self) -> None:
        """Forgets the past."""

    @abstractmethod
    def follow(self, targets: Array) -> None:
        """Says which targets the motors were given after the last step, if not its own."""

    def step(
        self, quat: ArrayLike, gyro: ArrayLike, q: ArrayLike, dq: ArrayLike, z: ArrayLike
    ) -> Array:
        """29 joint targets in radians, already limited, for the model's gains.

        `quat` is the pelvis's orientation (wxyz; heading does not matter) and `gyro` its angular
        velocity in its own frame. Input that is not finite is refused and leaves no trace.
        """
        quat = finite_array(quat, (4,), "quat")
        gyro = finite_array(gyro, (3,), "gyro")
        q = finite_array(q, (robot.NUM_JOINTS,), "q")
        dq = finite_array(dq, (robot.NUM_JOINTS,), "dq")
        z = finite_array(z, (self._latent_size,), "z")
        self.observe(quat, gyro, q, dq)
        return self.act(z)

    @abstractmethod
    def observe(self, quat: Array, gyro: Array, q: Array, dq: Array) -> None:
        """The first half of `step`, unchecked. It alone keeps a standby policy's history fresh."""

    @abstractmethod
    def act(self, z: Array) -> Array:
        """The second half of `step`, unchecked."""

    @abstractmethod
    def memory(self) -> dict[str, Any]:
        """All that it carries from one step to the next, as values that JSON can hold."""

    @abstractmethod
    def restore(self, memory: dict[str, Any]) -> None:
        """Goes on from the `memory` of a policy of the same model."""


class ClockedPolicy(Policy):
    """Of the shipped architecture, which runs its own gait clock."""

    def __init__(self, graph: InferenceSession, manifest: Manifest) -> None:
        self._graph = graph
        self._latent_size = manifest.latent_size
        self._kp, self._kd = np.array(manifest.kp), np.array(manifest.kd)
        self._history = History(1, manifest.history_lags, manifest.history_fading)
        self.inputs = {name: np.zeros(width, np.float32) for name, width in manifest.inputs.items()}

    def reset(self) -> None:
        self._history.reset()
        for values in self.inputs.values():
            values[:] = 0.0

    def follow(self, targets: Array) -> None:
        self._history.previous_targets[:] = targets

    def observe(self, quat: Array, gyro: Array, q: Array, dq: Array) -> None:
        self._seen = self._history.observe(quat[None], gyro[None], q[None], dq[None]), q, dq

    def act(self, z: Array) -> Array:
        observation, q, dq = self._seen
        if self.inputs:
            observation = np.concatenate([observation[0], *self.inputs.values()])[None]
        feed = {"observation": observation, "z": z[None].astype(np.float32)}
        wanted, cadence = self._graph.run(None, feed)
        targets = limit_targets(wanted[0], q, dq, self._kp, self._kd)
        self._history.advance(targets, cadence[0])
        return targets

    def memory(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in self._arrays().items()}

    def restore(self, memory: dict[str, Any]) -> None:
        for name, values in self._arrays().items():
            values[:] = memory[name]

    def _arrays(self) -> dict[str, Array]:
        further = {f"input {name}": values for name, values in self.inputs.items()}
        return {name: getattr(self._history, name) for name in History.STATE} | further


class ContractPolicy(Policy):
    """Of any graph that has a contract. Until it first acts, its latent counts as `stand`."""

    def __init__(self, actor: Actor, stand: Array) -> None:
        self._actor, self._stand = actor, stand
        self._latent_size = len(stand)
        self.reset()

    def reset(self) -> None:
        self._memory, self._z = ActorMemory(), self._stand
        self._unanswered: tuple[Array, ...] = ()

    def follow(self, targets: Array) -> None:
        self._remember_unanswered()
        memory, action = self._memory, self._actor.action_for(targets, self._z)
        obeyed = np.zeros(robot.NUM_JOINTS, bool)
        if memory.action is not None and memory.targets is not None:
            # It was trained on its own raw actions, even those that a limit then cut.
            obeyed = np.abs(targets - memory.targets) < _SAME_TARGET
            action = np.where(obeyed[self._actor.contract.motors], memory.action, action)
        heading = memory.heading if obeyed.any() else None  # it goes on from where it is left
        self._memory = memory._replace(action=action, targets=np.array(targets), heading=heading)

    def observe(self, quat: Array, gyro: Array, q: Array, dq: Array) -> None:
        self._remember_unanswered()
        self._unanswered = tuple(np.array(reading) for reading in (quat, gyro, q, dq))

    def act(self, z: Array) -> Array:
        sensors, self._unanswered, self._z = self._unanswered, (), np.array(z)
        wanted, memory = self._actor.step(sensors, self._z, self._memory)
        contract = self._actor.contract
        targets = limit_targets(wanted, sensors[2], sensors[3], contract.kp, contract.kd)
        # A recurrent graph would never be rid of a NaN. The monitor refuses these targets.
        sound = np.isfinite(wanted).all()
        self._memory = memory._replace(targets=targets.copy()) if sound else ActorMemory()
        return targets

    def memory(self) -> dict[str, Any]:
        memory = self._memory
        arrays = {name: getattr(memory, name) for name in _OPTIONAL_ARRAYS}
        return {
            **{name: values.tolist() for name, values in arrays.items() if values is not None},
            "frames": [np.array(frames).tolist() for frames in memory.frames],
            "outputs": {name: values.tolist() for name, values in memory.outputs.items()},
            "steps": memory.steps,
            "z": self._z.tolist(),
            "unanswered": [reading.tolist() for reading in self._unanswered],
        }

    def restore(self, memory: dict[str, Any]) -> None:
        arrays: dict[str, Any] = {n: np.array(memory[n]) for n in _OPTIONAL_ARRAYS if n in memory}
        self._memory = ActorMemory(
            frames=tuple(tuple(np.array(frames)) for frames in memory["frames"]),
            outputs={name: np.array(values) for name, values in memory["outputs"].items()},
            steps=memory["steps"],
            **arrays,
        )
        self._z = np.array(memory["z"])
        self._unanswered = tuple(map(np.array, memory["unanswered"]))

    def _remember_unanswered(self) -> None:
        """A frame of history may hold the latent, so it waits for `act` if that comes."""
        if self._unanswered:
            self._memory = self._actor.observe(self._unanswered, self._z, self._memory)[1]
            self._unanswered = ()
