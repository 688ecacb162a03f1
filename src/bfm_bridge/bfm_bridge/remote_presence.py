"""Tells from its bytes whether Unitree's remote is connected. No I/O; times are in seconds."""

import math
from struct import Struct

# The buttons; then the left stick's x, the right one's x and y, and the left one's y.
REMOTE_LAYOUT = Struct("<2xH3f4xf")
REST_TIME = 1.0  # of bytes from an untouched remote, which show that it sends at rest
STICK_AT_REST = 0.1  # of its travel


def is_touched(remote: bytes) -> bool:
    buttons, *sticks = REMOTE_LAYOUT.unpack_from(remote)
    return bool(buttons) or math.hypot(*sticks) > STICK_AT_REST


class RemotePresence:
    """Owners disagree on whether a remote at rest sends zeros, as one that is off does.

    So zeros mean that it is gone only once it has been seen to send something else at rest.
    """

    def __init__(self) -> None:
        self.heard = self.sends_at_rest = False
        self._resting_since = math.inf

    def update(self, remote: bytes, now: float) -> bool:
        """Whether it counts as connected. `remote` is LowState.wireless_remote."""
        sends = any(remote)
        self.heard |= sends
        if not self.sends_at_rest:
            rests = sends and not is_touched(remote)
            self._resting_since = min(self._resting_since, now) if rests else math.inf
            self.sends_at_rest = now - self._resting_since >= REST_TIME
        return sends or (self.heard and not self.sends_at_rest)
