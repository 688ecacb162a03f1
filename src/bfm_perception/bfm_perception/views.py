"""One depth image, placed in `odom`: its points, its floor, and what it shows to be gone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.interaction.keyframes import load_between
from bfm_core.robot.colliders import COLLIDERS
from bfm_core.surroundings import CameraIntrinsics
from bfm_perception.links import Pose

MAX_RANGE = 7.0  # m of depth
SENSED_TILT = 0.03  # rad by which the noise of the IMU and the encoders may tilt a view
LIMBS = tuple(each for each in COLLIDERS if each.name.startswith(("left_", "right_")))
LIMB_LINKS = tuple(dict.fromkeys(limb.body for limb in LIMBS))
LIMB_MARGIN = 0.09  # m around a limb's collider, for its real shape and for errors of timing
_AROUND_LIMBS = LIMB_MARGIN + max(limb.radius for limb in LIMBS)
_SOLES, _HANDS = (
    [i for i, limb in enumerate(LIMBS) if part in limb.name] for part in ("sole", "hand")
)
_ANKLE_ALONG = LIMBS[_SOLES[0]].start[0] / (LIMBS[_SOLES[0]].start[0] - LIMBS[_SOLES[0]].end[0])
_AROUND_A_LOAD = 0.15  # m, as it may hang askew, and have slipped
_PAST_A_LOAD = 0.9  # m from the camera
_BLIND_DEPTH = 0.17  # m; a little less than the least that the camera measures
_COLUMNS = 160  # at least, in the thinned image that serves the map
_MOST_TILT, _MOST_OFFSET = 0.06, 0.035  # rad and m by which a floor that is seen may right a pose
_PLANAR, _LEAST_FLOOR = 0.7, 50  # the share of the points near a floor, and the count, on it


def limb_axes(poses: dict[str, Pose]) -> Array:
    """The ends (LIMBS, 2, 3) of the limbs' colliders, from the poses of their links."""
    positions, quats = (np.array([poses[limb.body][i] for limb in LIMBS]) for i in (0, 1))
    ends = np.array([(limb.start, limb.end) for limb in LIMBS], float)
    return positions[:, None] + rotations.rotate(quats[:, None], ends)


@dataclass(frozen=True, eq=False)
class View:
    """`depth` (H, W) is in m, with 0 for none. `camera` is the pose of the optical frame.

    `ground` is the height of the ground under the robot. Those of its points are above that.
    `load` is the size of a box between the hands, whose points count as the robot's own.
    """

    time: float
    depth: Array
    intrinsics: CameraIntrinsics
    camera: Pose
    limbs: Array
    ground: float = 0.0
    load: Array | None = None

    @property
    def stance(self) -> Array:
        """The stance frame's x, y (m) and heading (rad)."""
        heel, toe = self.limbs[_SOLES].mean(axis=0)
        ankles = heel + (toe - heel) * _ANKLE_ALONG
        return np.r_[ankles[:2], np.arctan2(*(toe - heel)[1::-1])]

    @property
    def stride(self) -> int:
        return max(self.depth.shape[1] // _COLUMNS, 1)

    @cached_property
    def frame(self) -> tuple[Array, Array]:
        """The camera's position and rotation matrix, righted so that the floor is level at z = 0.

        An error of one degree would otherwise lift the floor 3 m away by the height of a shoe.
        """
        (position, turn), plane = self._sensed_frame, self.floor
        if plane is None:
            return position, turn
        righting = rotations.from_rotvec(np.array([-plane[1], plane[0], 0.0]))
        return position - [0, 0, plane[2]], rotations.to_matrix(righting) @ turn

    @cached_property
    def floor(self) -> Array | None:
        """Its slopes along x and y, and its height (m), by the sensed pose; None if not in view."""
        position, turn = self._sensed_frame
        # A load leaves only a far strip of floor in view, which cannot tell a tilt from an offset.
        is_loaded = self.load is not None
        step, firmness = self.stride * (1 if is_loaded else 3), 1e4 if is_loaded else 0.1
        points = self._rays(np.s_[::step, ::step]).reshape(-1, 3) @ turn.T
        if is_loaded:
            points = points[np.linalg.norm(points, axis=1) > _PAST_A_LOAD]
        reach = np.hypot(points[:, 0], points[:, 1])
        heights, terms = points[:, 2] + position[2], np.c_[points[:, :2], np.ones(len(points))]
        plane, counts = np.zeros(3), []
        for tolerance in (0.08, 0.04, 0.02, 0.01):
            on_floor = np.abs(heights - terms @ plane) < tolerance * (1 + reach / 3)
            on_floor &= (reach > 0) & (reach < 5)
            if on_floor.sum() < max(0.12 * len(points), _LEAST_FLOOR):
                return None
            counts.append(len(used := terms[on_floor]))
            plane = np.linalg.solve(
                used.T @ used + np.diag([1, 1, firmness]), used.T @ heights[on_floor]
            )
        is_uneven = counts[-1] < _PLANAR * counts[0]
        most = SENSED_TILT if is_loaded else _MOST_TILT  # or a step down would pass for a tilt
        is_far_out = np.hypot(*plane[:2]) > most or abs(plane[2]) > _MOST_OFFSET
        return None if is_uneven or is_far_out else plane

    def points(self, window: tuple[slice, slice]) -> tuple[Array, Array]:
        """The points (h, w, 3) of some pixels, and which have depth and are not the robot's."""
        (position, turn), depth = self.frame, self.depth[window]
        points = self._rays(window) @ turn.T.astype("f4") + position.astype("f4")
        is_valid = (depth > 0) & (depth < MAX_RANGE)
        low, high = self._limbs.min(axis=(0, 1)), self._limbs.max(axis=(0, 1))
        is_near = is_valid.copy()
        for axis, values in enumerate(np.moveaxis(points, -1, 0)):
            is_near &= (values > low[axis] - _AROUND_LIMBS) & (values < high[axis] + _AROUND_LIMBS)
        is_valid[is_near] = ~self._on_limbs(points[is_near])
        if self.load is not None:
            left, right = self._limbs[_HANDS].mean(axis=1)
            load = load_between(left, right, self.load)
            is_below = points[..., 2] < load.bottom - _AROUND_A_LOAD
            is_valid &= ~load.covers(points, _AROUND_A_LOAD) | is_below
        return points, is_valid

    def on_floor(self, window: tuple[slice, slice], height: float) -> Array:
        """Where the rays of some pixels meet a level plane (h, w, 2); far away if they rise."""
        position, turn = self.frame
        rays = self._directions(window) @ turn.T
        return position[:2] + rays[..., :2] * (position[2] - height) / np.maximum(
            -rays[..., 2:], 1e-3
        )

    def is_covered(self, window: tuple[slice, slice], among: Array) -> Array:
        """Which of those pixels show a limb that is too near to have depth."""
        (position, turn), covered = self.frame, np.zeros_like(among)
        rays = self._directions(window)[among] @ turn.T
        covered[among] = self._on_limbs(position + _BLIND_DEPTH * rays)
        return covered

    def sees_through(self, points: Array) -> Array:
        """Which points (N, 3) are in the picture, with all the depth around them well beyond."""
        (position, turn), intrinsics = self.frame, self.intrinsics
        x, y, z = ((points - position) @ turn).T
        ahead, nearest = np.maximum(z, 1e-3), self._nearest_around
        columns = np.rint((intrinsics.cx + intrinsics.fx * x / ahead) / self.stride).astype(int)
        rows = np.rint((intrinsics.cy + intrinsics.fy * y / ahead) / self.stride).astype(int)
        inside = (z > 0.3) & (rows >= 0) & (rows < len(nearest))
        inside &= (columns >= 0) & (columns < nearest.shape[1])
        return inside & (nearest[rows * inside, columns * inside] > z + 0.04 + 0.01 * z**2)

    @property
    def _sensed_frame(self) -> tuple[Array, Array]:
        return self.camera[0] - (0, 0, self.ground), rotations.to_matrix(self.camera[1])

    @cached_property
    def _limbs(self) -> Array:
        return self.limbs - (0, 0, self.ground)

    @cached_property
    def _nearest_around(self) -> Array:
        thinned = self.depth[:: self.stride, :: self.stride]
        return ndimage.minimum_filter(thinned, 5, mode="constant")

    def _rays(self, window: tuple[slice, slice]) -> Array:
        return self._directions(window) * self.depth[window][..., None]

    def _directions(self, window: tuple[slice, slice]) -> Array:
        """The points at a depth of 1 m, in the optical frame."""
        fx, fy, cx, cy = self.intrinsics
        rows, columns = (
            np.arange(n, dtype="f4")[s] for n, s in zip(self.depth.shape, window, strict=True)
        )
        directions = np.ones((len(rows), len(columns), 3), "f4")
        directions[..., 0], directions[..., 1] = (columns - cx) / fx, (rows[:, None] - cy) / fy
        return directions

    def _on_limbs(self, points: Array) -> Array:
        found = np.zeros(len(points), bool)
        for limb, (start, end) in zip(LIMBS, self._limbs, strict=True) if len(points) else ():
            axis, offsets = end - start, points - start
            along = np.clip(offsets @ axis / (axis @ axis), 0, 1)
            gaps = offsets - along[:, None] * axis
            found |= np.einsum("ij,ij->i", gaps, gaps) < (limb.radius + LIMB_MARGIN) ** 2
        return found
