"""Leads from the stand into a motion and back, within the floor that the motion itself covers.

A clip is often cut from the middle of a run. A blend to its first latent would run for as long as
the blend lasts, and the robot would need metres more to stop from its last. So a motion speeds up
and slows down within its own time, and a blend is short if it travels.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.motion import Motion
from bfm_core.playback.drift import route_of
from bfm_core.playback.playable import Playable, intent_of
from bfm_core.playback.player import DEFAULT_BLEND, LatentSequence

LONGEST_BLEND = 2.0  # s
JOINT_SPEED = 1.0  # rad/s, in a blend, of the joint that has farthest to go
BLEND_TRAVEL = 0.4  # m that the speed at one end would cover in the time of its blend
FASTEST_START, FASTEST_END = 2.0, 0.25  # m/s
ACCELERATION, BRAKING_LAG = 4.0, 0.4  # m/s^2, and s by which the robot follows a slowing latent
_STEP = 15  # control periods over which a speed is averaged


def motion_sequence(model: Playable, motion: Motion) -> LatentSequence:
    """A motion as the controller plays it."""
    latents = model.track(motion)
    frames = motion.resampled(robot.CONTROL_RATE)
    velocities = uniform_filter1d(frames.qvel[:, :2], _STEP, axis=0, mode="nearest")
    speeds = np.linalg.norm(velocities, axis=1)
    route = route_of(frames)
    if len(latents) == 1:  # a motion ends, however short it is
        latents, speeds, route = (np.repeat(each, 2, axis=0) for each in (latents, speeds, route))
    blend_in, blend_out = map(blend_time, motion.qpos[[0, -1]])
    return replace(ramped(model, latents, blend_in, blend_out, speeds), route=route)


def ramped(
    model: Playable, latents: Array, blend_in: float, blend_out: float, speeds: Array | None = None
) -> LatentSequence:
    """Drawn toward the stand where they start or end too fast. `speeds` are theirs, in m/s."""
    intent = intent_of(model)
    if speeds is None:
        speeds = uniform_filter1d([intent.speed(z) for z in latents], _STEP, mode="nearest")
    times = np.arange(len(latents)) / robot.CONTROL_RATE
    braking = np.maximum(ACCELERATION * (times[::-1] - BRAKING_LAG), FASTEST_END)
    allowed = np.minimum(FASTEST_START + ACCELERATION * times, braking)
    latents, stand = latents.copy(), model.stand
    for row in np.flatnonzero(speeds > allowed):
        if not intent.is_floor_work(latents[row]):  # there is no balance half-way to the stand
            latents[row] = model.blend(stand, latents[row], allowed[row] / speeds[row])
    first, last = np.minimum(speeds, allowed)[[0, -1]]
    duration = len(latents) / robot.CONTROL_RATE
    return LatentSequence(latents, duration, shortened(blend_in, first), shortened(blend_out, last))


def blend_time(qpos: Array) -> float:
    """How long to take between the stand and a pose."""
    farthest = np.abs(qpos[7:] - robot.STAND_POSE).max()
    return float(np.clip(farthest / JOINT_SPEED, DEFAULT_BLEND, LONGEST_BLEND))


def shortened(blend: float, speed: float) -> float:
    """A blend's time in s, if it leads to or from a speed in m/s."""
    return float(min(blend, max(BLEND_TRAVEL / max(speed, 1e-6), DEFAULT_BLEND)))
