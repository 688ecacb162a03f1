"""Draws the random gaits and still poses that the captured motions lack."""

from contextlib import suppress

import numpy as np

from bfm_core import InputError, robot, rotations
from bfm_core.arrays import Array
from bfm_core.prompts import pose_from_joints
from bfm_core.robot.colliders import ANKLE_HEIGHT, grounded
from bfm_training.motion_lib.gaits import GaitStyles
from bfm_training.motion_lib.legs import balanced

# Share of the gaits, and the range of vx, vy and yaw rate.
_VELOCITY_MIX = (
    (0.38, (-0.8, -0.55, -1.5), (1.7, 0.55, 1.5)),
    (0.18, (-0.35, -0.3, -0.6), (0.4, 0.3, 0.6)),
    (0.17, (-0.9, -0.9, -0.4), (0.9, 0.9, 0.4)),
    (0.13, (-0.15, -0.15, -6.5), (0.15, 0.15, 6.5)),
    (0.14, (1.5, -0.2, -0.8), (3.0, 0.2, 0.8)),
)
_LEFT_ARM_RANGE = ((-2.9, 0.15, -0.9, -0.7, -1.0, -0.5, -0.5), (0.6, 1.7, 0.9, 1.5, 1.0, 0.5, 0.5))
_RAISED_LEFT_ARM_RANGE = ((-2.7, 0.2, -0.3, -0.3, 0, 0, 0), (-0.9, 0.8, 0.3, 1.2, 0, 0, 0))
_SPREAD_LEFT_ARM_RANGE = ((-0.3, 1.1, -0.3, 1.0, 0, 0, 0), (0.3, 1.7, 0.3, 1.5, 0, 0, 0))


def upper_body_poses(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Joint angles (count, 29), and whether each arm (count, 2) was left hanging."""
    poses = np.tile(robot.STAND_POSE, (count, 1))
    hanging = rng.random((count, 2)) < 0.3
    for side in range(2):
        angles = rng.uniform(*_LEFT_ARM_RANGE, (count, 7))
        reach = np.minimum(rng.uniform(0.3, 2.0, (count, 1)), 1.0) * ~hanging[:, side, None]
        poses[:, robot.LEFT_ARM] += reach * (angles - poses[:, robot.LEFT_ARM])
        poses = robot.mirror_joints(poses)
    twisted = rng.random((count, 1)) < 0.25
    poses[:, robot.WAIST] = twisted * rng.uniform([-0.7, -0.2, -0.15], [0.7, 0.2, 0.4], (count, 3))
    return poses, hanging


def random_gaits(count: int, rng: np.random.Generator) -> GaitStyles:
    shares, lowest, highest = (np.array(column) for column in zip(*_VELOCITY_MIX, strict=True))
    kind = rng.choice(len(shares), count, p=shares)
    drawn = rng.uniform(lowest[kind], highest[kind])
    largest = np.argmax(highest[kind] * rng.uniform(0.2, 1, (count, 3)), axis=1)
    velocity = drawn * ((rng.random((count, 3)) < 0.65) | (np.arange(3) == largest[:, None]))
    velocity[:, 0] = np.where(lowest[kind, 0] > 0, drawn[:, 0], velocity[:, 0])

    slow = np.abs(velocity) @ [1, 1.5, 0.4] < 1.2
    crouch = rng.uniform(0, 0.24, count) * (slow & (rng.random(count) < 0.2))
    poses, hanging = upper_body_poses(count, rng)
    plain = rng.random((count, 1)) < 0.5
    return GaitStyles(velocity, crouch, np.where(plain, robot.STAND_POSE, poses), hanging | plain)


def plain_gaits(count: int, rng: np.random.Generator) -> GaitStyles:
    """Gaits as people ask for them: mostly one direction or a turn, each arm down, up or out."""
    styles = random_gaits(count, rng)
    speed, direction = rng.uniform(0.15, 1.0, count), rng.integers(8, size=count) * np.pi / 4
    direction = np.where(rng.random(count) < 0.6, direction // (np.pi / 2) * np.pi / 2, direction)
    straight = np.stack([speed * np.cos(direction), speed * np.sin(direction), 0 * speed], axis=1)
    spinning = rng.uniform(0.5, 6.5, (count, 1)) * [0, 0, 1]
    kind = rng.choice(3, (count, 1), p=[0.45, 0.17, 0.38])
    velocity = np.choose(kind, [straight, spinning, styles.velocity])

    pose, hanging = np.tile(robot.STAND_POSE, (count, 1)), rng.random((count, 2)) < 0.55
    for side in range(2):
        raised = rng.uniform(*_RAISED_LEFT_ARM_RANGE, (count, 7))
        pose[:, robot.LEFT_ARM] = np.where(hanging[:, side, None], pose[:, robot.LEFT_ARM], raised)
        pose = robot.mirror_joints(pose)
    spread = rng.random(count) < 0.12
    for _ in range(2):
        pose[spread, robot.LEFT_ARM] = rng.uniform(*_SPREAD_LEFT_ARM_RANGE, (spread.sum(), 7))
        pose = robot.mirror_joints(pose)
    low = (
        rng.uniform(0.08, 0.24, count) * (kind[:, 0] == 0) * (rng.random(count) < 0.3 * (1 - speed))
    )
    crouch = np.where(kind[:, 0] == 2, styles.crouch, low)
    return GaitStyles(velocity, crouch, pose, hanging & ~spread[:, None])


def random_hops(count: int, rng: np.random.Generator) -> tuple[GaitStyles, Array]:
    """What `gaits.hops` takes: most on the spot, and some with the arms posed."""
    velocity = rng.uniform((-0.3, -0.2, -0.8), (0.7, 0.2, 0.8), (count, 3))
    velocity *= rng.random((count, 3)) < 0.3
    posed = rng.random((count, 1)) < 0.3
    pose = np.where(posed, plain_gaits(count, rng).pose, robot.STAND_POSE)
    still = np.zeros((count, 2))
    return GaitStyles(velocity, np.zeros(count), pose, still), rng.uniform(0.38, 0.52, count)


def random_stances(count: int, rng: np.random.Generator) -> Array:
    """Balanced poses (count, 36) on two flat feet, from upright to a deep squat or a bow."""
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    posed = rng.random((count, 1)) < 0.75
    qpos[:, 7:] = np.where(posed, upper_body_poses(count, rng)[0], robot.STAND_POSE)
    crouch = np.maximum(rng.uniform(-0.4, 0.5, count), 0.0)
    qpos[:, 2] -= crouch
    lean = crouch * rng.uniform(0.6, 1.8, count)
    bow = rng.uniform((-0.15, -0.25), (0.15, 0.85), (count, 2))  # to the side, and forward
    bow *= (rng.random((count, 2)) < (0.08, 0.2)) & (crouch[:, None] < 0.1)
    qpos[:, 2] -= 0.05 * np.abs(bow).sum(axis=1)
    qpos[:, 3:7] = rotations.from_rotvec(np.c_[bow[:, 0], lean + bow[:, 1], 0 * lean])
    qpos[:, [7, 13]] -= bow[:, 1:]
    qpos[:, 7:19] += np.tile([-3.5, 0, 0, 4.0, -1.2, 0], 2) * crouch[:, None]

    spread = rng.random((count, 1)) * (rng.random((count, 1)) < 0.5)
    feet = np.zeros((count, 2, 3))
    feet[..., 0] = spread * rng.uniform(-0.12, 0.12, (count, 1)) * [1, -1]
    feet[..., 1] = (0.1185 + 0.08 * spread) * [1, -1]
    feet[..., 2] = ANKLE_HEIGHT
    quats = rotations.from_yaw(0.35 * spread * [1, -1])
    qpos[:, 2] -= 0.015 * spread[:, 0]
    return balanced(qpos, feet, quats)


def random_seats(count: int, rng: np.random.Generator) -> Array:
    """Poses (count, 36) that sit on the floor, upright, with the legs out in front."""
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    knee, recline, splay = rng.uniform((0.1, 0.0, 0.1), (1.4, 0.3, 0.35), (count, 3)).T
    qpos[:, 3:7] = rotations.from_rotvec(recline[:, None] * [0, -1, 0])
    for _ in range(2):
        qpos[:, 7], qpos[:, 8], qpos[:, 10] = recline - 1.5 - knee / 2, splay, knee
        qpos[:, 7:] = robot.mirror_joints(qpos[:, 7:])
    qpos[:, 7 + robot.JOINT_NAMES.index("waist_pitch_joint")] = recline + 0.1
    qpos[:, 7:][:, robot.ARMS] = robot.per_joint(0.0, shoulder_pitch=-0.3, elbow=0.6)[robot.ARMS]
    qpos[:, 7:] += robot.per_joint(0.0, left_shoulder_roll=0.3, right_shoulder_roll=-0.3)
    return grounded(qpos)


def random_sprawls(count: int, rng: np.random.Generator) -> Array:
    """Poses (count, 36) on the back, the front or a side, with the limbs anyhow."""
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    sprawl = rng.random((count, 1)) * rng.normal(0, 0.5, (count, robot.NUM_JOINTS))
    qpos[:, 7:] = np.clip(robot.STAND_POSE + sprawl, robot.LOWER, robot.UPPER)
    face_down = rotations.from_rotvec(np.array([0, np.pi / 2, 0]))
    roll = rng.integers(4, size=count) * np.pi / 2 + rng.normal(0, 0.15, count)
    qpos[:, 3:7] = rotations.multiply(face_down, rotations.from_yaw(roll))
    return grounded(qpos)


def one_leg_stands(count: int, rng: np.random.Generator) -> list[Array]:
    """Up to `count` balanced poses with the left foot raised."""
    poses = []
    for pitch, roll, knee in rng.uniform((-1.3, -0.1, 0.9), (0.1, 0.4, 1.9), (count, 3)):
        with suppress(InputError):
            leg = {"left_hip_pitch": pitch, "left_hip_roll": roll, "left_knee": knee}
            if rng.random() < 0.5:
                del leg["left_hip_roll"]
            poses.append(pose_from_joints(leg))
    return poses
