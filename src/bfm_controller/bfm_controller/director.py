"""Chooses the latent of each control step. No I/O; times are on the robot's clock, in seconds."""

import numpy as np

from bfm_controller.encoding import DEFAULT_BLEND, Performance
from bfm_controller.streams import Stream, accelerate
from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE


class Director:
    """Follows a performance, else `teleop`, else the latent stream, else `cmd_vel`, else stands.

    Every change between these blends from the latent that was in use.
    """

    def __init__(self, model: Model) -> None:
        self.cmd_vel, self.steering, self.latent = Stream(), Stream(), Stream()
        self.teleop = Stream()
        self.performance: Performance | None = None
        self._model = model
        self._now = 0.0
        self._z = self._blend_from = self._stand = model.stand
        self._blend_start, self._blend_time = float("-inf"), DEFAULT_BLEND
        self._reached: Array | None = None
        self.velocity = np.zeros(3)
        self.following_latents = False

    @property
    def blending(self) -> bool:
        return self._now < self._blend_start + self._blend_time

    @property
    def elapsed(self) -> float:
        """Seconds of the performance played; it waits on its first latent while blending in."""
        return max(0.0, self._now - self._blend_start - self._blend_time)

    def play(self, performance: Performance) -> None:
        self.performance = performance
        self.steering = Stream()  # an earlier caller's velocity is not this one's
        self._begin_blend(performance.blend_in)

    def end(self) -> None:
        """Leave the performance, if there is one."""
        if self.performance:
            self._begin_blend(self.performance.blend_out)
            self.performance = None
            self.velocity = np.zeros(3)

    def stop(self) -> None:
        """Return to the stand, whatever is playing or streaming."""
        self.end()
        for stream in (self.teleop, self.latent, self.cmd_vel):
            stream.mute()

    def step(self, now: float) -> Array:
        self._now = now
        if self.performance and 0 < self.performance.duration <= self.elapsed:
            self.end()
        wanted = self._perform(self.performance) if self.performance else self._follow_streams()
        fraction = min(max((now - self._blend_start) / self._blend_time, 0.0), 1.0)
        if fraction < 1 or wanted is not self._reached:  # a held latent is not checked again
            eased = fraction**2 * (3 - 2 * fraction)
            self._z = self._model.blend(self._blend_from, self._model.check_latent(wanted), eased)
            self._reached = wanted if fraction == 1 else None
        return self._z

    def _begin_blend(self, seconds: float) -> None:
        self._blend_from, self._blend_start, self._blend_time = self._z, self._now, seconds

    def _perform(self, performance: Performance) -> Array:
        index = min(round(self.elapsed * CONTROL_RATE), len(performance.latents) - 1)
        z = performance.latents[index]
        return z + self._walk(self.steering) if performance.steered else z

    def _follow_streams(self) -> Array:
        by_hand = self.teleop.get(self._now) is not None
        z = None if by_hand else self.latent.get(self._now)
        if (z is not None) != self.following_latents:
            self.following_latents = z is not None
            self.velocity = np.zeros(3)
            self._begin_blend(DEFAULT_BLEND)
        return self._walk(self.teleop if by_hand else self.cmd_vel) if z is None else z

    def _walk(self, stream: Stream) -> Array:
        asked = stream.get(self._now)
        if asked is None and not any(self.velocity.tolist()):
            return self._stand
        wanted = np.zeros(3) if asked is None else np.clip(asked, *self._model.velocity_limits.T)
        self.velocity = accelerate(self.velocity, wanted)
        return self._model.velocity(*self.velocity)
