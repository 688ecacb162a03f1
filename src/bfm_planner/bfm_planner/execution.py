"""Carries out a plan. No I/O: the time and the pose go in, and a velocity and a prompt come out."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_planner.navigation.places import Places
from bfm_planner.navigation.world_model import NO_PERCEPTION, WorldModel
from bfm_planner.plan import (
    Climb,
    Detecting,
    GoToPlace,
    Handling,
    Move,
    MoveAs,
    NamePlace,
    Perform,
    PickUp,
    PutDown,
    Seeing,
    Step,
    Tell,
    Wait,
    Walk,
)
from bfm_planner.pose_controller import STILL, PoseController, Velocities
from bfm_planner.skills.step_prompt import StepPrompt

if TYPE_CHECKING:
    from bfm_planner.navigation.postures import Postures

FALLEN_TILT, UPRIGHT_TILT = 1.0, 0.5  # rad
LOW_PELVIS = (0.04, 0.62)  # m; odometry that knows no height gives less
GET_UP_TIME = 15.0  # s
STRAIGHTEN_TIME = 1.5  # s more, once the robot is up
PROMPT_TIME = 60.0  # s for the controller to begin a prompt
CLEAR_OF_A_SEAT = 0.35  # m
DRIFT = 1.0  # m that a skill may move the robot without moving the rest of the plan


class Execution:
    """The caller has the controller play `prompt` whenever that becomes another object.

    `prompts` has one entry for each step: None, unless the step has a skill. A step that
    looks for something needs `seeing`. `tell` answers a Tell step, and `answers` collects all.
    """

    def __init__(
        self,
        steps: list[Step],
        prompts: list[StepPrompt | None] | None = None,
        seeing: "tuple[WorldModel, Postures] | None" = None,
        places: Places | None = None,
        tell: Callable[[str], str] = str,
        is_seated: Callable[[], bool] = lambda: False,
    ) -> None:
        self.answers: list[str] = []
        self._places, self._tell = places or Places(), tell
        self._is_seated = is_seated
        self._start: Array | None = None
        self.steps = steps
        self.index = 0
        self.has_begun = self.done = False
        self.prompt = StepPrompt()
        self._prompts = prompts or [None] * len(steps)
        self._controller = PoseController()
        self._tilt, self._height = 0.0, 0.0
        self._played: float | None = None
        self._may_be_down = True
        self._script = self._run()
        if any(isinstance(step, Seeing) for step in steps):
            from bfm_planner.navigation.navigator import Navigator  # slow to import
            from bfm_planner.navigation.postures import Leaning
            from bfm_planner.navigation.stairs import StairClimber

            if not seeing:
                raise BfmError(NO_PERCEPTION)
            world, say = seeing[0], self.answers.append
            lean = Leaning(seeing[1], self._controller, self._begin, lambda: world.load is None)
            self._navigator = Navigator(self._controller, *seeing, lean, say, self._begin)
            self._climber = StairClimber(self._controller, seeing[0], lean)

    def update(self, time: float, position: Array, quat: Array, played: float | None) -> Array:
        """The velocity to ask for. Raises BfmError if the step has failed.

        `played` is how many seconds of `prompt` the controller has played; None before it begins.
        """
        self._controller.sense(time, position, quat)
        self._tilt, self._height = float(rotations.tilt(quat)), float(position[2])
        self._played, self.has_begun = played, True
        if self._tilt > FALLEN_TILT and not self._may_be_down:
            raise BfmError("the robot has fallen")
        if self._start is not None:
            self._places.follow(self._start, self._controller.pose)
        return next(self._script, STILL)

    def _run(self) -> Velocities:
        if not self._is_seated():
            yield from self._get_up()
        self._controller.start_here()
        self._start = self._controller.pose.copy()
        sought = [step for step in self.steps if isinstance(step, Detecting)]
        if sought and sought[0] is not self.steps[0]:
            yield from self._navigator.prepare(sought[0])
        for index, (step, prompt) in enumerate(zip(self.steps, self._prompts, strict=True)):
            self.index = index
            if isinstance(step, Wait):
                yield from self._controller.stand(step.seconds)
            elif isinstance(step, Tell):
                self.answers.append(self._tell(step.about))
            else:
                only_gets_up = step == Perform("get_up") and self._is_seated()
                yield from self._leave_prompt()
                yield from self._leave_seat()
                if not only_gets_up:
                    yield from self._act(step, prompt)
        if not self.prompt.on_floor:  # a robot that was told to sit stays seated
            yield from self._leave_prompt()
        self.index, self.done = len(self.steps), True

    def _act(self, step: Step, prompt: StepPrompt | None) -> Velocities:
        if isinstance(step, PickUp):
            later = (each for each in self.steps[self.index :] if isinstance(each, PutDown))
            if place := next(later, PutDown()).to:
                yield from self._navigator.note(place)
        self._may_be_down |= isinstance(step, Handling)  # it bends far over; the controller watches
        if isinstance(step, Perform | MoveAs):
            assert prompt
            yield from self._perform(prompt)
        elif isinstance(step, Move):
            yield from self._move(step, prompt)
        elif isinstance(step, Climb):
            yield from self._climber.carry_out(step)
        elif isinstance(step, NamePlace):
            self._places.name(step.place, self._controller.pose)
        elif isinstance(step, GoToPlace):
            pose = self._places.pose(step.place)
            yield from self._navigator.go_to_pose(pose, step.place or "where it was")
        elif isinstance(step, Detecting) and (
            held := (yield from self._navigator.carry_out(step, prompt))
        ):
            yield from self._perform(held)
        self._may_be_down &= not isinstance(step, Handling)

    def _leave_seat(self) -> Velocities:
        if not self._is_seated():
            return
        self.prompt = StepPrompt(kind="stand")
        deadline = self._controller.time + GET_UP_TIME
        while self._is_seated() and self._controller.time < deadline:
            yield STILL
        yield from self._begin(StepPrompt())  # which the controller begins once the robot is up
        yield from self._get_up()
        self._controller.start_here()
        yield from self._controller.move(Walk(CLEAR_OF_A_SEAT, 0.0))

    def _perform(self, prompt: StepPrompt) -> Velocities:
        self._may_be_down = prompt.on_floor
        yield from self._begin(prompt)
        yield from self._play_out()
        if not prompt.held:
            yield from self._leave_prompt()

    def _move(self, step: Move, prompt: StepPrompt | None) -> Velocities:
        if prompt:
            yield from self._begin(prompt)
            step = replace(step, speed=step.speed or prompt.speed)
        yield from self._controller.move(step)
        if prompt and step.during and step.during.seconds:
            yield from self._play_out()
        yield from self._leave_prompt()

    def _begin(self, prompt: StepPrompt) -> Velocities:
        self.prompt, self._played = replace(prompt), None  # a repeated step shares its prompt
        deadline = self._controller.time + PROMPT_TIME
        while self._played is None:
            if self._controller.time > deadline:
                raise BfmError("the controller did not begin it")
            yield STILL

    def _play_out(self) -> Velocities:
        while (self._played or 0.0) < self.prompt.seconds:
            yield STILL

    def _leave_prompt(self) -> Velocities:
        """Back to the plain stand."""
        if self.prompt.latents is None and self.prompt.text is None:
            return
        left = self.prompt
        yield from self._begin(StepPrompt(blend_in=left.blend_out))
        yield from self._controller.stand(left.blend_out)
        yield from self._get_up()
        if (
            left.on_floor
            or (left.text is not None and not (left.stays or left.steered))
            or math.hypot(*(self._controller.target - self._controller.pose)[:2]) > DRIFT
        ):
            self._controller.start_here(keep_heading=left.text is None or left.stays)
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
