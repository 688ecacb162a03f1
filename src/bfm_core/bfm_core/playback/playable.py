"""What playback needs of a model, and what it reads from that model's latents."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from bfm_core.arrays import Array
from bfm_core.motion import Motion
from bfm_core.motion.posture import UPRIGHT_HEIGHT, UPRIGHT_TILT
from bfm_core.rollout import Promptable


class Playable(Promptable, Protocol):
    """The part of `Model`, which is built on this package."""

    @property
    def prompts(self) -> Collection[str]: ...
    @property
    def stand(self) -> Array: ...
    def __hash__(self) -> int: ...
    def encode(self, qpos: Array, qvel: Array) -> Array: ...
    def goal(self, qpos: Array) -> Array: ...
    def track(self, motion: Motion) -> Array: ...
    def decode(self, latents: Array) -> Motion | None: ...
    def blend(self, start: Array, end: Array, fraction: float) -> Array: ...
    def check_latent(self, z: Array) -> Array: ...
    def posture_reader(self) -> Callable[[Array], Array]: ...
    def velocity_reader(self) -> Callable[[Array], Array] | None: ...


class Intent:
    """What a latent asks for, whatever prompt it came from."""

    def __init__(self, model: Playable) -> None:
        self._posture, self._velocity = model.posture_reader(), model.velocity_reader()

    def speed(self, z: Array) -> float:
        """Over the floor, in m/s; 0 if this model's latents do not tell."""
        return math.hypot(*self._velocity(z)) if self._velocity else 0.0

    def sinks_and_tips(self, z: Array) -> tuple[bool, bool]:
        """Whether the pelvis is to be low, and whether it is to be far from upright."""
        height, uprightness = self._posture(z).tolist()
        return height < UPRIGHT_HEIGHT, uprightness < math.cos(UPRIGHT_TILT)

    def is_floor_work(self, z: Array) -> bool:
        return any(self.sinks_and_tips(z))


intent_of = lru_cache(maxsize=2)(Intent)


def segment_at(
    time: float, times: Sequence[float], latents: Sequence[Array]
) -> tuple[Array, Array, float]:
    """The two latents that `time` lies between, and its fraction of the way. The ends are held."""
    place = float(np.interp(time, times, range(len(times))))
    index = min(int(place), len(times) - 2)
    return latents[index], latents[index + 1], place - index
