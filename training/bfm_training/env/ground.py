"""A world's heights and objects, on the simulator's device."""

import math

import numpy as np
import torch
from torch import Tensor

from bfm_core.world import World
from bfm_training.sim.tables import as_tensor

_CELL = 0.01  # m; under a sole's radius, so that a toe at a riser is still over the lower step
_STRIP = 50  # cells


class Ground:
    def __init__(self, world: World, device: torch.device) -> None:
        self.world, self._slope = world, math.tan(world.slope)
        self.half_sizes = as_tensor(
            np.reshape([s.size for s in world.objects], (-1, 3)) / 2, device
        )
        self.is_ball = as_tensor(np.array([shape.ball for shape in world.objects], bool), device)
        self.spawns = as_tensor(np.array(world.spawns, float), device)
        self._cell = _CELL if world.terrain else 4 * _CELL
        (self._x, self._y), far = (world.bounds + self._cell * np.array([[-1.5], [2]])).tolist()
        axes = np.arange(self._x, far[0], self._cell), np.arange(self._y, far[1], self._cell)
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        # A strip meets few of the shapes.
        strips = map(world.heights, np.array_split(points, len(axes[1]) // _STRIP + 1, axis=1))
        self._map = as_tensor(np.hstack([*strips]) - self._slope * points[..., 0], device)

    def heights(self, x: Tensor, y: Tensor) -> Tensor:
        """Of the terrain, at the nearest cell."""
        rows = ((x - self._x) / self._cell).round().long().clamp(0, self._map.shape[0] - 1)
        columns = ((y - self._y) / self._cell).round().long().clamp(0, self._map.shape[1] - 1)
        return self._map[rows, columns] + self._slope * x

    def distances(self, points: Tensor) -> Tensor:
        """To each object's surface, from points (N, objects, P, 3) in its own frame."""
        beyond = points.abs() - self.half_sizes[:, None]
        to_box = beyond.clamp(min=0).norm(dim=-1) + beyond.amax(dim=-1).clamp(max=0)
        to_ball = points.norm(dim=-1) - self.half_sizes[:, :1]
        return torch.where(self.is_ball[:, None], to_ball, to_box)
