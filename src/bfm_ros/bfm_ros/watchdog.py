"""Notices that another process has gone quiet. No I/O; `wall` is a steady clock, in seconds."""

TICK = 0.02  # s between two looks in real time


def tick(lockstep: bool) -> float:
    """The time between two looks; in lockstep nothing is urgent."""
    return 0.2 if lockstep else TICK


class Watchdog:
    """Call `expired` every `tick` seconds.

    Time in which this process was itself held up does not count: after a pause of the whole machine
    the other's message may be only a moment away, and a false alarm drops the robot.
    """

    def __init__(self, timeout: float, tick: float = TICK) -> None:
        self._timeout, self._longest_step = timeout, 1.5 * tick
        self._silence = 0.0
        self._counted_until = float("-inf")

    def feed(self, wall: float) -> None:
        self._silence, self._counted_until = 0.0, wall

    def expired(self, wall: float) -> bool:
        self._silence += min(wall - self._counted_until, self._longest_step)
        self._counted_until = wall
        return self._silence > self._timeout
