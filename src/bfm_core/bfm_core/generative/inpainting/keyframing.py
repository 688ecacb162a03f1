"""Shows the network the next keyframe, and the way to it."""

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.generative.inpainting import contract
from bfm_core.generative.inpainting.contract import GOAL, LEAD, LONGEST_WAIT
from bfm_core.generative.inpainting.goal import Schedule
from bfm_core.generative.inpainting.points import LEFT_FOOT, RIGHT_FOOT, body_points
from bfm_core.generative.route import placed_at, seen_from

_TRAVEL_LIMITS = np.array([[-1.0, -1.0, -3.5], [2.0, 1.0, 3.5]])  # m/s and rad/s
_JOINT_SPEED = 1.2  # rad/s of the joint with farthest to go, to a keyframe at time 0
_SLACK, _MOST_CATCHING_UP = 0.15, 0.4  # m or rad off the keyframes' way; and per second
_SAME_STANCE = 0.08  # m of either ankle, in the base frame


class Keyframing:
    """The first keyframe is met wherever the robot is. Odometry, if any, keeps it to the others.

    Two keyframes with the same stance show the network no step, so the way between them is left to
    the policy's own gait: `walk` is its velocity, or None.
    """

    def __init__(self, keyframes: Schedule, q: Array, travels: bool) -> None:
        self._times, poses = keyframes
        self._poses, self._places = contract.keyframes_of(poses), contract.places_of(poses)
        self._travels = travels
        self._soonest = min(0.4 + np.abs(poses[0, 7:] - q).max() / _JOINT_SPEED, LONGEST_WAIT)
        self._origin: Array | None = None  # the robot's place at the first keyframe
        feet = body_points(poses)[:, [LEFT_FOOT, RIGHT_FOOT]]
        same_stance = np.abs(np.diff(feet, axis=0)).max(axis=(1, 2), initial=0) < _SAME_STANCE
        ways = np.diff(self._places, axis=0)
        ways[:, 2] = rotations.wrap_angle(ways[:, 2])
        self._walked = same_stance & (np.linalg.norm(ways, axis=1) > _SLACK)
        self.walk: Array | None = None
        self.is_under_way = True

    def show(self, goal: Array, clock: float, place: Array | None) -> None:
        times = self._times
        index = int(np.searchsorted(times, clock + LEAD - 1e-6))
        self.walk = None
        if 0 < index < len(times) and self._travels:
            travel = self._travel(index, clock, place).clip(*_TRAVEL_LIMITS)
            if self._walked[index - 1]:
                self.walk = travel
            else:
                goal[GOAL["travel"]] = travel
        index = min(index, len(times) - 1)
        wait = (times[index] or self._soonest) - clock
        goal[GOAL["keyframe"]] = self._poses[index]
        goal[GOAL["key_wait"]] = min(max(wait, LEAD), LONGEST_WAIT)
        self.is_under_way = bool(wait > 0)

    def _travel(self, index: int, clock: float, place: Array | None) -> Array:
        (start, end), (left, due) = (
            self._places[index - 1 : index + 1],
            self._times[index - 1 :][:2],
        )
        travel = contract.travel_between(start, end, due - left)
        if place is None:
            return travel
        self._origin = place.copy() if self._origin is None else self._origin
        first, share = self._places[0], max(clock - left, 0.0) / (due - left)
        position = placed_at(self._origin, seen_from(first, (start + share * (end - start))[:2]))
        heading = self._origin[2] + start[2] - first[2] + share * (due - left) * travel[2]
        behind = np.r_[seen_from(place, position), rotations.wrap_angle(heading - place[2])]
        excess = behind - behind.clip(-_SLACK, _SLACK)
        return travel + excess.clip(-_MOST_CATCHING_UP, _MOST_CATCHING_UP)
