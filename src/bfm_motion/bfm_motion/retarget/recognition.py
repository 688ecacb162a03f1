"""Finds the limbs of any humanoid skeleton by its structure and proportions. Names only hint."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_motion.readers.skeleton import SkeletonClip
from bfm_motion.retarget.mapping import ARM, LEG, ROLES, SIDES
from bfm_motion.signals import ramp, unit

_SAMPLES = 24
_MOST_LIMBS = 200
_LONGEST_SPAN = 3  # bones between two of a limb's joints, as some rigs split one to twist it
# Costs are squared standard deviations from an adult's proportions.
_SKIPPED_JOINT, _SKIPPED_BEND, _NAME_HINT, _LEGS_ABOVE_ARMS = 2.0, 40, 1.5, 6
_UNUSUAL, _NO_HUMANOID = 9, 30
# "Shoulder", "leg" and "foot" each name different joints in different rigs.
_HINTS = {
    "hip": "thigh|up(per)?.?leg|femur",
    "knee": "knee|shin|calf|lo(wer)?.?leg|tibia",
    "ankle": "ankle",
    "shoulder": "up(per)?.?arm|shldr|humerus",
    "elbow": "elbow|(fore|lo|lower).?arm|radius",
    "wrist": "wrist|hand(?!.*(thumb|index|mid|ring|pinky|end))",
}
_SHORTEST_FOOT = 0.08  # leg lengths


@dataclass(frozen=True)
class _Pairs:
    """Limbs that may be a left and a right one: joints (N, 2, 3), and both bones' lengths."""

    joints: Array
    lengths: Array
    costs: Array


class Recogniser:
    """Measures a skeleton on frames spread over its clip, as a rest pose may be any heap."""

    def __init__(self, clip: SkeletonClip) -> None:
        self._clip, count = clip, len(clip.joints)
        frames = np.unique(np.linspace(0, clip.frames - 1, _SAMPLES).astype(int))
        poses = clip.poses(list(range(count)), frames)
        self._points = np.stack([poses[index][0] for index in range(count)])
        self._carries = np.zeros((count, count), bool)
        for index in range(count):
            self._carries[clip.ancestry(index), index] = True
        parents = [clip.ancestry(index)[-2:][0] for index in range(count)]
        self._bones = self._distance(np.arange(count), np.array(parents))
        self._reach = self._bones @ self._carries  # from the root, along the bones

    def roles(self) -> tuple[dict[str, int], bool]:
        """The joint of each role, bar toes that it lacks, and whether its build is a usual one."""
        legs, arms, cost = self._limbs()
        across = [np.subtract(*self._points[limbs[:, 0]]) for limbs in (legs, arms)]
        aligned = np.sum(unit(across[0]) * unit(across[1]), axis=-1).mean()
        if aligned < 0:
            arms = arms[::-1]
        if abs(aligned) < 0.3 or self._named_left(legs) * self._named_left(arms) < 0:
            raise self._refusal(
                "hips and shoulders that face different ways, as after a bad calibration"
            )
        if self._first_is_left(legs, arms) < 0:
            legs, arms = legs[::-1], arms[::-1]
        roles = {
            f"{side}_{part}": int(joint)
            for side, joints in zip(SIDES, np.hstack([legs, arms]), strict=True)
            for part, joint in zip(LEG + ARM, joints, strict=True)
        }
        # Some exporters end a foot at a point that is no toe.
        if (toes := self._toes(legs)) and self._toes_ahead(legs, toes) > -0.3:
            roles |= {f"{side}_toe": toe for side, toe in zip(SIDES, toes, strict=True)}
        return roles, cost < _UNUSUAL

    def _distance(self, first: Array, second: Array) -> Array:
        return np.median(np.linalg.norm(self._points[first] - self._points[second], axis=-1), -1)

    def _limbs(self) -> tuple[Array, Array, float]:
        """The joints (2, 3) of the legs and of the arms, in no order of sides, and the cost."""
        pairs = self._pairs()
        tops, (upper, lower) = pairs.joints[:, :, 0], pairs.lengths.T
        length, width = upper + lower, self._distance(*tops.T)
        centres = self._points[tops].mean(axis=1).reshape(len(tops), -1)
        trunks = cdist(centres, centres) / np.sqrt(self._points.shape[1])
        depths = self._carries[:, tops].all(axis=-1).sum(axis=0)
        as_legs = _unlike(upper / lower, 1.02, 0.15) + _unlike(width / length, 0.22, 0.45)
        as_legs += pairs.costs - self._hints(pairs.joints, LEG)
        as_arms = _unlike(upper / lower, 1.3, 0.35) + pairs.costs - self._hints(pairs.joints, ARM)
        leg = length[:, None]
        costs = as_legs[:, None] + as_arms + _LEGS_ABOVE_ARMS * (depths[:, None] > depths)
        costs += _unlike(length / leg, 0.62, 0.18) + _unlike(width / leg, 0.42, 0.3)
        costs += _unlike(trunks / leg, 0.58, 0.3)
        joined = self._carries[tops[:, :, None, None], tops].any(axis=(1, 3))
        costs[joined | joined.T] = np.inf
        if not costs.min() < _NO_HUMANOID:
            raise self._refusal("no two legs and two arms of a person's proportions")
        legs, arms = np.unravel_index(costs.argmin(), costs.shape)
        return pairs.joints[legs], pairs.joints[arms], costs.min()

    def _pairs(self) -> _Pairs:
        """Chains of two long bones that have a twin on another branch."""
        moved = self._bones > 1e-3 * np.median(self._bones[self._bones > 0].tolist() or 0)
        above = [
            [joint for joint in self._clip.ancestry(index)[:-1] if moved[joint]][::-1]
            for index in range(len(moved))
        ]
        chains = [
            (top, middle, end, skipped + more)
            for end in np.flatnonzero(moved)
            for skipped, middle in enumerate(above[end][:_LONGEST_SPAN])
            for more, top in enumerate(above[middle][:_LONGEST_SPAN])
        ]
        table = np.array(chains, dtype=int).reshape(-1, 4)
        joints, points = table[:, :3], self._points[table[:, :3]]
        spans = np.linalg.norm(np.diff(points, axis=1), axis=-1) + 1e-12
        bends = np.maximum(1 - spans.min(axis=-1) / np.diff(self._reach[joints]), 0)
        costs = _SKIPPED_JOINT * table[:, 3] + _SKIPPED_BEND * bends.sum(axis=1)
        lengths = np.median(spans, axis=-1)
        logs, tops = np.log(lengths), joints[:, 0]
        kept = np.flatnonzero((np.abs(logs[:, 0] - logs[:, 1]) < 0.9) & (costs < _NO_HUMANOID))
        kept = kept[np.argsort(-lengths[kept].sum(axis=1), kind="stable")[:_MOST_LIMBS]]
        twins = kept[np.column_stack(np.triu_indices(len(kept), 1))]
        unequal = np.square(np.diff(logs[twins], axis=1) / 0.1).sum(axis=(1, 2))
        first, second = tops[twins].T
        roots = self._carries.argmax(axis=0)
        sound = ~self._carries[first, second] & ~self._carries[second, first] & (unequal < 12)
        sound &= roots[first] == roots[second]
        if not sound.any():
            raise self._refusal("no pair of limbs")
        twins, costs = twins[sound], costs[twins[sound]].mean(axis=1) + unequal[sound]
        lengths = lengths[twins].mean(axis=1)
        fingers = lengths.sum(axis=1) < 0.25 * lengths.sum(axis=1).max()
        best = np.argsort(costs + 100 * fingers, kind="stable")[:_MOST_LIMBS]
        return _Pairs(joints[twins[best]], lengths[best], costs[best])

    def _hints(self, joints: Array, parts: tuple[str, ...]) -> Array:
        names = [joint.name[-80:].lower() for joint in self._clip.joints]
        hinted = np.array([[bool(re.search(_HINTS[p], name)) for p in parts] for name in names])
        return _NAME_HINT * hinted[joints, np.arange(3)].sum(axis=(1, 2)) / 2

    def _toes(self, legs: Array) -> list[int] | None:
        """On each ankle's longest branch, the first joint clear of it and of the shank's line."""
        toes = []
        for hip, _, ankle in legs:
            tip = np.where(self._carries[ankle], self._reach, -1).argmax()
            branch = np.flatnonzero(self._carries[ankle] & self._carries[:, tip])
            least = _SHORTEST_FOOT * (self._reach[ankle] - self._reach[hip])
            toes += branch[self._distance(branch, np.array([ankle])) > least][:1].tolist()
        if len(toes) < 2:
            return None
        _, knees, ankles = self._points[legs.T]
        across = np.cross(unit(knees - ankles), unit(self._points[toes] - ankles))
        return toes if np.linalg.norm(across, axis=-1).mean() > 0.3 else None

    def _toes_ahead(self, legs: Array, toes: list[int]) -> float:
        """1 for feet that point forward, if the first leg is the left."""
        hips, knees, ankles = self._points[legs.T]
        forward = np.cross(unit(hips[0] - hips[1]), unit(knees - ankles))
        ahead = np.sum(forward * unit(self._points[toes] - ankles), axis=-1).mean()
        return float(np.clip(3 * ahead, -1, 1))

    def _first_is_left(self, legs: Array, arms: Array) -> float:
        """A vote: toes point forward, knees bend back and elbows forward, and names may say."""
        votes = 0.0
        for limbs, weight in ((legs, 1.5), (arms, -0.4)):
            tops, middles, ends = self._points[limbs.T]
            bends = np.cross(unit(ends - middles), unit(tops - middles))
            bends *= ramp(np.linalg.norm(bends, axis=-1, keepdims=True), 0.25, 0.5)
            votes += weight * np.clip(8 * np.sum(bends * unit(tops[0] - tops[1]), -1).mean(), -1, 1)
        if toes := self._toes(legs):
            votes += self._toes_ahead(legs, toes)
        votes += 0.8 * self._named_left(legs)
        if abs(votes) < 0.1:
            raise self._refusal("nothing that tells left from right")
        return votes

    def _named_left(self, limbs: Array) -> int:
        """1 if the names first differ in an l for the first limb and an r for the other, or -1."""
        names = (self._clip.joints[middle].name.lower() for middle in limbs[:, 1])
        letters = next((a + b for a, b in zip(*names, strict=False) if a != b), "")
        return {"lr": 1, "rl": -1}.get(letters, 0)

    def _refusal(self, lack: str) -> InputError:
        names = (joint.name[:40] for joint in self._clip.joints[:120])
        return InputError(
            f"its skeleton has {lack}. If it is a person's, pass --skeleton FILE, with one line "
            f"such as 'left_hip: NAME' for each of {', '.join(ROLES)}. "
            f"Its joints are: {', '.join(name for name in names if not name.endswith('_end'))}."
        )


def _unlike(ratio: Array, usual: float, deviation: float) -> Array:
    return np.square(np.log(np.maximum(ratio, 1e-6) / usual) / deviation)
