"""How far the robot may go among the obstacles of a height map. Places are in `odom`, in m."""

import copy
import math
from typing import NamedTuple

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot.colliders import RADII, collider_ends
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.surroundings import DROP_OFF, FREE, HEIGHT_STEP, OccupancyMap

FRONT, SIDE = 0.38, 0.26  # m of floor that walking needs ahead of the pelvis, and beside it
PASSING, TALL = 1.0, 0.5  # m to the side, and high
HAND_RADIUS = 0.07  # m
RAISED, SWING_HEIGHT, ARM_REACH = 1.1, 0.6, 0.65  # m above the floor, twice, and from the pelvis
MARGIN, MARGIN_PER_METRE = 0.07, 0.12  # m around a previewed limb, and more as the robot travels
DROP_OFF_HEIGHT = 0.4  # m; a hand may pass over one, and a leg may not
_MOST_SPARE = 0.6  # m; a preview that leaves more in doubt does not say where the robot will be
_AROUND = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
_KINDS = ("an obstacle", "a drop-off")
_NEARER = 0.04  # m by which a limb that is too near already may come nearer


class Hit(NamedTuple):
    distance: float  # m that can be travelled before it
    place: Array
    what: str  # such as "an obstacle"


class Obstacles:
    def __init__(self, heights: OccupancyMap) -> None:
        self._heights = heights
        rows, columns = np.nonzero(heights.cells > FREE)
        values = heights.cells[rows, columns]
        self.places = heights.corner + heights.resolution * (np.c_[columns, rows] + 0.5)
        self.is_drop_off = values == DROP_OFF
        self._tops = np.where(self.is_drop_off, DROP_OFF_HEIGHT, HEIGHT_STEP * values)

    def __len__(self) -> int:
        return len(self.places)

    def without(self, left_out: Array) -> "Obstacles":
        """Less those of its `places` for which that is true."""
        rest = copy.copy(self)
        rest.places, rest._tops = self.places[~left_out], self._tops[~left_out]
        rest.is_drop_off = self.is_drop_off[~left_out]
        return rest

    def along(self, direction: Array, pelvis: Array, hands: Array) -> Hit | None:
        """The first that a walk in a direction (2,) meets. What it leads away from is no hit."""
        axes = np.array([direction, [-direction[1], direction[0]]]).T
        shapes = [(pelvis, FRONT, SIDE, 0.0)]
        shapes += [(hand, 2 * HAND_RADIUS, HAND_RADIUS, hand[2] - HAND_RADIUS) for hand in hands]
        for hand in hands[hands[:, 2] > RAISED]:  # it swings out as it comes down after the walk
            front = max(ARM_REACH - (hand - pelvis)[:2] @ direction, 2 * HAND_RADIUS)
            shapes.append((hand, front, HAND_RADIUS, SWING_HEIGHT))
        hits = []
        for centre, front, side, lowest in shapes:
            ahead, aside = ((self.places - centre[:2]) @ axes).T
            in_way = np.flatnonzero((ahead > side / 3) & (np.abs(aside) < side))
            if len(in_way := in_way[self._tops[in_way] > lowest]):
                free = ahead[in_way] - front * np.sqrt(1 - (aside[in_way] / side) ** 2)
                hits.append(self._hit(free.min(), in_way[free.argmin()]))
        return min(hits, key=lambda hit: hit.distance, default=None)

    def beside(self, direction: Array, pelvis: Array) -> Hit | None:
        """The first tall one that a walk passes closely: it may be the leg of a table."""
        x, y = (self.places - pelvis[:2]).T
        ahead, aside = x * direction[0] + y * direction[1], y * direction[0] - x * direction[1]
        near = np.flatnonzero((ahead > 0) & (np.abs(aside) < PASSING) & (self._tops > TALL))
        return self._hit(ahead[near].min(), near[ahead[near].argmin()]) if len(near) else None

    def swept_by(self, poses: Array) -> Hit | None:
        """The first that the body meets as it goes through poses (N, 36), the present one first."""
        travel = np.linalg.norm(poses[:, :2] - poses[0, :2], axis=1)
        reach = travel.max() + 1.2
        near = np.flatnonzero(np.linalg.norm(self.places - poses[0, :2], axis=1) < reach)
        if not len(near):
            return None
        ends = collider_ends(forward_kinematics(poses))
        points = np.concatenate([ends[:, :, 0], ends[:, :, 1]], axis=1).astype("f4")
        radii = np.tile(RADII, 2) + MARGIN + MARGIN_PER_METRE * travel[:, None]
        low, high = (f(points[..., :2], axis=(0, 1)) for f in (np.min, np.max))
        inside = np.abs(self.places[near] - (low + high) / 2) < (high - low) / 2 + radii.max()
        if not len(near := near[inside.all(axis=1)]):
            return None
        x, y, top = np.array([*self.places[near].T, self._tops[near]], "f4")
        squares = (points[..., :1] - x) ** 2 + (points[..., 1:2] - y) ** 2
        squares += np.maximum(points[..., 2:] - top, 0) ** 2
        gaps = np.sqrt(squares.min(axis=2))
        touches = (gaps < radii) & (gaps < gaps[0] - _NEARER)
        if not touches.any():
            return None
        step, point = np.argwhere(touches)[0]
        return self._hit(travel[step], near[squares[step, point].argmin()])

    def is_free_beyond(self, poses: Array, radius: float, reach: float) -> bool:
        """Whether floor has been seen around the poses (N, 36), beyond `radius` m from the first.

        Other runs of the preview `reach` so many m from there, so there must be room to spare.
        """
        points = collider_ends(forward_kinematics(poses))[..., :2].reshape(-1, 2)
        spare = max(reach - np.linalg.norm(points - poses[0, :2], axis=1).max(), SIDE)
        if spare > _MOST_SPARE:
            return False
        points = (points[:, None] + spare * _AROUND).reshape(-1, 2)
        points = points[np.linalg.norm(points - poses[0, :2], axis=1) > radius]
        cells = np.floor((points - self._heights.corner) / self._heights.resolution).astype(int)
        if not ((cells >= 0) & (cells < self._heights.cells.shape[::-1])).all():
            return False
        return bool((self._heights.cells[cells[:, 1], cells[:, 0]] == FREE).all())

    def _hit(self, distance: float, index: int) -> Hit:
        return Hit(float(distance), self.places[index], _KINDS[self.is_drop_off[index].item()])


def described(hit: Hit, position: Array, heading: float) -> str:
    """Such as "a drop-off 0.6 m ahead"."""
    x, y = hit.place - position[:2]
    quarter = round((math.atan2(y, x) - heading) / (math.pi / 2)) % 4
    where = ("ahead", "to the left", "behind", "to the right")[quarter]
    return f"{hit.what} {math.hypot(x, y):.1f} m {where}"
