"""Walking references recorded from the Holosoma policy."""

from pathlib import Path

import numpy as np

from bfm_core import Motion, robot
from bfm_core.model.contract import ActorMemory
from bfm_core.simulation import SimulatedRobot
from bfm_training.baselines import Holosoma

_COMMANDS_PER_ROLLOUT = 3
_STEPS_PER_COMMAND = 150


def walker_rollouts(policy: Path, count: int, rng: np.random.Generator) -> list[Motion]:
    """Rollouts that start standing and change to a random command every three seconds."""
    walker, simulated = Holosoma(policy).actor, SimulatedRobot()
    motions = []
    for _ in range(count):
        shape = (_COMMANDS_PER_ROLLOUT, 3)
        commands = rng.uniform(-1, 1, shape) * (rng.random(shape) < 0.55)
        simulated.reset(robot.stand_qpos())
        memory, poses = ActorMemory(), []
        for command in np.repeat(commands, _STEPS_PER_COMMAND, axis=0):
            targets, memory = walker.step(simulated.sense(), command, memory)
            simulated.step(targets)
            poses.append(simulated.qpos)
        if min(pose[2] for pose in poses) > 0.5:
            motions.append(Motion(poses, robot.CONTROL_RATE))
    return motions
