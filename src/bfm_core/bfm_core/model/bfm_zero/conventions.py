"""What a model of this architecture was trained with, which its weights do not tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.bfm_zero.features import GYRO_SCALE
from bfm_core.model.contract import FORMAT, FORMAT_VERSION, PROMPT_KINDS

ACTION_GAIN = 5.0
HISTORY_FRAMES = 4


@dataclass(frozen=True)
class Conventions:
    """Arrays are in motor order. A target is default_pose + ACTION_GAIN x action_scale x action."""

    default_pose: Array
    action_scale: Array
    kp: Array
    kd: Array
    mode_machines: Sequence[int]
    history_lag: int  # the age, in control steps, of the newest frame of history
    clip_to_range: bool  # targets, to the joints' ranges
    released_references: bool  # B is shown motions as in `references.py`
    tracking_weights: Sequence[float]  # of the frames after the present one, in a motion's latent

    def contract(
        self, name: str, licence: str, ports: tuple[str, str], latent_size: int
    ) -> dict[str, Any]:
        """The actor's contract, given the names of its graph's input and output."""
        pose = _listed(self.default_pose)
        angles = {"term": "joint_angles", "minus": pose, "scale": 1}
        speeds, gravity = {"term": "joint_speeds", "scale": 1}, {"term": "gravity", "scale": 1}
        gyro = {"term": "gyro", "scale": GYRO_SCALE}
        action = {"term": "previous_clipped_action", "scale": ACTION_GAIN}
        lags = [self.history_lag + age for age in range(HISTORY_FRAMES)]
        history = [
            {"history": [term], "lags": lags, "fill": "zeros"}
            for term in (action, gyro, angles, speeds, gravity)
        ]
        latent = {"term": "latent", "size": latent_size}
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "name": name,
            "licence": licence,
            "kind": "bfm-zero",
            "prompts": list(PROMPT_KINDS),
            "control_rate": robot.CONTROL_RATE,
            "mode_machines": list(self.mode_machines),
            "joint_order": "unitree",
            "kp": _listed(self.kp),
            "kd": _listed(self.kd),
            "inputs": {ports[0]: [angles, speeds, gravity, gyro, action, *history, latent]},
            "action": {
                "output": ports[1],
                "clip": 1,
                "scale": _listed(ACTION_GAIN * np.asarray(self.action_scale)),
                "offset": pose,
                "clip_to_range": self.clip_to_range,
            },
        }

    def encoder(self) -> dict[str, Any]:
        """The manifest's field of that name."""
        return {
            "references": "released" if self.released_references else "robot",
            "tracking_weights": _listed(np.array(self.tracking_weights)),
        }


def _listed(values: Array) -> list[float]:
    return np.asarray(values, float).round(7).tolist()
