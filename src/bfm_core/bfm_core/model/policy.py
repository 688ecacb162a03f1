"""The running policy: sensor readings and a latent in, joint targets out."""

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot
from bfm_core.arrays import Array, finite_array
from bfm_core.model.bundle import Bundle
from bfm_core.model.observation import History
from bfm_core.robot.limiter import limit_targets


class Policy:
    """Holds one robot's history. Call `step` every 20 ms."""

    def __init__(self, bundle: Bundle) -> None:
        self._graph = bundle.policy
        self._latent_size = bundle.manifest.latent_size
        self._kp, self._kd = np.array(bundle.manifest.kp), np.array(bundle.manifest.kd)
        self._history = History(1, bundle.manifest.history_lags, bundle.manifest.history_fading)

    def reset(self) -> None:
        self._history.reset()

    def follow(self, targets: Array) -> None:
        """Says which targets the motors were given after the last step, if not its own."""
        self._history.previous_targets[:] = targets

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

    def observe(self, quat: Array, gyro: Array, q: Array, dq: Array) -> None:
        """The first half of `step`, unchecked. It alone keeps a standby policy's history fresh."""
        self._seen = self._history.observe(quat[None], gyro[None], q[None], dq[None]), q, dq

    def act(self, z: Array) -> Array:
        """The second half of `step`, unchecked."""
        observation, q, dq = self._seen
        inputs = {"observation": observation, "z": z[None].astype(np.float32)}
        wanted, cadence = self._graph.run(None, inputs)
        targets = limit_targets(wanted[0], q, dq, self._kp, self._kd)
        self._history.advance(targets, cadence[0])
        return targets
