"""Limits what may be asked while the feet have targets: the policy balances briefly on one leg."""

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.generative.inpainting.aims import PERIOD, length
from bfm_core.generative.inpainting.points import HEAD, LEFT_FOOT, PELVIS, RIGHT_FOOT, body_points

_REST = body_points(robot.stand_qpos())
_FEET = (LEFT_FOOT, RIGHT_FOOT)
_MOVED, _RAISED = 0.04, 0.08  # m of an ankle: from its place in the stand, and above the floor
_LONGEST_LIFT = 1.2  # s
_TRUNK_ROOM, _LOWEST_HAND, _FARTHEST_HAND = 0.06, 0.7, 0.36  # m


class Footing:
    def __init__(self) -> None:
        self._lifted = 0.0  # s
        self._given_up: dict[int, Array] = {}

    def restrain(self, asked: dict[int, Array], sensed: Array) -> dict[str, str]:
        """Changes the targets, by body and in the base frame. Returns notes of what it changed."""
        notes = {}
        away = {foot: length(asked[foot] - _REST[foot]) for foot in _FEET if foot in asked}
        moving = max(away, key=away.__getitem__)
        for foot in away.keys() - {moving}:
            del asked[foot]
            if away[foot] > _RAISED:
                notes["feet"] = "both feet had targets away from the stand, so one stayed down"

        is_up = sensed[_FEET, 2].max() > _RAISED
        self._lifted = self._lifted + PERIOD if is_up else max(self._lifted - PERIOD, 0.0)
        if self._lifted > _LONGEST_LIFT and not self._given_up:
            self._given_up = {moving: asked[moving]}
            notes["lift"] = f"a foot was put down after {_LONGEST_LIFT} s in the air"
        if moving in self._given_up and length(asked[moving] - self._given_up[moving]) < 0.3:
            asked[moving] = _REST[moving]
        elif not self._lifted:
            self._given_up = {}

        for body in asked.keys() - set(_FEET) if away[moving] > _MOVED else ():
            kept = _near_the_stand(body, asked[body])
            if length(kept - asked[body]) > _MOVED:
                notes["balance"] = "the upper body was kept from its targets while a foot moved"
            asked[body] = kept
        return notes


def _near_the_stand(body: int, target: Array) -> Array:
    if body in (HEAD, PELVIS):
        return target.clip(_REST[body] - _TRUNK_ROOM, _REST[body] + _TRUNK_ROOM)
    lowest = [-_FARTHEST_HAND / 2, _REST[body, 1] - _FARTHEST_HAND, _LOWEST_HAND]
    return target.clip(lowest, [_FARTHEST_HAND, _REST[body, 1] + _FARTHEST_HAND, np.inf])
