"""Carries out a plan. No I/O: the time and the pose go in, and a velocity and a cue come out."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_planner.navigation.world_model import NO_PERCEPTION, WorldModel
from bfm_planner.plan import Move, ObjectStep, Perform, Step, Wait
from bfm_planner.pose_controller import STILL, PoseController, Velocities
from bfm_planner.skills.cues import Cue

if TYPE_CHECKING:
    from bfm_planner.navigation.postures import Postures

FALLEN_TILT, UPRIGHT_TILT = 1.0, 0.5  # rad
LOW_PELVIS = (0.04, 0.62)  # m; odometry that knows no height gives less
GET_UP_TIME = 15.0  # s
STRAIGHTEN_TIME = 1.5  # s more, once the robot is up
CUE_TIME = 60.0  # s for the controller to begin a cue
DRIFT = 0.25  # m that a skill may move the robot without moving the rest of the plan


class Execution:
    """The caller has the controller play `cue` whenever that becomes another object.

    `cues` has one entry for each step: None, unless the step has a skill. A step that names a
    thing needs `seeing`.
    """

    def __init__(
        self,
        steps: list[Step],
        cues: list[Cue | None] | None = None,
        seeing: "tuple[WorldModel, Postures] | None" = None,
    ) -> None:
        self.steps = steps
        self.index = 0
        self.has_begun = self.done = False
        self.cue = Cue()
        self._cues = cues or [None] * len(steps)
        self._controller = PoseController()
        self._tilt, self._height = 0.0, 0.0
        self._played: float | None = None
        self._may_be_down = True
        self._script = self._run()
        if any(isinstance(step, ObjectStep) for step in steps):
            from bfm_planner.navigation.object_search import ObjectSearch  # slow to import

            if not seeing:
                raise BfmError(NO_PERCEPTION)
            self._search = ObjectSearch(self._controller, *seeing, self._begin)

    def update(self, time: float, position: Array, quat: Array, played: float | None) -> Array:
        """The velocity to ask for. Raises BfmError if the step has failed.

        `played` is how many seconds of `cue` the controller has played; None before it begins.
        """
        self._controller.sense(time, position, quat)
        self._tilt, self._height = float(rotations.tilt(quat)), float(position[2])
        self._played, self.has_begun = played, True
        if self._tilt > FALLEN_TILT and not self._may_be_down:
            raise BfmError("the robot has fallen")
        return next(self._script, STILL)

    def _run(self) -> Velocities:
        yield from self._get_up()
        self._controller.start_here()
        sought = [step for step in self.steps if isinstance(step, ObjectStep)]
        if sought and sought[0] is not self.steps[0]:
            yield from self._search.prepare(sought[0])
        for index, (step, cue) in enumerate(zip(self.steps, self._cues, strict=True)):
            self.index = index
            if isinstance(step, Wait):
                yield from self._controller.stand(step.seconds)
                continue
            yield from self._leave_cue()
            if isinstance(step, Perform):
                assert cue
                yield from self._perform(cue)
            elif isinstance(step, Move):
                yield from self._move(step, cue)
            elif isinstance(step, ObjectStep):
                pointing = yield from self._search.carry_out(step)
                if pointing:
                    yield from self._perform(pointing)
        if not self.cue.on_floor:  # a robot that was told to sit stays seated
            yield from self._leave_cue()
        self.index, self.done = len(self.steps), True

    def _perform(self, cue: Cue) -> Velocities:
        self._may_be_down = cue.on_floor
        yield from self._begin(cue)
        yield from self._play_out()
        if not cue.held:
            yield from self._leave_cue()

    def _move(self, step: Move, cue: Cue | None) -> Velocities:
        if cue:
            yield from self._begin(cue)
        yield from self._controller.move(step)
        if cue and step.during and step.during.seconds:
            yield from self._play_out()
        yield from self._leave_cue()

    def _begin(self, cue: Cue) -> Velocities:
        self.cue, self._played = replace(cue), None  # a repeated step shares its cue
        deadline = self._controller.time + CUE_TIME
        while self._played is None:
            if self._controller.time > deadline:
                raise BfmError("the controller did not begin it")
            yield STILL

    def _play_out(self) -> Velocities:
        while (self._played or 0.0) < self.cue.seconds:
            yield STILL

    def _leave_cue(self) -> Velocities:
        """Back to the plain stand."""
        if self.cue.latents is None and self.cue.text is None:
            return
        left = self.cue
        yield from self._begin(Cue(blend_in=left.blend_out))
        yield from self._controller.stand(left.blend_out)
        yield from self._get_up()
        if (
            left.on_floor
            or math.hypot(*(self._controller.target - self._controller.pose)[:2]) > DRIFT
        ):
            self._controller.start_here(keep_heading=True)
        self._controller.target[2] -= math.tau * np.round(
            (self._controller.target[2] - self._controller.pose[2]) / math.tau
        )

    def _get_up(self) -> Velocities:
        """The stand's latent does that; this waits for it."""
        deadline, last_down = self._controller.time + GET_UP_TIME, -math.inf
        while True:
            if self._tilt > UPRIGHT_TILT or LOW_PELVIS[0] < self._height < LOW_PELVIS[1]:
                last_down = self._controller.time
                if last_down > deadline:
                    raise BfmError("the robot is down, and did not get up")
            elif self._controller.time - last_down >= STRAIGHTEN_TIME:
                self._may_be_down = False
                return
            yield STILL
