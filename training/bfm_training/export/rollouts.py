"""Runs the trained policy on given latents, undisturbed, to see what it really does."""

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.limiter import limit_targets
from bfm_training.env.physics import NOMINAL, RobotBatch
from bfm_training.networks.actor import Actor, new_history


def hold_latents(
    actor: Actor, latents: Array, recorded: range, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each robot starts standing, and gets its latent at once.

    Returns qpos (robots, len(recorded), 36) and qvel after the recorded control steps.
    """
    count = len(latents)
    robots, history = RobotBatch(count, NOMINAL, rng), new_history(count)
    standing = np.tile(robot.stand_qpos(), (count, 1))
    robots.reset(np.arange(count), standing, np.zeros((count, robot.QVEL_SIZE)))
    history.phase = rng.random(count)
    poses, velocities = [], []
    for step in range(recorded.stop):
        sensors = robots.sense()
        wanted, cadence = actor.act(history.observe(*sensors), latents)
        targets = limit_targets(wanted, sensors.q, sensors.dq, robot.KP, robot.KD)
        history.advance(targets, cadence)
        robots.step(targets)
        if step in recorded:
            poses.append(robots.qpos.copy())
            velocities.append(robots.qvel.copy())
    return np.stack(poses, axis=1), np.stack(velocities, axis=1)
