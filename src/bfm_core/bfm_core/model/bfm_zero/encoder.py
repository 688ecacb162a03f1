"""The backward encoder, B: from states and motions to latents on the sphere."""

from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model.bfm_zero.features import FEATURES, robot_features
from bfm_core.model.bfm_zero.references import released_features
from bfm_core.model.contract.values import Value
from bfm_core.model.graphs import port_width
from bfm_core.model.model import CHUNK
from bfm_core.motion import Motion


def project(latents: Array) -> Array:
    """Onto the sphere whose radius is the square root of their size."""
    lengths = np.linalg.norm(latents, axis=-1, keepdims=True)
    return latents * (latents.shape[-1] ** 0.5 / np.maximum(lengths, 1e-12))


class BackwardEncoder:
    def __init__(self, graph: InferenceSession, settings: Any, default_pose: Array) -> None:
        """`settings` is the manifest's `encoder`."""
        if [port_width(port) for port in graph.get_inputs()] != [FEATURES.size]:
            raise InputError(f"the encoder must have one input, of {FEATURES.size} values")
        self._graph, self._port, self._pose = graph, graph.get_inputs()[0].name, default_pose
        values = Value(settings, "encoder")
        values.allow("references", "tracking_weights")
        self._released = values["references"].choice(("released", "robot")) == "released"
        self._weights = [weight.number(1e-3) for weight in values["tracking_weights"].items()]

    def of_robot(self, qpos: Array, qvel: Array) -> Array:
        """B (N, Z) of states that the robot is in, as rewards need it."""
        chunks = [slice(start, start + CHUNK) for start in range(0, len(qpos), CHUNK)]
        return np.vstack([self._run(robot_features(qpos[c], qvel[c], self._pose)) for c in chunks])

    def of_reference(self, motion: Motion) -> Array:
        """B (T, Z) for every 20 ms of a motion that the robot is to follow."""
        frames = motion.resampled(robot.CONTROL_RATE)
        if not self._released:
            return self.of_robot(frames.qpos, frames.qvel)
        seconds = np.arange(len(frames)) / robot.CONTROL_RATE
        chunks = np.split(seconds, range(CHUNK, len(seconds), CHUNK))
        return np.vstack([self._run(released_features(motion, c, self._pose)) for c in chunks])

    def goal(self, qpos: Array) -> Array:
        return project(self.of_reference(Motion(qpos))[0].astype(float))

    def track(self, motion: Motion) -> Array:
        """Each step gets the weighted frames after it; near the end, those that are left."""
        frames = self.of_reference(motion)
        latents = np.zeros_like(frames)
        for ahead, weight in enumerate(self._weights, 1):
            latents[:-ahead] += weight * frames[ahead:]
        latents[-1] = frames[-1]
        return project(latents)

    def _run(self, features: Array) -> Array:
        return self._graph.run(None, {self._port: features})[0]
