"""Reads from a latent, whatever prompt it came from, whether it asks for the floor."""

import math
from functools import lru_cache

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.motion.posture import UPRIGHT_HEIGHT, UPRIGHT_TILT


class Intent:
    def __init__(self, model: Model) -> None:
        self._posture = model.posture_reader()

    def is_floor_work(self, z: Array) -> bool:
        height, uprightness = self._posture(z).tolist()
        return height < UPRIGHT_HEIGHT or uprightness < math.cos(UPRIGHT_TILT)


intent_of = lru_cache(maxsize=1)(Intent)
