"""A path on the floor, and how far along it the robot is. A place is x, y (m) and heading (rad)."""

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import BfmError, InputError

MAX_WAYPOINTS, MAX_LENGTH = 10_000, 200.0  # m
SPACING = 0.02  # m between the points that it keeps
SEARCHED = 0.6  # m ahead; no further, so that a path may cross itself or end where it began
PATIENCE = 10.0  # s


def seen_from(place: Array, points: Array) -> Array:
    """Points (..., 2) as metres ahead and to the left of a place."""
    cos, sin = np.cos(place[2]), np.sin(place[2])
    return (points - place[:2]) @ np.array([[cos, -sin], [sin, cos]])


def placed_at(place: Array, points: Array) -> Array:
    """The inverse of `seen_from`."""
    cos, sin = np.cos(place[2]), np.sin(place[2])
    return place[:2] + points @ np.array([[cos, sin], [-sin, cos]])


def checked_waypoints(waypoints: ArrayLike) -> Array:
    points = finite_array(waypoints, (None, 2), "the waypoints")
    if not 1 <= len(points) <= MAX_WAYPOINTS:
        raise InputError(f"a path takes from 1 to {MAX_WAYPOINTS} waypoints, not {len(points)}")
    if np.abs(points).max() > 1e6 or _distances(points)[-1] > MAX_LENGTH:
        raise InputError(f"a path may be at most {MAX_LENGTH:g} m long: are the units metres?")
    return points


class Route:
    """Straight lines through waypoints (N, 2). `progress` is in metres, and never goes back."""

    def __init__(self, waypoints: ArrayLike) -> None:
        corners = checked_waypoints(waypoints)
        along = _distances(corners)
        self.length, self.progress = float(along[-1]), 0.0
        self._mark = self._waited = 0.0
        self._along = np.linspace(0, self.length, int(self.length / SPACING) + 2)
        self.points = np.stack([np.interp(self._along, along, axis) for axis in corners.T], axis=1)

    @classmethod
    def starting_at(cls, place: Array, waypoints: Array, in_odometry: bool) -> "Route":
        """From the robot through waypoints that are in odometry, or else seen from the robot."""
        return cls(
            np.vstack([place[:2], waypoints if in_odometry else placed_at(place, waypoints)])
        )

    @property
    def remaining(self) -> float:
        return self.length - self.progress

    def advance(self, place: Array) -> float:
        """Moves on to the nearest point a little ahead, and returns the distance to it."""
        first, last = self._along.searchsorted([self.progress, self.progress + SEARCHED])
        away = np.hypot(*(self.points[first : last + 1] - place[:2]).T)
        self.progress = float(self._along[first + away.argmin()])
        return float(away.min())

    def check_headway(self, elapsed: float, least: float) -> None:
        """Gives up on a robot that advances by under `least` m in PATIENCE. Call it every step."""
        self._waited += elapsed
        if self.progress > self._mark + least:
            self._mark, self._waited = self.progress, 0.0
        elif self._waited > PATIENCE:
            raise BfmError(f"the robot got no further than {self._mark:.1f} m along the path")

    def ahead(self, place: Array, metres: ArrayLike) -> Array:
        """The points (..., 2) so far beyond `progress`, or else the end, seen from a place."""
        indices = self._along.searchsorted(self.progress + np.asarray(metres))
        return seen_from(place, self.points[np.minimum(indices, len(self.points) - 1)])

    def distances_to(self, positions: Array) -> Array:
        """From each position (N, 2) to the nearest point of the whole path."""
        return np.array([np.hypot(*(self.points - each).T).min() for each in positions])


def random_waypoints(rng: np.random.Generator, length: float, radius: float = 0.8) -> Array:
    """A smooth path from the origin along x, whose curves are no tighter than `radius` (m)."""
    along = np.arange(0, length, 0.1)
    knots = np.arange(0, length + 2, 2.0)
    curvature = np.interp(along, knots, rng.uniform(-1, 1, len(knots))) / radius
    heading = np.cumsum(curvature) * 0.1
    steps = 0.1 * np.stack([np.cos(heading), np.sin(heading)], axis=1)
    return np.vstack([[0.0, 0.0], np.cumsum(steps, axis=0)])


def _distances(points: Array) -> Array:
    return np.r_[0.0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
