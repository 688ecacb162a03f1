"""What the robot is doing when a fault strikes."""

import numpy as np

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_core import Model, Motion, robot
from bfm_core.arrays import Array

ACTIVITIES = ("standing", "walking", "dancing")
DANCE_TIME = 14.0  # s, which outlasts the slowest fault
_SWING = robot.per_joint(0.0, shoulder_pitch=0.9, shoulder_roll=0.4, elbow=0.6, waist_yaw=0.4)
_RAISED = robot.per_joint(
    0.0, shoulder_pitch=-1.0, left_shoulder_roll=0.6, right_shoulder_roll=-0.6, elbow=-0.5
)
_STEPS = np.array([0.4, 0.3, 1.2])  # m/s, m/s and rad/s


def trajectory(activity: str, model: Model, rng: np.random.Generator) -> LatentTrajectory:
    if activity == "dancing":
        return LatentTrajectory(dance(model, rng), 0.0)
    velocity = (rng.uniform(0.4, 0.8), 0.0, rng.uniform(-0.4, 0.4))
    return LatentTrajectory(
        (model.stand if activity == "standing" else model.velocity(*velocity))[None], 0.0
    )


def dance(model: Model, rng: np.random.Generator) -> Array:
    """Latents of a made-up dance: arms and waist swing to a beat, over steps and turns."""
    bar = round(rng.uniform(1.6, 2.4) * robot.CONTROL_RATE)
    phase = 2 * np.pi * np.arange(bar)[:, None] / bar
    beats, shifts = (
        rng.integers(1, 3, robot.NUM_JOINTS),
        rng.uniform(0, 2 * np.pi, robot.NUM_JOINTS),
    )
    qpos = np.tile(robot.stand_qpos(), (bar, 1))
    qpos[:, 7:] += _RAISED + _SWING * np.sin(beats * phase + shifts)
    upper_body = model.track(Motion(qpos, robot.CONTROL_RATE))[:bar] - model.stand
    velocities = _STEPS * np.sin(phase + rng.uniform(0, 2 * np.pi, 3))
    latents = upper_body + np.array([model.velocity(*each) for each in velocities])
    return np.resize(latents, (round(DANCE_TIME * robot.CONTROL_RATE), model.latent_size))
