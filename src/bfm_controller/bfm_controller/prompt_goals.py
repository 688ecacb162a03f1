"""Takes each goal of the Prompt action from encoding, through playing, to its result. No ROS."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_controller.prompt_mux import PromptMux
from bfm_core.errors import InputError
from bfm_ros.lifecycle import Goal, Outcome

FALLEN_TILT = 1.2  # rad; past any bend of an upright motion, and any noise
LEASE_TIME = 0.7  # s after its last renewal at which a prompt lapses
NEWER = "a newer prompt took over"


class PromptGoals:
    """The running prompt goes on while the next is encoded, so a bad one disturbs nothing.

    A prompt is a lease from its first renewal on. `refusal` says why an encoded one may not begin.
    """

    def __init__(self, mux: PromptMux, refusal: Callable[[LatentTrajectory], str]) -> None:
        self.playing: tuple[Goal, LatentTrajectory] | None = None
        self.begun: Goal | None = None  # in the last update
        self._mux, self._refusal = mux, refusal
        self._waiting: list[tuple[Goal, Future[LatentTrajectory]]] = []
        self._renewed: dict[bytes, float] = {}
        self._early: deque[tuple[bytes, float]] = deque(maxlen=32)  # that overtook their goals
        self._upright = False

    @property
    def is_encoding(self) -> bool:
        return bool(self._waiting)

    def add(self, goal: Goal, encoded: Future[LatentTrajectory]) -> None:
        self._waiting.append((goal, encoded))
        self._renewed.update(each for each in self._early if each[0] == goal.id)

    def renew(self, goal_id: bytes, now: float) -> None:
        if any(goal.id == goal_id for goal, _ in filter(None, [self.playing, *self._waiting])):
            self._renewed[goal_id] = now
        else:
            self._early.append((goal_id, now))

    def unrenewed_for(self, now: float) -> float:
        """Seconds since the lease of the running prompt was renewed; 0 if it has none."""
        return now - self._renewed.get(self.playing[0].id, now) if self.playing else 0.0

    def end_all(self, error_code: int, message: str) -> None:
        self._drop_waiting(len(self._waiting), error_code, message)
        self.end_playing(error_code, message)

    def end_playing(self, error_code: int, message: str) -> None:
        if self.playing:
            (goal, trajectory), self.playing = self.playing, None
            self._mux.end()
            notes = [message, trajectory.note, self._mux.note]
            self._finish(goal, error_code, "; ".join(filter(None, notes)))

    def update(self, now: float, tilt: float, may_start: bool) -> None:
        """Call once per control step, with the pelvis's tilt in radians."""
        self.begun = None
        was_upright, self._upright = self._upright, tilt < FALLEN_TILT
        has_fallen = was_upright and not (self._upright or self._mux.getting_up)
        if has_fallen and self.playing and self.playing[1].upright:
            self.end_playing(Outcome.FAILED, f"the robot fell after {self._mux.elapsed:.1f} s")
        for entry in list(self._waiting):
            goal, encoded = entry
            if goal.cancel_requested:
                self._waiting.remove(entry)
                encoded.cancel()
                self._finish(goal, Outcome.CANCELLED, "cancelled")
            elif encoded.done() and may_start:
                position = self._waiting.index(entry)
                del self._waiting[position]
                self._start(goal, encoded, older=position)
            else:
                goal.report(now, phase="encoding")
        if self.playing:
            self._follow(now, *self.playing)

    def _start(self, goal: Goal, encoded: Future[LatentTrajectory], older: int) -> None:
        if error := encoded.exception():
            refused = isinstance(error, InputError)
            self._finish(goal, Outcome.INVALID if refused else Outcome.FAILED, str(error))
            return
        if refusal := self._refusal(encoded.result()):
            self._finish(goal, Outcome.INVALID, refusal)
            return
        self._drop_waiting(older, Outcome.PREEMPTED, NEWER)
        self.end_playing(Outcome.PREEMPTED, NEWER)
        self.playing, self.begun = (goal, encoded.result()), goal
        self._mux.play(encoded.result())

    def _follow(self, now: float, goal: Goal, trajectory: LatentTrajectory) -> None:
        mux, duration = self._mux, trajectory.duration
        if goal.cancel_requested:
            self.end_playing(Outcome.CANCELLED, "cancelled")
        elif self.unrenewed_for(now) > LEASE_TIME:
            self.end_playing(Outcome.STOPPED, "the prompt's client has gone, so its lease lapsed")
        elif mux.failure:
            self.end_playing(Outcome.FAILED, mux.failure)
        elif mux.trajectory:
            phase = "blending_in" if mux.blending else "running"
            note = mux.note or trajectory.note
            goal.report(now, phase=phase, elapsed=mux.elapsed, duration=duration, note=note)
        elif mux.blending:
            goal.report(now, phase="blending_out", elapsed=duration, duration=duration)
        elif mux.is_down:
            self.end_playing(Outcome.FAILED, "the robot is on the floor, and did not get up")
        else:
            self.end_playing(Outcome.NONE, "done")

    def _drop_waiting(self, count: int, error_code: int, message: str) -> None:
        for goal, encoded in self._waiting[:count]:
            encoded.cancel()
            self._finish(goal, error_code, message)
        del self._waiting[:count]

    def _finish(self, goal: Goal, error_code: int, message: str) -> None:
        self._renewed.pop(goal.id, None)
        goal.finish(error_code, message)
