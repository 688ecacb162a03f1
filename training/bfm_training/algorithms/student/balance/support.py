"""How robots stand on their feet, and the torques that press on the floor at chosen points."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.linalg import cross

from bfm_core import robot
from bfm_core.robot.colliders import MID_SOLE
from bfm_training.env.state import FOOT_BODIES, JOINTS_ABOVE, State
from bfm_training.sim.quaternions import yawed
from bfm_training.sim.tables import KP, Table

SOLE_BACK, SOLE_FRONT = Table([-0.065, -0.018, 0]), Table([0.08, 0.018, 0])  # from its middle
LEVEL, _MID_SOLE = Table([1.0, 1.0, 0.0]), Table(MID_SOLE)
_WEIGHT = Table([0, 0, -robot.GRAVITY])


class Balance(NamedTuple):
    posture: Tensor  # (N, 29): targets, before the offsets that press on the floor
    points: Tensor  # (N, 2, 3), at which to press
    loads: Tensor  # (N, 2): the shares of the weight there
    trust: Tensor  # (N,), from 0 to 1


def fade(distance: Tensor, whole: float | Tensor, gone: float | Tensor) -> Tensor:
    """1 up to `whole`, falling evenly to 0 at `gone`."""
    return ((gone - distance) / (gone - whole)).clamp(0.0, 1.0)


class Support:
    """One row a robot, in metres. Pairs are left, right.

    Points are measured from between the soles' middles, along their mean heading; for robots on
    `one_leg`, from the right sole. `masses` and `centres` are those of `Robots`.
    """

    def __init__(self, state: State, masses: Tensor, centres: Tensor, one_leg: Tensor) -> None:
        device, self.state, self._masses = state.device, state, masses[..., None]
        level, feet = LEVEL.on(device), FOOT_BODIES.on(device)
        shares = torch.stack([0.5 - 0.5 * one_leg, 0.5 + 0.5 * one_leg], dim=1)[..., None]
        levers = (state.rotations * centres[:, :, None]).sum(dim=-1)
        velocities = state.linear_velocities + cross(state.angular_velocities, levers)
        turned = state.rotations[:, feet]
        soles = state.positions[:, feet] + turned @ _MID_SOLE.on(device)
        self._origin = (shares * soles).sum(dim=1, keepdim=True) * level
        self._origin[..., 2] = state.ground_level[:, None]
        self._centres, soles = state.positions + levers - self._origin, soles - self._origin
        forward = (shares * torch.nn.functional.normalize(turned[..., :2, 0], dim=-1)).sum(dim=1)
        self._heading, total = forward[:, 1].atan2(forward[:, 0]), self._masses.sum(dim=1)
        self.soles = yawed(soles, -self._heading)
        self.centre = yawed((self._masses * self._centres).sum(dim=1) / total, -self._heading)
        self.centre[:, 2].clamp_(min=0.1)
        velocity = yawed((self._masses * velocities).sum(dim=1) / total, -self._heading)
        self.capture = (
            self.centre + velocity * (self.centre[:, 2:] / robot.GRAVITY).sqrt()
        ) * level
        tilt = turned[..., 2, 2].clamp(-1, 1).acos()
        self.planted = fade(tilt, 0.2, 0.3) * fade(soles[..., 2], 0.008, 0.02)

    def offsets(self, points: Tensor, loads: Tensor) -> Tensor:
        """What to add to the targets (N, 29) to put shares (N, 2) of the weight on (N, 2, 3).

        These hold the robot still: it leaves out the small forces of its motion.
        """
        state, device, loads = self.state, points.device, loads[..., None]
        pressure = (loads * points).sum(dim=1) * LEVEL.on(device)
        weight = robot.GRAVITY * self._masses.sum(dim=1)
        force = weight * (self.centre - pressure) / self.centre[:, 2:]
        pushes, points = (yawed(each, self._heading) for each in (loads * force[:, None], points))
        weights = self._masses * _WEIGHT.on(device)
        wrenches = torch.cat([weights, cross(self._centres, weights)], dim=-1)
        on_feet = torch.cat([pushes, cross(points, pushes)], dim=-1)
        below = JOINTS_ABOVE.on(device).T @ wrenches.index_add(1, FOOT_BODIES.on(device), on_feet)
        moments = below[..., 3:] - cross(state.positions[:, 1:] - self._origin, below[..., :3])
        return -(state.joint_axes * moments).sum(dim=-1) / KP.on(device)
