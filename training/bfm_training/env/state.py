"""Everything that follows from a batch of poses and velocities, whichever simulator made them."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import CONTACT_HEIGHT
from bfm_core.robot import colliders, kinematics
from bfm_core.robot.kinematics import BODY_NAMES, FEET, HANDS, PARENTS, TORSO
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table

# A collider touches the floor within this share of its radius, as randomised ones are thicker.
_TOUCH = 0.35


def _joints_above() -> np.ndarray:
    """(bodies, joints): 1 where the joint lies between the pelvis and the body."""
    above = np.zeros((len(BODY_NAMES), robot.NUM_JOINTS))
    for joint, parent in enumerate(PARENTS):
        above[joint + 1] = above[parent]
        above[joint + 1, joint] = 1.0
    return above


_JOINTS_ABOVE, _PARENTS = Table(_joints_above()), Table(PARENTS)
_ROTATION_TERMS = Table(kinematics.ROTATION_TERMS)
_OFFSETS, _AXES = Table(kinematics.JOINT_OFFSETS), Table(kinematics.JOINT_AXES)
_FEET, _HANDS = Table(FEET), Table(HANDS)
_CARRIERS, _ENDS = Table(colliders.CARRIERS), Table(colliders.ENDS)
_RADII, _SOLES = Table(colliders.RADII), Table(colliders.SOLES)
_CARRIED_BY = Table(np.eye(len(BODY_NAMES))[colliders.CARRIERS])


def _turned(matrices: Tensor, vectors: Tensor) -> Tensor:
    return (matrices * vectors[..., None, :]).sum(dim=-1)


class State:
    """N robots at one moment, from qpos (N, 36) and qvel (N, 35), on a floor at height 0.

    Each measure is worked out when first asked for, so the tensors must not change afterwards.
    Bodies are in the order of BODY_NAMES. Units are SI, and frames the world's unless stated.
    """

    def __init__(self, qpos: Tensor, qvel: Tensor) -> None:
        self.qpos, self.qvel, self.device = qpos, qvel, qpos.device
        self.q, self.dq = qpos[:, 7:], qvel[:, 6:]

    @cached_property
    def gravity(self) -> Tensor:
        """(N, 3): the way down, in the pelvis frame."""
        return quaternions.gravity(self.qpos[:, 3:7])

    @cached_property
    def heading(self) -> Tensor:
        """(N,): the pelvis's turn about the vertical."""
        return quaternions.twist(self.qpos[:, 3:7])

    def to_heading_frame(self, vectors: Tensor) -> Tensor:
        """World vectors (N, ..., 3) with the heading removed."""
        angle = self.heading.view(-1, *[1] * (vectors.dim() - 2))
        cos, sin = angle.cos(), angle.sin()
        x, y, z = vectors.unbind(-1)
        return torch.stack([cos * x + sin * y, cos * y - sin * x, z], dim=-1)

    @cached_property
    def rotations(self) -> Tensor:
        """(N, 30, 3, 3), from each body's frame to the world."""
        angles = self.q.T
        weights = torch.stack([torch.ones_like(angles), angles.sin(), 1 - angles.cos()], dim=-1)
        local = (weights @ _ROTATION_TERMS.on(self.device)).unflatten(-1, (3, 3))
        matrices = [quaternions.to_matrix(self.qpos[:, 3:7])]
        for parent, turn in zip(PARENTS, local.unbind(), strict=True):
            matrices.append(torch.bmm(matrices[parent], turn))
        return torch.stack(matrices, dim=1)

    @cached_property
    def positions(self) -> Tensor:
        """(N, 30, 3), of each body's origin."""
        return self._down_the_tree(self.qpos[:, :3], self._links)

    @cached_property
    def angular_velocities(self) -> Tensor:
        """(N, 30, 3)."""
        spins = _turned(self.rotations[:, 1:], _AXES.on(self.device)) * self.dq[..., None]
        return self._down_the_tree(_turned(self.rotations[:, 0], self.qvel[:, 3:6]), spins)

    @cached_property
    def linear_velocities(self) -> Tensor:
        """(N, 30, 3), of each body's origin."""
        carrying = self.angular_velocities[:, _PARENTS.on(self.device)]
        return self._down_the_tree(self.qvel[:, :3], torch.linalg.cross(carrying, self._links))

    @cached_property
    def collider_heights(self) -> Tensor:
        """(N, 23), of the lowest point of each of COLLIDERS."""
        carriers = _CARRIERS.on(self.device)
        ends = _turned(_ENDS.on(self.device), self.rotations[:, :, 2][:, carriers])
        return self.positions[..., 2][:, carriers] + ends.amin(dim=-1) - _RADII.on(self.device)

    @cached_property
    def sole_heights(self) -> Tensor:
        """(N, 2), left and right."""
        return self.collider_heights[:, _SOLES.on(self.device)].amin(dim=-1)

    @cached_property
    def touching(self) -> Tensor:
        """(N, 30): which bodies are on the floor."""
        near = self.collider_heights < _TOUCH * _RADII.on(self.device)
        return near.float() @ _CARRIED_BY.on(self.device) > 0

    @cached_property
    def foot_contact(self) -> Tensor:
        """(N, 2): which feet are on the floor."""
        return self.touching[:, _FEET.on(self.device)]

    @cached_property
    def foot_speed(self) -> Tensor:
        """(N, 2), of each ankle along the floor."""
        return self.linear_velocities[:, _FEET.on(self.device), :2].norm(dim=-1)

    @cached_property
    def features(self) -> Tensor:
        """(N, 77), as `bfm_core.model.features.state_features` gives them."""
        linear, angular = self.linear_velocities, self.angular_velocities
        torso, soles = self.rotations[:, TORSO], self.sole_heights
        feet, hands = (self.positions[:, limbs.on(self.device)] for limbs in (_FEET, _HANDS))
        limbs = torch.cat([feet, hands], dim=1)
        limbs[..., :2] -= self.qpos[:, None, :2]
        limbs[:, :2, 2] = soles
        leg_speeds = self.dq[:, robot.LEGS]
        parts = [
            self.qpos[:, 2:3],
            self.gravity,
            self.to_heading_frame(linear[:, 0]),
            self.to_heading_frame(angular[:, 0]),
            self.q,
            self.positions[:, TORSO, 2:],
            _turned(torso.mT, linear[:, TORSO]),
            _turned(torso.mT, angular[:, TORSO]),
            -torso[:, 2],
            leg_speeds,
            self.to_heading_frame(limbs).flatten(1),
            0.5 ** (soles / CONTACT_HEIGHT).clamp(min=0).square(),
            leg_speeds.unflatten(1, (2, -1)).square().mean(dim=-1).sqrt(),
        ]
        return torch.cat(parts, dim=1)

    @cached_property
    def _links(self) -> Tensor:
        """(N, 29, 3), from the origin of each joint's parent to the joint."""
        return _turned(self.rotations[:, _PARENTS.on(self.device)], _OFFSETS.on(self.device))

    def _down_the_tree(self, pelvis: Tensor, additions: Tensor) -> Tensor:
        """For each body, the pelvis's vector plus what the joints above the body add to it."""
        return pelvis[:, None] + (additions.mT @ _JOINTS_ABOVE.on(self.device).T).mT


def clearance(qpos: Tensor) -> Tensor:
    """(N,): the height of the lowest point of poses (N, 36)."""
    return State(qpos, qpos.new_zeros(len(qpos), robot.QVEL_SIZE)).collider_heights.amin(dim=1)


def lifted(qpos: Tensor) -> Tensor:
    """Poses (N, 36), raised where they reach into the floor."""
    raised = qpos.clone()
    raised[:, 2] -= clearance(qpos).clamp(max=0)
    return raised
