"""A skeleton's joints by role, scaled to a leg length of 1, with z up."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.options import Note
from bfm_motion.readers.skeleton import SkeletonClip
from bfm_motion.retarget.mapping import SIDES

# By up axis. Rigs face +z when y is up and -y when z is; the robot faces +x.
_TO_ROBOT_AXES = {
    "x": np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "y": np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]]),
    "z": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
}
_TO_ROBOT_AXES |= {f"-{axis}": turn * [[1], [-1], [-1]] for axis, turn in _TO_ROBOT_AXES.items()}
_FASTEST_TRAVEL = 15.0  # leg lengths a second, which no sprinter keeps up
# Every LAFAN1 clip is on one skeleton. These are its bones, in cm.
_LAFAN1 = {
    ("hip", "knee"): 43.5,
    ("knee", "ankle"): 42.372,
    ("shoulder", "elbow"): 33.0,
    ("elbow", "wrist"): 25.2,
}


class HumanRig:
    """`up_axis` is the note on the vertical, which is detected unless it is given."""

    def __init__(
        self, clip: SkeletonClip, roles: dict[str, int], fps: float, up_axis: str | None
    ) -> None:
        self.fps, self._clip, self._roles = fps, clip, roles
        self.has_toes = "left_toe" in roles
        self._poses = clip.poses(list(roles.values()), np.arange(clip.frames))
        self._basis, self._scale, self.first_frame = np.eye(3), 1.0, 0
        lengths = np.array([self._length("hip", "knee"), self._length("knee", "ankle")])
        if not (np.isfinite(lengths.sum()) and lengths.min() > 0.1 * lengths.sum()):
            raise InputError("its thigh or shank has no length. Check the --skeleton mapping.")
        self._scale = 1 / lengths.sum()
        self.first_frame = self._calibration_frames()
        self._check_speed()
        self.up_axis = Note("up_axis", up_axis, "given") if up_axis else self._detect_up_axis()
        self._basis = _TO_ROBOT_AXES[self.up_axis.value]

    def points(self, part: str) -> Array:
        """World positions (T, 2, 3) of a left and a right joint."""
        pair = [self._poses[joint][0] for joint in self._joints(part)]
        return np.stack(pair, axis=1)[self.first_frame :] @ self._basis.T * self._scale

    def bones_to(self, part: str) -> Array | None:
        """World rotations (T, 2, 3, 3) of the bones that end at a part, if the clip has any."""
        return self._rotations(self._parents(part))

    def bones_from(self, part: str) -> Array | None:
        """The same for the bones that start at it."""
        return self._rotations(self._joints(part))

    def bone_between(self, part: str) -> Array | None:
        """The same (T, 1, 3, 3) for the bone that carries both sides."""
        return self._rotations([self._clip.common_ancestor(*self._joints(part))])

    @property
    def family(self) -> str:
        """LAFAN1 or CMU if it is built as theirs are, whatever its names."""
        scales = [self._length(*bone) / length for bone, length in _LAFAN1.items()]
        if np.ptp(scales) < 1e-3 * scales[0]:
            return "LAFAN1"
        # CMU hangs each hip and each shoulder on a bone of its own, and the hips hang low.
        hips, shoulders = (self._parents(part) for part in ("hip", "shoulder"))
        if len({*hips, *shoulders}) < 4:
            return "humanoid"
        starts = np.array([self._poses[joint][0][0] for joint in hips + shoulders])
        middle = np.mean([self._poses[joint][0][0] for joint in self._joints("hip")], axis=0)
        gaps = np.linalg.norm(starts[[0, 2, 0]] - [*starts[1::2], middle], axis=1) * self._scale
        return "CMU" if gaps[:2].max() < 1e-3 and gaps[2] > 0.08 else "humanoid"

    def _parents(self, part: str) -> list[int]:
        return [self._clip.ancestry(joint)[-2:][0] for joint in self._joints(part)]

    def _joints(self, part: str) -> list[int]:
        return [self._roles[f"{side}_{part}"] for side in SIDES]

    def _rotations(self, joints: list[int]) -> Array | None:
        if not self._clip.has_rotations:
            return None
        matrices = np.stack([self._poses[joint][1] for joint in joints], axis=1)
        return self._basis @ matrices[self.first_frame :]

    def _length(self, start: str, end: str) -> float:
        return float(np.median(np.linalg.norm(self.points(end) - self.points(start), axis=-1)))

    def _calibration_frames(self) -> int:
        """How many opening frames jump to the next, as an added T-pose does."""
        limbs = np.concatenate([self.points("wrist")[:12], self.points("ankle")[:12]], axis=1)
        jumps = np.linalg.norm(np.diff(limbs, axis=0), axis=-1).max(axis=1, initial=0)
        if len(jumps) < 4:
            return 0
        sudden = np.flatnonzero(jumps[:3] > max(0.15, 4 * np.median(jumps)))
        return int(sudden[-1]) + 1 if len(sudden) else 0

    def _check_speed(self) -> None:
        steps = np.linalg.norm(np.diff(self.points("hip").mean(axis=1), axis=0), axis=-1)
        if len(steps) > 4 and (speed := np.median(steps) * self.fps) > _FASTEST_TRAVEL:
            raise InputError(
                f"the person travels {speed:.0f} leg lengths a second. Pass the right --fps, or "
                "export the root's path in the skeleton's unit (metres for SMPL)."
            )

    def _detect_up_axis(self) -> Note:
        """The format's usual axis, unless the person stands along another and lies on no floor."""
        names = list(_TO_ROBOT_AXES)
        ups = np.array([turn[2] for turn in _TO_ROBOT_AXES.values()]).T
        parts = ("wrist", "ankle", "knee", "hip", "shoulder")
        heights = np.stack([self.points(part) @ ups for part in parts])  # part, frame, side, axis
        lowest, centres = heights.min(axis=(0, 2)), heights.mean(axis=2)
        rise = np.median(centres[-1] - heights[1:].min(axis=(0, 2)), axis=0)
        uneven = np.percentile(np.abs(lowest - np.median(lowest, axis=0)), 75, axis=0)
        on_floor = np.percentile(np.abs(lowest - 0.08), 75, axis=0) < 0.17
        on_floor &= np.median(centres[-2:].min(axis=0), axis=0) > 0.04
        usual, tallest = names.index(self._clip.usual_up_axis), int(rise.argmax())
        if rise[tallest] < 1.5 * rise[usual] or uneven[tallest] > max(0.25, uneven[usual]):
            return Note("up_axis", names[usual], "detected")
        at_rest = self._at_rest("shoulder") - self._at_rest("ankle")
        if (at_rest @ ups)[tallest] > 1.2 and (on_floor[tallest] or not on_floor[usual]):
            return Note("up_axis", names[tallest], "detected")
        axis, other = (usual, tallest) if on_floor[usual] else (tallest, usual)
        sure = on_floor[axis] and not on_floor[other]
        return Note("up_axis", names[axis], "detected" if sure else "assumed")

    def _at_rest(self, part: str) -> Array:
        chains = [self._clip.ancestry(joint) for joint in self._joints(part)]
        offsets = [self._clip.joints[joint].offset for chain in chains for joint in chain]
        return np.sum(offsets, axis=0) / 2 * self._scale
