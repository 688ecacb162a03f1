"""The prompt `sway`: turn at the waist from side to side, `speed` times a second."""

import numpy as np

from bfm_controller.latent_trajectory import Request
from bfm_core import Model, robot


def sway(model: Model, request: Request) -> Request:
    seconds = np.arange(0, 4, 0.02)
    qpos = np.tile(robot.stand_qpos(), (len(seconds), 1))
    waist = 7 + robot.JOINT_NAMES.index("waist_yaw_joint")
    qpos[:, waist] = 0.5 * np.sin(2 * np.pi * (request.speed or 0.5) * seconds)
    return Request("motion", qpos=qpos.ravel(), fps=50)
