"""Carries out the steps that name an object, by yielding the velocities to ask for."""

import math
from collections.abc import Generator
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.surroundings import SURE, DetectedObject
from bfm_planner.navigation.path_follower import PathFollower
from bfm_planner.navigation.postures import Leaning, Postures
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.plan import GoTo, ObjectStep, PointAt, ReachFor
from bfm_planner.pose_controller import STILL, PoseController, Velocities
from bfm_planner.skills.step_prompt import StepPrompt

HEADINGS = 6  # of a sweep; the camera's 69 degrees overlap a little
STEADY_TIME = 0.4  # s of standing before a look
MOST_VANTAGES, MOST_INSPECTIONS = 3, 5  # places to sweep from, and things to check, in one step
CLEAR_RANGE = 2.3  # m within which a sweep is taken to have missed nothing
LEAST_GAIN = 30  # obstacle cells that a new vantage must bring into that range
INSPECTING, ARRIVING = 1.5, 0.72  # m from a thing's centre
SAME_PLACE = 0.4  # m between two estimates of one thing's centre
NEAR_ENOUGH = 0.9  # m from its centre if possible, and from its side in any case
EYE_HEIGHT, UPRIGHT_VIEW, LEANING_VIEW = 1.25, math.radians(30), math.radians(38)  # m; top, bottom

Outcome = TypeVar("Outcome")
Acting = Generator[Array, None, Outcome]


class ObjectSearch:
    def __init__(
        self, controller: PoseController, world: WorldModel, postures: Postures, lean: Leaning
    ) -> None:
        self._controller, self._world = controller, world
        self._postures, self._lean = postures, lean
        self._follower = PathFollower(controller, world)
        self._name = ""
        self._inspected: list[int] = []

    def prepare(self, step: ObjectStep) -> Velocities:
        """One look, so that a plan that cannot see fails before the robot has moved."""
        self._name = step.object
        yield from self._look()

    def carry_out(self, step: ObjectStep) -> Acting[StepPrompt | None]:
        """Ends facing the thing. Returns the prompt that is still to be played, if there is one."""
        self._name, self._inspected = step.object, []
        self._controller.start_here()
        thing = yield from self._find(may_approach=isinstance(step, GoTo | ReachFor))
        yield from self._lean(False)
        self._controller.start_here()
        if isinstance(step, GoTo | ReachFor):
            yield from self._arrive(thing)
        yield from self._follower.stand_facing(thing.centre)
        if isinstance(step, PointAt):
            return self._postures.pointing(self._distance(thing), thing.centre[2])
        if isinstance(step, ReachFor):
            near_side = self._distance(thing) - thing.size[:2].max() / 2
            return self._postures.reaching(near_side, thing.centre[2])
        return None

    def _find(self, may_approach: bool) -> Acting[DetectedObject]:
        """What is remembered or in view comes first. A doubtful thing gets a closer look."""
        yield from self._look()
        vantages: list[Array] = []
        while True:
            while thing := self._candidate(SURE if not vantages else 0.0):
                thing = yield from self._inspect(thing, may_approach or thing.confidence < SURE)
                if thing and thing.confidence >= SURE:
                    return thing
            if vantages and not (yield from self._move_on(vantages)):
                yield from self._lean(False)
                raise BfmError(f"the robot looked all around, and found no {self._name}")
            yield from self._sweep(leaning=True)
            if not vantages:  # on the way to a later vantage it sees the floor nearby
                yield from self._sweep(leaning=False)
            if not self._candidate(SURE):
                vantages.append(self._controller.pose[:2].copy())

    def _things(self) -> list[DetectedObject]:
        report = self._world.report
        return report.things if report and report.name == self._name else []

    def _candidate(self, least: float) -> DetectedObject | None:
        """The nearest of those that are about as likely as the likeliest."""
        things = [each for each in self._things() if self._is_worth_a_look(each)]
        best = max((each.confidence for each in things), default=-1.0)
        if best < least:
            return None
        likely = [each for each in things if each.confidence >= max(least, 0.85 * best)]
        return min(likely, key=self._distance)

    def _is_worth_a_look(self, thing: DetectedObject) -> bool:
        """One that was doubtful when inspected may since have been seen better from elsewhere."""
        if thing.confidence >= SURE:
            return len(self._inspected) < 2 * MOST_INSPECTIONS
        return thing.id not in self._inspected and len(self._inspected) < MOST_INSPECTIONS

    def _inspect(self, thing: DetectedObject, approach: bool) -> Acting[DetectedObject | None]:
        """The same thing after a fresh look at it; None if it has gone, or was something else."""
        self._inspected.append(thing.id)
        wanted = INSPECTING + thing.size[:2].max() / 3
        excess = self._distance(thing) - wanted
        if approach and (excess if thing.confidence >= SURE else abs(excess)) > 0.4:
            yield from self._lean(False)
            yield from self._follower.walk(thing.centre[:2], lambda away: 8 * np.abs(away - wanted))
        yield from self._follower.turn(
            self._controller.pose[2] + self._follower.bearing(thing.centre)
        )
        top, middle = EYE_HEIGHT - thing.centre[2] - np.array([thing.size[2] / 2, 0])
        away = self._distance(thing)
        is_high = math.atan2(top, away) < UPRIGHT_VIEW and math.atan2(middle, away) < LEANING_VIEW
        yield from self._lean(is_high)
        yield from self._look()
        reach = max(thing.size[:2].max() / 2, SAME_PLACE)
        there = [t for t in self._things() if math.dist(t.centre[:2], thing.centre[:2]) < reach]
        self._inspected += [each.id for each in there if each.id != thing.id]
        return max(there, key=lambda each: each.confidence, default=None)

    def _sweep(self, leaning: bool) -> Velocities:
        """A whole turn with a look every so often, until something is seen for sure."""
        start = self._controller.pose[2]
        for number in range(HEADINGS):
            if self._candidate(SURE):
                return
            yield from self._lean(leaning)
            yield from self._follower.turn(start + number * math.tau / HEADINGS)
            yield from self._look()

    def _move_on(self, vantages: list[Array]) -> Acting[bool]:
        """To where most comes into range that was far from every vantage, if that is worth it."""
        routes = self._follower.routes()
        if len(vantages) >= MOST_VANTAGES or not len(routes.obstacles):
            return False
        unchecked = routes.obstacles[KDTree(vantages).query(routes.obstacles)[0] > CLEAR_RANGE]
        options = np.flatnonzero(routes.is_seen & (routes.clearance > 0.7) & (routes.cost < 20))[
            ::3
        ]
        gains = KDTree(unchecked).query_ball_point(
            routes.places[options], CLEAR_RANGE, return_length=True
        )
        if gains.max(initial=0) < LEAST_GAIN:
            return False
        place = routes.places[options[(gains / (6 + routes.cost[options])).argmax()]]
        yield from self._lean(False)
        yield from self._follower.walk(place, lambda away: 8 * away)
        return True

    def _arrive(self, thing: DetectedObject) -> Velocities:
        def penalty(away: Array) -> Array:
            return 8 * np.abs(away - ARRIVING) + 40 * np.maximum(away - NEAR_ENOUGH, 0)

        yield from self._follower.walk(thing.centre[:2], penalty)
        beside = np.abs(self._controller.target[:2] - thing.centre[:2]) - thing.size[:2] / 2
        if (gap := math.hypot(*np.maximum(beside, 0))) > NEAR_ENOUGH:
            raise BfmError(f"there is no clear way to the {self._name}, which is {gap:.1f} m away")

    def _look(self) -> Velocities:
        yield from self._controller.stand(STEADY_TIME)
        for _ in self._world.await_look(self._name, self._controller.time):
            yield STILL

    def _distance(self, thing: DetectedObject) -> float:
        return math.dist(thing.centre[:2], self._controller.pose[:2])
