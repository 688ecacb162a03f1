"""How late the motors act on their commands, from which past command explains their torques."""

from functools import cache

import numpy as np

from bfm_bridge.protocol import LINKED
from bfm_core import robot
from bfm_core.arrays import Array
from bfm_ros.control_path import PERIOD, Command, ControlState

LAGS = 25  # control periods
AVERAGING_TIME = 0.5  # s
EXPLAINED_SHARE = 0.6  # of the newest command's error, under which an older one is believed
# The ankles show a delay soonest, but their torques may be wrong. So the other joints choose the
# lag, and all of them together may confirm it.
_JOINT_SETS = np.array([~LINKED, np.ones_like(LINKED)], float)


@cache
def _strength(mode_machine: int) -> Array:
    """Each motor's limit as a share of type 5's; 0 where there is none."""
    return np.minimum(robot.RobotSpec(mode_machine).torque_limit / robot.TORQUE_LIMIT, 1.0)


class DelayEstimator:
    """`lag` counts the periods by which the motors are behind the newest command."""

    def __init__(self) -> None:
        self.lag = self._seen = 0
        self._commands = np.zeros((3, LAGS, robot.NUM_JOINTS))  # q, kp and kd, the newest first
        self._errors = np.zeros((len(_JOINT_SETS), LAGS))

    def reset(self) -> None:
        self.lag = self._seen = 0

    def update(self, written: Command, state: ControlState) -> Array:
        """The torques that the command in effect asks for now, as shares of the limits."""
        self._commands[:, 1:] = self._commands[:, :-1]
        self._commands[:, : 1 if self._seen else LAGS] = [[written.q], [written.kp], [written.kd]]
        q, kp, kd = self._commands
        asked = (kp * (q - state.q) - kd * state.dq) / robot.TORQUE_LIMIT
        most = _strength(state.mode_machine)
        asked = np.minimum(np.maximum(asked, -most), most)
        errors = _JOINT_SETS @ np.abs(asked - state.tau / robot.TORQUE_LIMIT).T
        self._seen += 1
        self._errors += (errors - self._errors) * max(PERIOD / AVERAGING_TIME, 1 / self._seen)
        best = int(self._errors[0].argmin())
        # Motors that keep one old command are deaf, not late: the oldest fits them best.
        # In a still stand all fit almost alike, so a delay once seen needs less proof to stay.
        share = 1.0 if self.lag > 1 else EXPLAINED_SHARE
        is_clear = any(each[best] < share * min(each[0], each[-1]) for each in self._errors)
        self.lag = best if is_clear else 0
        return asked[self.lag]

    def describe(self) -> str:
        return (
            f"a delay of {1000 * PERIOD * self.lag:.0f} to {1000 * PERIOD * (self.lag + 1):.0f} ms"
        )
