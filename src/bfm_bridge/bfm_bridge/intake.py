"""Checks every LowState, and picks one for each control period. No I/O; times are in seconds."""

import numpy as np

from bfm_bridge.protocol import LOW_STATE, ProtocolError
from bfm_bridge.variants import BUTTON_BYTES
from bfm_core.arrays import Array
from bfm_core.robot import NUM_JOINTS
from bfm_ros.control_path import PERIOD

PERIOD_MS = round(1000 * PERIOD)
MAX_TICK_STEP = 1000  # between two states of one sender
SENDER_PATIENCE = 0.25  # s of silence after which any tick is believed, as after a restart
_TICKS = 2**32


class Intake:
    """Follows one sender by its rising tick, so that a second one cannot mix in its states."""

    def __init__(self, trust_tick: bool) -> None:
        self.bad_states = self.rival_states = 0
        self.time = 0.0  # on the robot's clock, of the last state picked
        self._trust_tick = trust_tick
        self._tick, self._heard = 0, float("-inf")
        self._period = -1
        self._buttons = 0

    def take(self, message: bytes, wall: float) -> Array | None:
        """The record, if it is sound and the first of its control period."""
        try:
            record = LOW_STATE.decode(message)
        except ProtocolError:
            self.bad_states += 1
            return None
        tick = int(record["tick"])
        if (tick - self._tick) % _TICKS > MAX_TICK_STEP and wall - self._heard < SENDER_PATIENCE:
            self.rival_states += 1
            return None
        self._tick, self._heard = tick, wall
        self._buttons |= int.from_bytes(record["wireless_remote"][BUTTON_BYTES].tobytes(), "little")
        milliseconds = tick if self._trust_tick else round(1000 * wall)
        if milliseconds // PERIOD_MS == self._period:
            return None
        if not _is_sound(record):
            self.bad_states += 1
            return None
        self._period, self.time = milliseconds // PERIOD_MS, milliseconds / 1000
        return record

    def pressed_buttons(self) -> int:
        """Those seen in any state since the last call."""
        buttons, self._buttons = self._buttons, 0
        return buttons


def _is_sound(record: Array) -> bool:
    imu, motors = record["imu_state"], record["motor_state"][:NUM_JOINTS]
    quat = imu["quaternion"]
    parts = [imu["gyroscope"], imu["accelerometer"], motors["q"], motors["dq"], motors["tau_est"]]
    unit = 0.8 < sum(part * part for part in quat.tolist()) < 1.2
    return unit and bool(np.isfinite(np.concatenate(parts)).all())
