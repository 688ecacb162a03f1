"""The places that the robot can return to: x, y (m) and a heading (rad), in odometry."""

import math

from bfm_core.arrays import Array
from bfm_core.errors import BfmError

MOST_PLACES = 100
_MOVED = 0.3  # m


class Places:
    def __init__(self) -> None:
        self.named: dict[str, Array] = {}
        self._before: Array | None = None
        self._epoch = 0

    def keep_to(self, epoch: int) -> None:
        """After a break in the odometry, all of them would be in the wrong place."""
        if epoch != self._epoch:
            self.named, self._before, self._epoch = {}, None, epoch

    def name(self, name: str, pose: Array) -> None:
        if name not in self.named and len(self.named) >= MOST_PLACES:
            raise BfmError(f"the robot keeps at most {MOST_PLACES} places")
        self.named = self.named | {name: pose.copy()}  # another thread may be reading the old ones

    def follow(self, start: Array, pose: Array) -> None:
        """Call as a plan that began at `start` goes on."""
        if math.dist(start[:2], pose[:2]) > _MOVED:
            self._before = start

    def pose(self, name: str | None) -> Array:
        """With no name, the start of the last plan that moved the robot."""
        if (pose := self.named.get(name) if name else self._before) is None:
            raise BfmError(
                f'the robot knows no place called "{name}"' if name else "the robot has not moved"
            )
        return pose
