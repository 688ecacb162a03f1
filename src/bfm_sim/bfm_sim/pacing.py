"""Decides when the simulator may take its next step. No I/O; `wall` is a steady clock, in s."""

MAX_CATCH_UP = 0.01  # s; a longer burst of steps would reach the stack as extra latency


class Pacer:
    """Keeps to `speed` times real time, and at most `lead` steps ahead of an unanswered state.

    A speed of 0 runs as fast as the answers come. When it has waited `patience` seconds for one,
    the robot goes on in real time until one comes, as it would if its controller had died.
    With `chances`, it first waits likewise for so many further states, which lets a slow machine
    see its own time-outs.
    """

    def __init__(
        self, timestep: float, speed: float, lead: int, patience: float, chances: int = 0
    ) -> None:
        self._timestep, self._speed = timestep, speed
        self._lead, self._patience = lead, patience
        self._chances = self._chances_left = chances
        self.expecting = False
        self._steps_ahead: int | None = None  # of the oldest unanswered state
        self._last_step = self._due = float("-inf")

    def expect_answers(self) -> None:
        """A command has come, or the motors have been handed over: wait for the next one."""
        self.expecting, self._steps_ahead = True, None
        self._chances_left = self._chances

    def expect_nothing(self) -> None:
        self.expecting = False

    def asked(self) -> None:
        """The state that starts a control period has gone out."""
        self._steps_ahead = self._steps_ahead or 0

    def take_step(self, wall: float) -> bool:
        """Whether to step now; if so, the step is counted."""
        if self.expecting and self._steps_ahead == self._lead:
            if wall - self._last_step < self._patience:
                return False
            self.expecting, self._steps_ahead = self._chances_left > 0, None
            self._chances_left -= 1
        if self._speed or not self.expecting:
            if wall < self._due:
                return False
            self._due = max(self._due, wall - MAX_CATCH_UP) + self._timestep / (self._speed or 1)
        if self._steps_ahead is not None:
            self._steps_ahead += 1
        self._last_step = wall
        return True
