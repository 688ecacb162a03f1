"""The baseline policies as drivers of one simulated robot."""

from pathlib import Path
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.rollout import Driver
from bfm_core.simulation import Sensors
from bfm_training.baselines import Holosoma, Teacher, Twist2

MODEL, TEACHER, TWIST2, HOLOSOMA = "model", "teacher", "TWIST2", "Holosoma"


class Baselines:
    """The three policies in a folder."""

    def __init__(self, folder: Path) -> None:
        self._teacher = Teacher(folder / Teacher.FILE_NAME)
        self._twist2 = Twist2(folder / Twist2.FILE_NAME)
        self._holosoma = Holosoma(folder / Holosoma.FILE_NAME)

    def tracker(self, name: str, qpos: Array, qvel: Array) -> Driver:
        """TEACHER or TWIST2, following reference states at 50 Hz."""
        policy: Teacher | Twist2
        memory: Any
        if name == TEACHER:
            policy, memory, gains = self._teacher, np.zeros(robot.NUM_JOINTS), (robot.KP, robot.KD)
        else:
            policy, memory, gains = self._twist2, None, (Twist2.KP, Twist2.KD)
        reference = policy.reference(qpos, qvel)

        def act(step: int, sensors: Sensors) -> Array:
            nonlocal memory
            targets, memory = policy.step(reference[step], sensors, memory)
            return targets

        return Driver(act, *gains)

    def walker(self, command: Array) -> Driver:
        """HOLOSOMA, under a command of vx, vy and yaw rate."""
        action = np.zeros(robot.NUM_JOINTS)

        def act(step: int, sensors: Sensors) -> Array:
            nonlocal action
            targets, action = self._holosoma.step(command, step, sensors, action)
            return targets

        return Driver(act, robot.KP, robot.KD)
