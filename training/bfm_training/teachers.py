"""What `--teacher` names for `distill` and `bfm dataset`: the wbc tracker, or a `track` bundle."""

from pathlib import Path

import numpy as np

from bfm_core import InputError, robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.bundle import Bundle
from bfm_core.model.features import FEATURES, state_features
from bfm_core.robot.limiter import limit_targets
from bfm_core.simulation import Sensors
from bfm_training.baselines import Teacher

NAME = "bfm-track"  # in the contract of every such bundle


class TrackerTeacher:
    """It is driven as `Teacher` is. Its action is its targets less the reference's angles."""

    def __init__(self, folder: Path) -> None:
        bundle = Bundle(folder)
        contract = getattr(bundle.manifest, "contract", {})
        if contract.get("name") != NAME:
            raise InputError(f"{folder} is not a bundle that `bfm train track` made")
        self.ahead: list[int] = contract["inputs"]["reference"][0]["ahead"]
        self._graph = bundle.policy

    def reference(self, qpos: Array, qvel: Array) -> Array:
        """Its view (T, 77 x ahead) of consecutive states."""
        later = np.minimum(np.arange(len(qpos))[:, None] + self.ahead, len(qpos) - 1)
        return state_features(qpos, qvel)[later].reshape(len(qpos), -1)

    def step(self, reference: Array, sensors: Sensors, action: Array) -> tuple[Array, Array]:
        """Joint targets, and the action to pass to the next step (zeros at the first)."""
        quat, gyro, q, dq = sensors
        previous = action + reference[..., FEATURES["joint_angles"]]
        senses = np.concatenate([gyro, rotations.gravity(quat), q, dq, previous], axis=-1)
        inputs = {"senses": senses, "reference": reference}
        feed = {name: np.atleast_2d(values).astype(np.float32) for name, values in inputs.items()}
        wanted = self._graph.run(None, feed)[0].reshape(q.shape)
        targets = limit_targets(wanted, q, dq, robot.KP, robot.KD)
        return targets, self.action_for(reference, targets)

    def action_for(self, reference: Array, targets: Array) -> Array:
        """The action that would have given `targets`, for when another policy is driving."""
        return targets - reference[..., FEATURES["joint_angles"]]


AnyTeacher = Teacher | TrackerTeacher


def open_teacher(path: Path) -> AnyTeacher:
    """What `--teacher` names: a folder is a bundle, and a file the wbc tracker."""
    return TrackerTeacher(path) if path.is_dir() else Teacher(path)
