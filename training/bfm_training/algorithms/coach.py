"""The teacher's labels, made better than the teacher's own behaviour by four corrections."""

from pathlib import Path

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_core.robot.limiter import limit_targets
from bfm_core.simulation import Sensors
from bfm_training import mirror
from bfm_training.algorithms.balancer import Balancer
from bfm_training.baselines import Teacher
from bfm_training.env.environment import Environment
from bfm_training.references.library import Kind

_CUE_ANGLES, _CUE_VELOCITY = slice(10, 39), [1, 2, 6]

# In gaits and poses the teacher is shown its reference pushed past the robot's error by these
# gains. It oscillates at about twice their size, and in hard motions they make it fall.
_ANGLE_GAIN = robot.per_joint(0.4, hip=0.25, knee=0.25, ankle=0.25)
_VELOCITY_GAIN = 1.0


class Coach:
    """Corrects for joint and speed errors, and averages the teacher with its mirror image.

    For poses on one leg it asks the balancer instead.
    """

    def __init__(self, teacher: Path) -> None:
        self._teacher = Teacher(teacher)
        self._balancer = Balancer()

    def labels(self, env: Environment) -> Array:
        """The joint targets that each robot should be given now."""
        sensors = env.robots.sense(noisy=False)
        cue = env.playheads.mix(env.library.cues)
        kind = env.playheads.kind[:, None]
        walking, holding = kind == Kind.GAIT, kind == Kind.POSE
        angle_error = np.clip(cue[:, _CUE_ANGLES] - sensors.q, -0.4, 0.4)
        cue[:, _CUE_ANGLES] += _ANGLE_GAIN * (walking | holding) * angle_error
        cue[:, _CUE_VELOCITY] -= _VELOCITY_GAIN * walking * np.clip(env.drift, -0.25, 0.25)

        previous = env.history.previous_targets
        reflected = Sensors(
            sensors.quat * [1, -1, 1, -1],
            mirror.SPIN(sensors.gyro),
            mirror.JOINTS(sensors.q),
            mirror.JOINTS(sensors.dq),
        )
        direct = self._ask(cue, sensors, previous)
        opposite = self._ask(mirror.TEACHER_CUE(cue), reflected, mirror.JOINTS(previous))
        targets = (direct + mirror.JOINTS(opposite)) / 2
        self._balance(env, sensors, targets)
        return limit_targets(targets, sensors.q, sensors.dq, robot.KP, robot.KD).astype(np.float32)

    def _balance(self, env: Environment, sensors: Sensors, targets: Array) -> None:
        robots, frames = env.robots, env.playheads.frames
        for index in np.flatnonzero(env.library.on_one_leg(frames) & ~env.playheads.blending):
            qpos, pose = robots.qpos[index], env.library.qpos[frames[index]]
            standing = env.library.features[frames[index], FEATURES["foot_contact"]].argmax()
            model = robots.models[index]
            balancing = self._balancer.targets(model, qpos, robots.qvel[index], pose, int(standing))
            if balancing is not None:
                targets[index] = balancing + sensors.q[index] - qpos[7:]  # as the encoders read

    def _ask(self, cue: Array, sensors: Sensors, previous_targets: Array) -> Array:
        return self._teacher.step(cue, sensors, self._teacher.action_for(cue, previous_targets))[0]
