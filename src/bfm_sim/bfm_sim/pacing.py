"""Decides when the simulator may take its next step. No I/O; `wall` is a steady clock, in s."""

MAX_CATCH_UP = 0.01  # s; a longer burst of steps would reach the stack as extra latency


class Pacer:
    """Keeps to `speed` times real time; in lockstep it also waits for an answer to each state.

    A speed of 0 runs as fast as the answers come. When none comes for `patience` seconds, the
    robot goes on in real time until one does, as it would if its controller had died.
    """

    def __init__(self, timestep: float, lockstep: bool, speed: float, patience: float) -> None:
        self._timestep, self._lockstep = timestep, lockstep
        self._speed, self._patience = speed, patience
        self._answered = False  # someone has been answering
        self._asked_at: float | None = None
        self._due = float("-inf")

    def expect_answers(self) -> None:
        """The motors have been handed over: wait for commands from now on."""
        self._answered = self._lockstep

    def asked(self, wall: float) -> None:
        """The state that starts a control period has gone out."""
        self._asked_at = wall

    def answered(self) -> None:
        self.expect_answers()
        self._asked_at = None

    def take_step(self, wall: float) -> bool:
        """Whether to step now; if so, the step is counted."""
        if self._answered and self._asked_at is not None:
            if wall - self._asked_at < self._patience:
                return False
            self._answered = False
        if self._speed or not self._answered:
            if wall < self._due:
                return False
            self._due = max(self._due, wall - MAX_CATCH_UP) + self._timestep / (self._speed or 1)
        self._asked_at = None
        return True
