"""The G1 poses that best resemble a person's: scaled positions for legs, directions for arms."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import FEET, HANDS, TORSO
from bfm_motion import signals
from bfm_motion.feet import SOLE_POINTS
from bfm_motion.ik.seeds import ball_joint_seed
from bfm_motion.ik.solver import IkTask, PosturePrior, orientation_tasks, solve
from bfm_motion.retarget.human import Human

# Just short of the G1's straight leg, so that a person's locked knee leaves the robot's soft.
LEG_LENGTH = 0.648  # m
_HIP_CENTRE = np.array([0.0, 0.0, -0.103])  # m, in the pelvis
_FINGERS = np.array([0.12, 0.0, 0.0])  # m, in the last wrist link
_WIDER_STANCE = 0.025  # m a foot, as the G1's hips are broad for its height
_ARMS_OUT = 0.2  # rad, for the same reason
_X, _Y, _Z = np.eye(3)
_ORIGIN = np.zeros(3)
_HIPS = (robot.LEFT_LEG.start, robot.RIGHT_LEG.start)
_SHOULDERS = (robot.LEFT_ARM.start, robot.RIGHT_ARM.start)
_STEPS = 8

# Poses keep clear of the hard stops, and of the straight knee that IK cannot leave.
_LOWER = np.maximum(robot.LOWER + 0.02, robot.per_joint(-np.inf, knee=0.1))
_UPPER = np.minimum(robot.UPPER - 0.02, robot.per_joint(np.inf, elbow=1.6))
_REST_WEIGHTS = robot.per_joint(
    0.05, knee=0.15, waist_roll=0.7, waist_pitch=0.7, shoulder_yaw=0.2, wrist=0.7
)


def imitate(human: Human, fps: float) -> Array:
    """Poses (T, 36) that start over the origin. The feet are not yet planted."""
    hips, knees, ankles, wrists = _robot_sized(human, fps)
    # Arms that reach into the floor must give way, rather than prop up a body that is lying.
    lying = signals.ramp(hips[:, 2:], 0.3, 0.15)
    tasks = [
        IkTask(0, _HIP_CENTRE, hips, np.array([8.0, 8.0, 5.0]) + 25 * lying * _Z, True),
        *orientation_tasks(0, human.pelvis, 1.5),
        *orientation_tasks(TORSO, human.torso, 2.0 + 4 * lying),
    ]
    for side in range(2):
        knee, elbow = _HIPS[side] + 4, _SHOULDERS[side] + 4
        upper_arm, forearm = _arm(human, side)
        # A straight arm does not show how it is twisted.
        bent = signals.ramp(np.abs(_bend(upper_arm, forearm)), 0.2, 0.8)
        tasks += [
            IkTask(FEET[side], _ORIGIN, ankles[:, side], 14.0, True),
            *orientation_tasks(FEET[side], human.feet[:, side], 0.6),
            IkTask(knee, _Y, human.thighs[:, side, :, 1], 0.8, False),
            IkTask(elbow - 1, _Z, upper_arm[..., 2], 1.0, False),
            IkTask(elbow - 1, _Y, upper_arm[..., 1], 0.25 * bent[:, None], False),
            IkTask(elbow, _X, forearm, 1.0, False),
            *_touch_floor(knee, _ORIGIN, knees[:, side], 0.05),
            *_touch_floor(HANDS[side], _FINGERS, wrists[:, side], 0.033),
        ]
    rest = np.tile(robot.STAND_POSE, (len(hips), 1))
    return solve(
        _first_guess(human, hips), tasks, PosturePrior(rest, _REST_WEIGHTS, _LOWER, _UPPER), _STEPS
    )


def _robot_sized(human: Human, fps: float) -> list[Array]:
    """The hips' centre, the knees, the ankles and the wrists, in metres over a floor at z = 0."""
    hips = human.hips.mean(axis=1, keepdims=True) * LEG_LENGTH
    knees, wrists = human.knees * LEG_LENGTH, human.wrists * LEG_LENGTH
    apart = human.pelvis[:, None, :, 1] * np.array([[1, 1, 0], [-1, -1, 0]]) * _WIDER_STANCE
    ankles = human.ankles * LEG_LENGTH + apart
    soles = ankles[..., 2] + (human.feet[..., 2, :] @ SOLE_POINTS.T).min(axis=-1)
    trunk = np.hstack([hips[..., 2], human.shoulders[..., 2] * LEG_LENGTH])
    lowest = np.hstack([soles, knees[..., 2] - 0.04, trunk - 0.06]).min(axis=1)
    origin = np.tile(hips[0], (len(hips), 1, 1))
    origin[:, 0, 2] = signals.floor_under(lowest, fps)
    return [(hips - origin)[:, 0], knees - origin, ankles - origin, wrists - origin]


def _arm(human: Human, side: int) -> tuple[Array, Array]:
    """The upper arm's frame and the forearm's direction, held out from the hips when hanging."""
    upper_arm, forearm = human.upper_arms[:, side], human.forearms[:, side]
    along_arm = forearm - upper_arm[..., 2]
    _, left, up = np.einsum("tij,ti->jt", human.torso, along_arm) / 2
    outwards = (1, -1)[side]
    hanging = signals.ramp(-up, 0.5, 0.9) * signals.ramp(outwards * left, 0.5, 0.0)
    turn = human.torso[..., 0] * (outwards * _ARMS_OUT * hanging[:, None])
    matrix = rotations.to_matrix(rotations.from_rotvec(turn))
    return matrix @ upper_arm, (matrix @ forearm[..., None])[..., 0]


def _touch_floor(body: int, point: Array, human_points: Array, radius: float) -> list[IkTask]:
    """While a person's knee or hand is on the floor, the robot's must be, to bear weight."""
    touching = signals.ramp(human_points[:, 2], 0.14, 0.07)
    if not touching.any():
        return []
    height = np.tile(radius * _Z, (len(touching), 1))
    return [IkTask(body, point, height, 5.0 * touching[:, None] * _Z, True)]


def _first_guess(human: Human, hips: Array) -> Array:
    quat = rotations.from_matrix(human.pelvis)
    angles = np.zeros((len(hips), robot.NUM_JOINTS))
    for side, (hip, shoulder) in enumerate(zip(_HIPS, _SHOULDERS, strict=True)):
        thigh, (upper_arm, forearm) = human.thighs[:, side], _arm(human, side)
        angles[:, hip : hip + 3] = ball_joint_seed(hip, human.pelvis.swapaxes(1, 2) @ thigh)
        shank = human.ankles[:, side] - human.knees[:, side]
        angles[:, hip + 3] = np.maximum(np.abs(_bend(thigh, shank)), 0.3)
        arm_in_torso = human.torso.swapaxes(1, 2) @ upper_arm
        angles[:, shoulder : shoulder + 3] = ball_joint_seed(shoulder, arm_in_torso)
        # At zero the G1's elbow is bent square.
        angles[:, shoulder + 3] = np.pi / 2 - np.abs(_bend(upper_arm, forearm))
    position = hips - rotations.rotate(quat, _HIP_CENTRE)
    return np.hstack([position, quat, np.clip(angles, _LOWER, _UPPER)])


def _bend(upper_limb: Array, lower_limb: Array) -> Array:
    forward, _, up = np.einsum("tij,ti->jt", upper_limb, lower_limb)
    return np.arctan2(forward, -up)
