"""Takes each goal of the Prompt action from encoding, through playing, to its result."""

from concurrent.futures import Future

import numpy as np
from geometry_msgs.msg import Point

from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_controller.prompt_mux import PromptMux
from bfm_controller.worker import Encoder
from bfm_core.errors import InputError
from bfm_interfaces.action import Prompt
from bfm_ros.goals import Goal
from bfm_ros.messages import planar_velocity

Result, Feedback = Prompt.Result, Prompt.Feedback
MAX_POINTS = 2000  # each is an object to build, between two control steps
FALLEN_TILT = 1.2  # rad; past any bend of an upright motion, and any noise


def read_request(message: Prompt.Goal) -> Request:
    names, positions = message.joints.name, message.joints.position
    if not len(set(names)) == len(names) == len(positions):
        raise InputError("joints needs one position for each name, and no name twice")
    if len(message.targets) + len(message.waypoints) > MAX_POINTS:
        raise InputError(f"a prompt takes at most {MAX_POINTS} targets and waypoints: stream more")
    return Request(
        kind=message.kind,
        duration=message.duration,
        blend=message.blend,
        path=message.path,
        qpos=np.asarray(message.qpos),
        fps=message.fps,
        joints=dict(zip(names, positions, strict=True)),
        height=message.height,
        velocity=planar_velocity(message.velocity),
        reward=message.reward,
        latents=np.asarray(message.latents),
        model_hash=message.model_hash,
        targets=tuple((each.body, _xyz(each.position), each.time) for each in message.targets),
        times=np.asarray(message.times),
        waypoints=np.array([_xyz(each)[:2] for each in message.waypoints]).reshape(-1, 2),
        speed=message.speed,
        frame_id=message.frame_id,
        text=message.text,
        tokens=np.asarray(message.tokens),
        seed=message.seed,
        top_p=message.top_p,
        adapter=message.adapter,
    )


def _xyz(point: Point) -> tuple[float, float, float]:
    return point.x, point.y, point.z


class PromptGoals:
    """The running prompt goes on while the next is encoded, so a bad one disturbs nothing."""

    def __init__(self, mux: PromptMux, encoder: Encoder) -> None:
        self._mux, self._encoder = mux, encoder
        self._waiting: list[tuple[Goal, Future[LatentTrajectory]]] = []
        self._playing: tuple[Goal, LatentTrajectory] | None = None
        self._upright = False
        self.begun: Prompt.Goal | None = None  # in the last update

    def add(self, goal: Goal) -> None:
        try:
            self._waiting.append((goal, self._encoder.submit(read_request(goal.request))))
        except InputError as error:
            goal.finish(Result.INVALID, str(error))

    def end_all(self, error_code: int, message: str) -> None:
        self._drop_waiting(len(self._waiting), error_code, message)
        self._end_playing(error_code, message)

    def update(self, now: float, tilt: float) -> None:
        """Call once per control step, with the pelvis's tilt in radians."""
        self.begun = None
        was_upright, self._upright = self._upright, tilt < FALLEN_TILT
        if was_upright and not self._upright and self._playing and self._playing[1].upright:
            self._end_playing(Result.FAILED, f"the robot fell after {self._mux.elapsed:.1f} s")
        for entry in list(self._waiting):
            goal, encoded = entry
            if goal.cancel_requested:
                self._waiting.remove(entry)
                encoded.cancel()
                goal.finish(Result.CANCELLED, "cancelled")
            elif encoded.done():
                position = self._waiting.index(entry)
                del self._waiting[position]
                self._start(goal, encoded, older=position)
            else:
                goal.report(now, phase=Feedback.ENCODING)
        if self._playing:
            self._follow(now, *self._playing)

    def _start(self, goal: Goal, encoded: "Future[LatentTrajectory]", older: int) -> None:
        if error := encoded.exception():
            refused = isinstance(error, InputError)
            goal.finish(Result.INVALID if refused else Result.FAILED, str(error))
            return
        self._drop_waiting(older, Result.PREEMPTED, "a newer prompt took over")
        self._end_playing(Result.PREEMPTED, "a newer prompt took over")
        self._playing = goal, encoded.result()
        self.begun = goal.request
        self._mux.play(encoded.result())

    def _follow(self, now: float, goal: Goal, trajectory: LatentTrajectory) -> None:
        mux, duration = self._mux, trajectory.duration
        if goal.cancel_requested:
            self._end_playing(Result.CANCELLED, "cancelled")
        elif mux.failure:
            self._end_playing(Result.FAILED, mux.failure)
        elif mux.trajectory:
            phase = Feedback.BLENDING_IN if mux.blending else Feedback.RUNNING
            note = mux.note or trajectory.note
            goal.report(now, phase=phase, elapsed=mux.elapsed, duration=duration, note=note)
        elif mux.blending:
            goal.report(now, phase=Feedback.BLENDING_OUT, elapsed=duration, duration=duration)
        else:
            self._end_playing(Result.NONE, "done")

    def _drop_waiting(self, count: int, error_code: int, message: str) -> None:
        for goal, encoded in self._waiting[:count]:
            encoded.cancel()
            goal.finish(error_code, message)
        del self._waiting[:count]

    def _end_playing(self, error_code: int, message: str) -> None:
        if self._playing:
            (goal, trajectory), self._playing = self._playing, None
            self._mux.end()
            notes = [message, trajectory.note, self._mux.note]
            goal.finish(error_code, "; ".join(filter(None, notes)))
