"""Damped Gauss-Newton steps on every frame together, within joint limits and out of collision.

A degree of freedom is a twist and a residual is a wrench, both about the world's origin, so a
whole Jacobian is one matrix product, masked by which joints move which body.
"""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import RADII, collider_ends
from bfm_core.robot.ik import damped_step
from bfm_core.robot.kinematics import JOINT_AXES, PARENTS, BodyPoses, forward_kinematics
from bfm_motion.ik.contacts import COLLIDER_BODIES, self_overlaps

_BLOCK_FRAMES = 256  # Keeps the Jacobians in the processor's cache.
_DAMPING = 0.02
_LARGEST_STEP = 0.4  # rad or m
# A contact's error is the square of its depth. With a sudden onset, steps would bounce in and out.
_FLOOR_WEIGHT = 1200.0
_FLOOR_MARGIN = 0.004  # m
_OVERLAP_WEIGHT = 300.0
_OVERLAP_MARGIN = 0.025  # m
_SMOOTHING_WEIGHT = 0.25
_DIAGONAL = np.arange(robot.QVEL_SIZE)


def _moved_by() -> Array:
    """(bodies, 35): 1 where a degree of freedom moves a body."""
    table = np.zeros((len(PARENTS) + 1, robot.QVEL_SIZE))
    table[:, :6] = 1
    for joint, parent in enumerate(PARENTS):
        table[joint + 1] = table[parent]
        table[joint + 1, 6 + joint] = 1
    return table


_MOVED_BY = _moved_by()


@dataclass(frozen=True)
class IkTask:
    """Bring a point or a direction that is fixed in `body` to a world `target` (T, 3).

    `weight` broadcasts to (T, 3), and multiplies the error in metres or radians.
    """

    body: int
    vector: Array
    target: Array
    weight: float | Array
    is_point: bool


@dataclass(frozen=True)
class PosturePrior:
    """The angles (T, 29) that joints prefer, with weights (29,), and their bounds."""

    angles: Array
    weights: Array
    lower: Array
    upper: Array


def orientation_tasks(body: int, frames: Array, weight: float | Array) -> list[IkTask]:
    """Turn a body to the rotation matrices `frames` (T, 3, 3)."""
    return [IkTask(body, np.eye(3)[axis], frames[..., axis], weight, False) for axis in (0, 2)]


def solve(qpos: Array, tasks: list[IkTask], posture: PosturePrior, steps: int) -> Array:
    """Poses (T, 36) that fit the tasks, starting from `qpos`, over a floor at z = 0."""
    qpos = qpos.copy()
    targets = np.hstack([task.target for task in tasks])
    weights = np.hstack([np.broadcast_to(task.weight, (len(qpos), 3)) for task in tasks])
    for _ in range(steps):
        between = qpos[:, 7:].copy()
        between[1:-1] = (qpos[:-2, 7:] + qpos[2:, 7:]) / 2
        for start in range(0, len(qpos), _BLOCK_FRAMES):
            block = slice(start, start + _BLOCK_FRAMES)
            system = _System(qpos[block])
            system.add_tasks(tasks, targets[block], weights[block])
            system.add_contacts()
            system.pull_joints(posture.angles[block], posture.weights)
            system.pull_joints(between[block], _SMOOTHING_WEIGHT)
            qpos[block] = system.stepped(posture.lower, posture.upper)
    return qpos


class _System:
    """The normal equations of one step, for a block of frames."""

    def __init__(self, qpos: Array) -> None:
        self._qpos = qpos
        self._poses = forward_kinematics(qpos)
        self._twists = _twists(self._poses)
        self._hessian = np.zeros((len(qpos), robot.QVEL_SIZE, robot.QVEL_SIZE))
        self._descent = np.zeros((len(qpos), robot.QVEL_SIZE))

    def add_tasks(self, tasks: list[IkTask], targets: Array, weights: Array) -> None:
        bodies = [task.body for task in tasks]
        is_point = np.array([task.is_point for task in tasks])[:, None]
        current = self._poses.points(bodies, np.array([task.vector for task in tasks]))
        current -= self._poses.positions[:, bodies] * ~is_point
        wrenches = np.zeros((*current.shape, 6))
        for axis in range(3):
            wrenches[..., axis, axis] = is_point[:, 0]
            wrenches[..., axis, 3 + (axis + 1) % 3] = current[..., axis - 1]
            wrenches[..., axis, 3 + (axis + 2) % 3] = -current[..., axis - 2]
        wrenches = wrenches.reshape(len(current), -1, 6) * weights[..., None]
        jacobian = wrenches @ self._twists
        jacobian *= _MOVED_BY[np.repeat(bodies, 3)]
        self._add_rows(jacobian, (targets - current.reshape(len(current), -1)) * weights)

    def add_contacts(self) -> None:
        ends = collider_ends(self._poses)
        depths = RADII[:, None] + _FLOOR_MARGIN - ends[..., 2]
        frames, colliders, _ = sunk = np.nonzero(depths > 0)
        up = np.tile([0.0, 0.0, 1.0], (len(frames), 1))
        moved = _MOVED_BY[COLLIDER_BODIES[colliders]]
        self._push(frames, ends[sunk], up, moved, depths[sunk], _FLOOR_WEIGHT)

        found = self_overlaps(ends, _OVERLAP_MARGIN)
        moved = _MOVED_BY[found.bodies[:, 0]] - _MOVED_BY[found.bodies[:, 1]]
        self._push(found.frames, found.points, found.normals, moved, found.depths, _OVERLAP_WEIGHT)

    def pull_joints(self, angles: Array, weights: float | Array) -> None:
        self._hessian[:, _DIAGONAL[6:], _DIAGONAL[6:]] += np.square(weights)
        self._descent[:, 6:] += np.square(weights) * (angles - self._qpos[:, 7:])

    def stepped(self, lower: Array, upper: Array) -> Array:
        """The poses after the step. A joint pressed against a limit is held there."""
        angles, pressure = self._qpos[:, 7:], self._descent[:, 6:]
        held = ((angles <= lower + 1e-3) & (pressure < 0)) | (
            (angles >= upper - 1e-3) & (pressure > 0)
        )
        step = damped_step(self._hessian, self._descent, _DAMPING, np.pad(held, ((0, 0), (6, 0))))
        step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP, 1)
        quat = rotations.multiply(rotations.from_rotvec(step[:, 3:6]), self._qpos[:, 3:7])
        joints = np.clip(angles + step[:, 6:], lower, upper)
        return np.hstack([self._qpos[:, :3] + step[:, :3], quat, joints])

    def _push(
        self,
        frames: Array,
        points: Array,
        normals: Array,
        moved: Array,
        depths: Array,
        weight: float,
    ) -> None:
        """Add one row for each contact. `frames` rises, and may repeat."""
        if len(frames) == 0:
            return
        forces = 2 * weight * depths[:, None] * normals
        wrenches = np.hstack([forces, np.cross(points, forces)])
        slots = np.arange(len(frames)) - np.searchsorted(frames, frames)
        jacobian = np.zeros((len(self._qpos), max(slots.max() + 1, 2), robot.QVEL_SIZE))
        jacobian[frames, slots] = np.einsum("kw,kwd->kd", wrenches, self._twists[frames]) * moved
        residuals = np.zeros(jacobian.shape[:2])
        residuals[frames, slots] = weight * depths**2
        self._add_rows(jacobian, residuals)

    def _add_rows(self, jacobian: Array, errors: Array) -> None:
        # The copy steers NumPy to a general product, which is faster on matrices this small.
        transposed = jacobian.swapaxes(1, 2).copy()
        self._hessian += transposed @ jacobian
        self._descent += (transposed @ errors[..., None])[..., 0]


def _twists(poses: BodyPoses) -> Array:
    """(T, 6, 35): linear, then angular velocity for a unit speed of each degree of freedom."""
    frames = len(poses.positions)
    joint_axes = np.einsum("tjab,jb->tja", poses.rotations[:, 1:], JOINT_AXES)
    axes = np.concatenate([np.tile(np.eye(3), (frames, 1, 1)), joint_axes], axis=1)
    origins = poses.positions[:, [0, 0, *range(robot.NUM_JOINTS + 1)]]
    twists = np.zeros((frames, 6, robot.QVEL_SIZE))
    twists[:, :3, :3] = np.eye(3)
    twists[:, :3, 3:] = np.cross(origins, axes).swapaxes(1, 2)
    twists[:, 3:, 3:] = axes.swapaxes(1, 2)
    return twists
