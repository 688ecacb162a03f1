"""Chooses the latent of each control step. No I/O; times are on the robot's clock, in seconds."""

from collections.abc import Callable

import numpy as np

from bfm_controller.latent_trajectory import DEFAULT_BLEND, LatentTrajectory
from bfm_controller.partial_goals import LiveTargets
from bfm_controller.streams import Stream
from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.generative import Behaviour, Situation
from bfm_core.model.velocity_map import accelerate
from bfm_core.robot import CONTROL_RATE


class PromptMux:
    """Follows a trajectory, else `teleop`, else the latent stream, else `cmd_vel`, else stands.

    Live targets come after the latent stream, and walk at the velocity of `teleop` or `cmd_vel`.
    Every change between these blends from the latent that was in use. `note` is what the newest
    behaviour could not do as asked, and `failure` why it could not go on. Every streamed
    velocity passes through `limit`.
    """

    def __init__(self, model: Model) -> None:
        self.cmd_vel, self.steering, self.latent = Stream(), Stream(), Stream()
        self.teleop, self.targets = Stream(), LiveTargets(model)
        self.trajectory: LatentTrajectory | None = None
        self.note = self.failure = ""
        self._behaviour: Behaviour | None = None
        self._model = model
        self._now = 0.0
        self._z = self._blend_from = self._stand = model.stand
        self._blend_start, self._blend_time = float("-inf"), DEFAULT_BLEND
        self._reached: Array | None = None
        self.velocity = np.zeros(3)
        self.asked: Array | None = None  # the velocity that the last step took from a stream
        self.following_latents = False
        self.limit: Callable[[Array], Array] = lambda velocity: velocity

    @property
    def blending(self) -> bool:
        return self._now < self._blend_start + self._blend_time

    @property
    def is_closed_loop(self) -> bool:
        """Whether the latents depend on the robot's state."""
        return bool(self._behaviour or self.targets.inpainter)

    @property
    def elapsed(self) -> float:
        """Seconds of the trajectory played; it waits on its first latent while blending in."""
        return max(0.0, self._now - self._blend_start - self._blend_time)

    @property
    def played(self) -> float:
        """Seconds since the trajectory began to blend in."""
        return self._now - self._blend_start

    def stream(self, name: str) -> Stream:
        """By its attribute's name, or that of the body whose target it holds."""
        return self.targets.streams.get(name) or getattr(self, name)

    def play(self, trajectory: LatentTrajectory) -> None:
        self.trajectory, self.note, self.failure = trajectory, "", ""
        self._behaviour = trajectory.start(self._model) if trajectory.start else None
        self.targets.inpainter = None
        self.steering = Stream()  # an earlier caller's velocity is not this one's
        self._begin_blend(trajectory.blend_in)

    def end(self) -> None:
        """Leave the trajectory, if there is one."""
        if self.trajectory:
            self._begin_blend(self.trajectory.blend_out)
            self.trajectory = self._behaviour = None
            self.velocity = np.zeros(3)

    def stop(self, velocities: bool = True) -> None:
        """Return to the stand, whatever is playing or streaming. The velocities may be left."""
        self.end()
        self.latent.mute()
        if velocities:
            for stream in (self.teleop, self.cmd_vel, *self.targets.streams.values()):
                stream.mute()

    def step(self, now: float, situation: Situation | None = None) -> Array:
        """Behaviours and live targets need the `situation`."""
        self._now, self.asked = now, None
        if self.trajectory and self._is_over(self.trajectory):
            self.end()
        try:
            wanted = self._choose(situation)
        except BfmError as error:
            self.failure, wanted = str(error), self._stand
            self.stop()
        fraction = min(max((now - self._blend_start) / self._blend_time, 0.0), 1.0)
        if fraction < 1 or wanted is not self._reached:  # a held latent is not checked again
            eased = fraction**2 * (3 - 2 * fraction)
            self._z = self._model.blend(self._blend_from, self._model.check_latent(wanted), eased)
            self._reached = wanted if fraction == 1 else None
        return self._z

    def _begin_blend(self, seconds: float) -> None:
        self._blend_from, self._blend_start, self._blend_time = self._z, self._now, seconds

    def _is_over(self, trajectory: LatentTrajectory) -> bool:
        if trajectory.duration:
            return trajectory.duration <= self.elapsed
        return bool(self._behaviour and self._behaviour.done)

    def _choose(self, situation: Situation | None) -> Array:
        if not self.trajectory:
            return self._follow_streams(situation)
        if not self._behaviour:
            return self._perform(self.trajectory)
        assert situation
        self._behaviour.steer(self._asked(self.steering, self.cmd_vel))
        z, self.note = self._behaviour.step(situation), self._behaviour.note
        return z

    def _asked(self, *streams: Stream) -> Array:
        """The velocity of the first stream that has one."""
        values = (stream.get(self._now) for stream in streams)
        return self.limit(next((value for value in values if value is not None), np.zeros(3)))

    def _perform(self, trajectory: LatentTrajectory) -> Array:
        index = min(round(self.elapsed * CONTROL_RATE), len(trajectory.latents) - 1)
        z = trajectory.latents[index]
        return z + self._walk(self.steering) if trajectory.steered else z

    def _follow_streams(self, situation: Situation | None) -> Array:
        by_hand = self.teleop.get(self._now) is not None
        z = None if by_hand else self.latent.get(self._now)
        if (z is not None) != self.following_latents:
            self.following_latents = z is not None
            self.velocity = np.zeros(3)
            self._begin_blend(DEFAULT_BLEND)
        targets = self.targets
        if z is None and situation and targets.are_coming(self._now):
            if not targets.inpainter:
                self._begin_blend(DEFAULT_BLEND)
                self.failure, self.velocity = "", np.zeros(3)
            z = targets.step(self._now, situation, self._asked(self.teleop, self.cmd_vel))
            self.note = targets.inpainter.note if targets.inpainter else ""
        elif targets.inpainter:
            targets.inpainter = None
            self._begin_blend(targets.blend_out)
        return self._walk(self.teleop if by_hand else self.cmd_vel) if z is None else z

    def _walk(self, stream: Stream) -> Array:
        asked, limits = stream.get(self._now), self._model.velocity_limits
        self.asked = asked = None if asked is None else self.limit(np.clip(asked, *limits.T))
        if asked is None and not any(self.velocity.tolist()):
            return self._stand
        wanted = np.zeros(3) if asked is None else asked
        self.velocity = accelerate(self.velocity, wanted)
        return self._model.velocity(*self.velocity)
