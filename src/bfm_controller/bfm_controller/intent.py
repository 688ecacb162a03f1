"""Reads from a latent, whatever prompt it came from, whether it asks for the floor."""

from functools import lru_cache

import numpy as np

from bfm_controller.encoding import UPRIGHT_HEIGHT, UPRIGHT_TILT
from bfm_core import Model, rotations
from bfm_core.arrays import Array

SAMPLES = 3000


class Intent:
    """A latent is a mean of encoded states, so a linear fit to the bank gives their mean pose."""

    def __init__(self, model: Model) -> None:
        bank = model.bank
        some = slice(None, None, 1 + len(bank.z) // SAMPLES)
        qpos, latents = bank.qpos[some], bank.z[some].astype(float)
        pose = np.stack([qpos[:, 2], -rotations.gravity(qpos[:, 3:7])[:, 2]], axis=1)
        inputs = np.hstack([latents, np.ones((len(latents), 1))])
        fit = np.linalg.lstsq(inputs, pose, rcond=1e-5)[0]
        self._weights, self._offset = fit[:-1], fit[-1]

    def is_floor_work(self, z: Array) -> bool:
        height, uprightness = (z @ self._weights + self._offset).tolist()
        return height < UPRIGHT_HEIGHT or uprightness < np.cos(UPRIGHT_TILT)


intent_of = lru_cache(maxsize=1)(Intent)
