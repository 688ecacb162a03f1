"""The teacher's labels, made better than the teacher's own behaviour by four corrections."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import SOLE_HEIGHTS
from bfm_core.robot.limiter import limit_targets
from bfm_core.simulation import Sensors
from bfm_training import mirror
from bfm_training.algorithms.student.balance.one_leg import on_one_leg
from bfm_training.algorithms.student.balance.two_legs import on_two_legs
from bfm_training.algorithms.student.task.environment import Environment
from bfm_training.motion_lib.library import RAISED_FOOT, Kind, Library
from bfm_training.sim.tables import as_array, as_tensor
from bfm_training.teachers import TrackerTeacher, open_teacher

_CUE_ANGLES, _CUE_VELOCITY = slice(10, 39), [1, 2, 6]
_CUE_BUT_ARMS = slice(10 + robot.ARMS.start)

# In gaits and poses the teacher is shown its reference pushed past the robot's error by these
# gains. It oscillates at about twice their size, and in hard motions they make it fall.
_ANGLE_GAIN = robot.per_joint(0.4, hip=0.25, knee=0.25, ankle=0.25)
_VELOCITY_GAIN = 1.3


class CorrectedTeacher:
    """Corrects the wbc tracker for joint and speed errors, and averages it with its mirror image.

    A `track` bundle is symmetric already, and is taken as it is. For poses the balance
    controllers are asked too. All of them run on the host, in numpy.
    """

    def __init__(self, teacher: Path) -> None:
        self._teacher = open_teacher(teacher)

    def labels(self, env: Environment) -> Tensor:
        """The joint targets that each robot should be given now."""
        sensors = env.robots.sense_exactly().on_host()
        one_leg, two_legs = map(as_array, _poses_by_feet(env))
        if isinstance(self._teacher, TrackerTeacher):
            ahead = [env.playheads.mix(env.library.features, n) for n in self._teacher.ahead]
            cue, previous = as_array(torch.cat(ahead, 1)), as_array(env.history.previous_targets)
            targets = self._ask(cue, sensors, previous)
        else:
            targets = self._corrected(env, sensors, one_leg)
        state = env.robots.state
        states = state.qpos, state.qvel, env.library.qpos[env.playheads.frames]
        for controller, suited in ((on_one_leg, one_leg), (on_two_legs, two_legs)):
            if len(env_ids := np.flatnonzero(suited)):
                qpos, qvel, poses = (as_array(part)[env_ids] for part in states)
                bodies = [env.robots.bodies[index] for index in env_ids]
                balancing, trust = controller(bodies, qpos, qvel, poses)
                balancing += sensors.q[env_ids] - qpos[:, 7:]  # as the encoders read
                targets[env_ids] += trust[:, None] * (balancing - targets[env_ids])
        limited = limit_targets(targets, sensors.q, sensors.dq, robot.KP, robot.KD)
        return as_tensor(limited, env.device)

    def _corrected(self, env: Environment, sensors: Sensors, one_leg: Array) -> Array:
        cue = as_array(env.playheads.mix(env.library.cues))
        # Once such a balance is lost, the teacher should stand and not hop.
        cue[one_leg, _CUE_BUT_ARMS] = as_array(env.library.cues[Library.STAND, _CUE_BUT_ARMS])
        kind, drift = as_array(env.playheads.kind[:, None]), as_array(env.drift)
        walking, holding = kind == Kind.GAIT, kind == Kind.POSE
        angle_error = np.clip(cue[:, _CUE_ANGLES] - sensors.q, -0.4, 0.4)
        cue[:, _CUE_ANGLES] += _ANGLE_GAIN * (walking | holding) * angle_error
        cue[:, _CUE_VELOCITY] -= _VELOCITY_GAIN * walking * np.clip(drift, -0.25, 0.25)

        previous = as_array(env.history.previous_targets)
        reflected = Sensors(
            sensors.quat * [1, -1, 1, -1],
            mirror.SPIN(sensors.gyro),
            mirror.JOINTS(sensors.q),
            mirror.JOINTS(sensors.dq),
        )
        direct = self._ask(cue, sensors, previous)
        opposite = self._ask(mirror.TEACHER_CUE(cue), reflected, mirror.JOINTS(previous))
        return (direct + mirror.JOINTS(opposite)) / 2

    def _ask(self, cue: Array, sensors: Sensors, previous_targets: Array) -> Array:
        return self._teacher.step(cue, sensors, self._teacher.action_for(cue, previous_targets))[0]


def _poses_by_feet(env: Environment) -> tuple[Tensor, Tensor]:
    """Which robots are to hold a pose on one leg, and which on two."""
    frames, blended = env.playheads.frames, env.playheads.share
    left, right = env.library.features[frames, SOLE_HEIGHTS].T
    height = env.library.qpos[frames, 2]
    on_right_foot = (env.playheads.kind == Kind.POSE) & (right < 0.02)
    return (
        on_right_foot & (left > RAISED_FOOT) & (height > 0.6) & (blended > 0.15),
        on_right_foot & (left < 0.02) & (height > 0.25) & (blended > 0.95),
    )
