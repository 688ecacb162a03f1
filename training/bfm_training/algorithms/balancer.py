"""Labels for standing on one leg, which the teacher cannot do.

A controller that knows the true state steers the capture point with the centre of pressure. What
the sole is too small for, it gets by swinging the trunk. It shifts the weight before it lifts the
free foot, and puts that foot down again when the balance is lost toward it.
"""

from dataclasses import dataclass

import mujoco
import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot import mjcf
from bfm_core.robot.kinematics import FEET

_GRAVITY = 9.81
_MID_SOLE = np.array([0.03, 0, -0.035])  # m from the ankle
_SOLE = np.array([[-0.065, -0.018, 0], [0.08, 0.018, 0]])  # where it may press, from its middle
_CAPTURE_GAIN = 4.5
_HIP_PITCH_GAIN, _HIP_ROLL_GAIN, _WAIST_ROLL_GAIN = 1.4, 3.5, 3.0  # rad per m past the sole
_LEAN_GAIN, _LEAN_DAMPING = 0.4, 0.075
_LIFT_AT, _LOWER_AT, _LIFT_BAND = 0.018, 0.07, 0.025  # m of the capture point, toward the free foot
_LARGEST_MOVE = 0.45  # rad from any joint of the free limbs to its target
_HIP_PITCH, _HIP_ROLL, _ANKLE = 0, 1, slice(4, 6)  # within a leg
_ROLLS = [_HIP_ROLL, 5]
_WAIST_ROLL = robot.JOINT_NAMES.index("waist_roll_joint")


@dataclass(frozen=True)
class _Stance:
    """In m, from the middle of the standing sole: ahead, toward the free foot, and up."""

    origin: Array  # in the world
    axes: Array  # (3, 3), as rows in the world
    centre: Array  # of mass
    capture: Array
    free_foot: Array

    @property
    def touching(self) -> float:
        """1 with the free foot on the floor, 0 with it in the air."""
        return float(np.clip((0.02 - self.free_foot[2]) / 0.015, 0, 1))


class Balancer:
    def __init__(self) -> None:
        self._data = mujoco.MjData(mjcf.build_model())

    def targets(
        self, model: mujoco.MjModel, qpos: Array, qvel: Array, pose: Array, standing: int
    ) -> Array | None:
        """Joint targets toward a pose on the left (0) or right (1) foot; None if it must step."""
        stance = self._stance(model, qpos, qvel, standing)
        ahead, inward, _ = stance.capture
        sole_is_flat = self._data.xmat[FEET[standing] + 1, 8] > 0.95 and stance.origin[2] < 0.015
        reach = max(stance.touching * stance.free_foot[1], 0.12)
        if not (sole_is_flat and abs(ahead) < 0.12 and -0.06 < inward < reach):
            return None

        wanted = (1 + _CAPTURE_GAIN) * stance.capture
        free_load = (wanted[1] - _SOLE[1, 1]) / max(stance.free_foot[1], 0.08)
        free_load = stance.touching * np.clip(free_load, 0, 0.9)
        pressure = np.clip((wanted - free_load * stance.free_foot) / (1 - free_load), *_SOLE)
        net = (1 - free_load) * pressure + free_load * stance.free_foot * [1, 1, 0]
        shortfall = np.clip((wanted - net) * (1 - stance.touching), -0.08, 0.08)

        force = _GRAVITY * model.body_subtreemass[0] * (stance.centre - net) / stance.centre[2]
        torque = np.zeros(robot.QVEL_SIZE)
        mujoco.mj_rne(model, self._data, 0, torque)
        jacobian = np.zeros((3, robot.QVEL_SIZE))
        contacts = (
            (standing, pressure, 1 - free_load),
            (1 - standing, stance.free_foot, free_load),
        )
        for side, point, load in contacts:
            place = stance.origin + point @ stance.axes
            mujoco.mj_jac(model, self._data, jacobian, None, place, FEET[side] + 1)
            torque -= load * force @ stance.axes @ jacobian

        if standing:
            posture = _posture(qpos, qvel, pose, stance, shortfall)
        else:
            mirrored = robot.mirror_qpos(qpos), robot.mirror_qvel(qvel), robot.mirror_qpos(pose)
            posture = robot.mirror_joints(_posture(*mirrored, stance, shortfall))
        return posture + torque[6:] / robot.KP

    def _stance(self, model: mujoco.MjModel, qpos: Array, qvel: Array, standing: int) -> _Stance:
        data = self._data
        data.qpos[:], data.qvel[:] = qpos, qvel
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        mujoco.mj_subtreeVel(model, data)
        feet = [FEET[standing] + 1, FEET[1 - standing] + 1]  # body 0 is the world
        origin, free_foot = data.xpos[feet] + data.xmat[feet].reshape(2, 3, 3) @ _MID_SOLE
        heading = rotations.yaw(data.xquat[feet[0]])
        cos, sin, inward = np.cos(heading), np.sin(heading), 1 if standing else -1
        axes = np.array([[cos, sin, 0], [-inward * sin, inward * cos, 0], [0, 0, 1]])
        centre = axes @ (data.subtree_com[1] - origin)
        capture = centre + axes @ data.subtree_linvel[1] * np.sqrt(abs(centre[2]) / _GRAVITY)
        return _Stance(origin, axes, centre, capture * [1, 1, 0], axes @ (free_foot - origin))


def _posture(qpos: Array, qvel: Array, pose: Array, stance: _Stance, shortfall: Array) -> Array:
    """What the joints' springs should pull toward, for a robot on its right foot."""
    q, posture = qpos[7:], pose[7:].copy()
    free, leg = q[robot.LEFT_LEG], q[robot.RIGHT_LEG]

    lowered = posture[robot.RIGHT_LEG].copy()
    lowered += 0.7 * stance.touching * (free - lowered)
    lowered[_ROLLS] = stance.touching * free[_ROLLS]
    threshold = _LOWER_AT + stance.touching * (_LIFT_AT - _LOWER_AT)
    lift = np.clip((threshold - stance.capture[1]) / _LIFT_BAND, 0, 1)
    move = lowered + lift * (posture[robot.LEFT_LEG] - lowered) - free
    posture[robot.LEFT_LEG] = free + move / max(np.abs(move).max() / _LARGEST_MOVE, 1)
    arms = q[robot.ARMS]
    posture[robot.ARMS] = np.clip(posture[robot.ARMS], arms - _LARGEST_MOVE, arms + _LARGEST_MOVE)

    lean = np.cross(rotations.gravity(pose[3:7]), rotations.gravity(qpos[3:7]))
    roll, pitch, _ = _LEAN_DAMPING * qvel[3:6] - _LEAN_GAIN * lean
    support = posture[robot.RIGHT_LEG]
    support[_HIP_PITCH] = leg[_HIP_PITCH] + pitch - _HIP_PITCH_GAIN * shortfall[0]
    support[_HIP_ROLL] = leg[_HIP_ROLL] + roll + _HIP_ROLL_GAIN * shortfall[1]
    # The ankle gives only the computed torque, and keeps a little of its damping.
    damping = (robot.KD / robot.KP * qvel[6:])[robot.RIGHT_LEG]
    support[_ANKLE] = leg[_ANKLE] + 0.7 * damping[_ANKLE]
    posture[_WAIST_ROLL] -= _WAIST_ROLL_GAIN * shortfall[1]
    return posture
