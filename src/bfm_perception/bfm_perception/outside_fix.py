"""Lets another source, such as a lidar's odometry, decide the position and the heading."""

from collections import deque

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.robot.urdf import links
from bfm_perception.links import link_poses

HISTORY = 100  # control periods by which a fix may be late
_LEAD = 0.1  # s by which it may be early
_PELVIS_NAMES = ("", "base_link")


class OutsideFix:
    """A shift and a turn about the vertical, from the legs' frame to the source's.

    The legs still give the height and the tilt, and carry the pose from one fix to the next.
    """

    def __init__(self) -> None:
        self._turn = rotations.IDENTITY
        self._shift = np.zeros(3)
        self._history: deque[tuple[float, Array]] = deque(maxlen=HISTORY)

    def apply(self, time: float, position: Array, quat: Array, q: Array) -> tuple[Array, Array]:
        """Takes the legs' pose of the pelvis, and returns it in the source's frame."""
        self._history.append((time, np.concatenate([position, quat, q])))
        return self._shift + rotations.rotate(self._turn, position), rotations.multiply(
            self._turn, quat
        )

    def correct(self, time: float, link: str, position: Array, quat: Array) -> None:
        """The source's pose of one of the robot's links. Raises InputError if it is of no use."""
        if not (np.isfinite([*position, *quat]).all() and abs(quat @ quat - 1) < 0.1):
            raise InputError("its pose is not finite, or its orientation not a unit quaternion")
        link = "pelvis" if link in _PELVIS_NAMES else link
        if link not in links():
            raise InputError(
                f"its child frame {link[:40]!r} is not base_link or a link of the URDF"
            )
        if not (self._history and self._history[0][0] <= time <= self._history[-1][0] + _LEAD):
            seconds = HISTORY / robot.CONTROL_RATE
            raise InputError(
                f"its stamp is not within the last {seconds:g} s of the robot's states"
            )
        qpos = min(self._history, key=lambda entry: abs(entry[0] - time))[1]
        own_position, own_quat = link_poses(qpos, [link])[link]
        difference = rotations.multiply(rotations.normalize(quat), rotations.conjugate(own_quat))
        self._turn = rotations.from_yaw(rotations.twist(difference))
        self._shift = (position - rotations.rotate(self._turn, own_position)) * [1, 1, 0]
