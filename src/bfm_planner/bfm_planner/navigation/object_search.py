"""Searches for things, by yielding the velocities to ask for."""

import math
from collections.abc import Callable, Generator
from functools import partial
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.surroundings import SURE, DetectedObject
from bfm_planner.navigation import relations
from bfm_planner.navigation.path_follower import PathFollower
from bfm_planner.navigation.postures import Leaning
from bfm_planner.navigation.relations import Things
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.plan import ObjectStep, Relation
from bfm_planner.pose_controller import STILL, PoseController, Velocities

HEADINGS = 6  # of a sweep; the camera's 69 degrees overlap a little
STEADY_TIME = 0.4  # s of standing before a look
MOST_VANTAGES, MOST_INSPECTIONS = 3, 5  # places to sweep from, and things to check, in one step
CLEAR_RANGE = 2.3  # m within which a sweep is taken to have missed nothing
LEAST_GAIN = 30  # obstacle cells that a new vantage must bring into that range, or half of all
INSPECTING, NEAREST = 1.5, 0.85  # m from a thing's centre; less for one that stands high
RAISED, _CUT_OFF = 0.4, 0.15  # m of its bottom, and that the picture may have left off its top
HIGHEST_VIEW = math.radians(13)  # below the level, when it leans back
SAME_PLACE = 0.4  # m between two estimates of one thing's centre
EYE_HEIGHT, UPRIGHT_VIEW, LEANING_VIEW = 1.25, math.radians(30), math.radians(38)  # m; top, bottom
_COMPARING = ("nearest", "farthest", "leftmost", "rightmost", "biggest", "smallest")

Outcome = TypeVar("Outcome")
Acting = Generator[Array, None, Outcome]


class NotFoundError(BfmError):
    pass


class ObjectSearch:
    def __init__(self, controller: PoseController, world: WorldModel, lean: Leaning) -> None:
        self._controller, self._world, self._lean = controller, world, lean
        self._follower = PathFollower(controller, world)
        self._name = ""
        self._inspected: list[int] = []
        self._choose: Callable[[Things], DetectedObject | None] | None = None
        self._vantages: list[Array] = []  # from which all around has been seen, in this step

    def begin(self) -> None:
        """Call before each step."""
        self._vantages, self._choose = [], None

    def recall(self, name: str) -> Acting[list[DetectedObject]]:
        """What is sure to be of this name, after one more look."""
        self._name, self._inspected = name, []
        yield from self._look()
        return [thing for thing in self._things() if thing.confidence >= SURE]

    def survey(self, name: str) -> Velocities:
        """Looks all around, once in a step, whatever is found on the way."""
        self._name = name
        if not self._vantages:
            for leaning in (True, False):
                yield from self._sweep(leaning, until=lambda: False)
            self._vantages.append(self._controller.pose[:2].copy())

    def explore(self, until: Callable[[], object]) -> Velocities:
        """Looks around, here and from where the map ends."""
        self._name = ""
        while not until() and (not self._vantages or (yield from self._move_on(outward=True))):
            yield from self._sweep(True, until)
            self._vantages.append(self._controller.pose[:2].copy())
        yield from self._lean(False)

    def every(self, name: str, least: int = 0) -> Acting[list[DetectedObject]]:
        """All of this name that can be seen from here, or farther on if those are under `least`."""
        yield from self.survey(name)
        yield from self.recall(name)
        while True:
            while doubtful := [
                thing
                for thing in self._things()
                if thing.confidence < SURE and self._is_worth_a_look(thing)
            ]:
                yield from self._inspect(min(doubtful, key=self._distance), approach=True)
            sure = [thing for thing in self._things() if thing.confidence >= SURE]
            if len(sure) >= least or not (yield from self._move_on()):
                yield from self._lean(False)
                return sure
            yield from self._sweep(True, until=lambda: False)
            self._vantages.append(self._controller.pose[:2].copy())

    def landmarks(self, relation: Relation) -> Acting[list[Things]]:
        """All the things of each of its names."""
        found: list[Things] = []
        for name in relation.landmarks:
            wanted = relation.landmarks.count(name)
            if len(things := (yield from self.every(name, wanted))) < wanted:
                raise self._not_found(f"{'second ' * len(things)}{name}")
            found.append(things)
        return found

    def find(self, step: ObjectStep, may_approach: bool) -> Acting[DetectedObject]:
        """Ends upright. Raises NotFoundError."""
        relation, pose = step.relation, self._controller.pose.copy()
        unwanted = relation.landmarks[0] if relation and relation.name == "not" else ""
        if relation and not unwanted:
            landmarks = yield from self.landmarks(relation)
            is_compared = relation.name in _COMPARING and (relation.name != "nearest" or landmarks)
            yield from self.every(step.object, 2 if is_compared else 1)
            self._choose = lambda things: relations.chosen(relation, things, landmarks, pose)
        rejected: set[int] = set()
        while True:
            self._name, self._inspected = step.object, []
            thing = yield from self._find(step.label, may_approach)
            if not unwanted or thing.id not in {t.id for t in (yield from self.recall(unwanted))}:
                yield from self._lean(False)
                return thing
            rejected.add(thing.id)
            self._choose = lambda things: min(
                (each for each in things if each.id not in rejected),
                key=self._distance,
                default=None,
            )

    def _find(self, label: str, may_approach: bool) -> Acting[DetectedObject]:
        """What is remembered or in view comes first. A doubtful thing gets a closer look."""
        yield from self._look()
        vantages, is_found = self._vantages, partial(self._candidate, SURE)
        while True:
            while thing := self._candidate(SURE) or (vantages and self._candidate(0.0)):
                found = yield from self._inspect(thing, may_approach or thing.confidence < SURE)
                if found and found.confidence >= SURE:
                    return found
            if vantages and not (yield from self._move_on()):
                yield from self._lean(False)
                raise self._not_found(label)
            yield from self._sweep(True, until=is_found)
            if not vantages:  # on the way to a later vantage it sees the floor nearby
                yield from self._sweep(False, until=is_found)
            if not is_found():
                vantages.append(self._controller.pose[:2].copy())

    def _not_found(self, label: str) -> NotFoundError:
        return NotFoundError(f"the robot looked all around, and found no {label}")

    def _things(self) -> list[DetectedObject]:
        report = self._world.report
        return report.things if report and report.name == self._name else []

    def _candidate(self, least: float) -> DetectedObject | None:
        """The nearest of those that are about as likely as the likeliest."""
        things = [each for each in self._things() if self._is_worth_a_look(each)]
        if self._choose:
            return self._choose([each for each in things if each.confidence >= least])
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
        if thing.confidence < SURE and thing.centre[2] - thing.size[2] / 2 > RAISED:
            below = EYE_HEIGHT - thing.centre[2] - thing.size[2] / 2 - _CUT_OFF
            wanted = min(wanted, max(below / math.tan(HIGHEST_VIEW), NEAREST))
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

    def _sweep(self, leaning: bool, until: Callable[[], object]) -> Velocities:
        """A whole turn with a look every so often."""
        start = self._controller.pose[2]
        for number in range(HEADINGS):
            if until():
                return
            yield from self._lean(leaning)
            yield from self._follower.turn(start + number * math.tau / HEADINGS)
            yield from self._look()

    def _move_on(self, outward: bool = False) -> Acting[bool]:
        """To where most comes into range that was far from every vantage, if that is worth it."""
        routes, vantages = self._follower.routes(), self._vantages
        points = routes.frontier() if outward else routes.obstacles
        if len(vantages) >= MOST_VANTAGES + 2 * outward or not len(points):
            return False
        unchecked = points[KDTree(vantages).query(points)[0] > CLEAR_RANGE]
        options = np.flatnonzero(routes.is_seen & (routes.clearance > 0.7) & (routes.cost < 20))[
            ::3
        ]
        gains = KDTree(unchecked).query_ball_point(
            routes.places[options], CLEAR_RANGE, return_length=True
        )
        if gains.max(initial=0) < min(LEAST_GAIN, len(points) / 2):
            return False
        place = routes.places[options[(gains / (6 + routes.cost[options])).argmax()]]
        yield from self._lean(False)
        yield from self._follower.walk(place, lambda away: 8 * away)
        return True

    def _look(self) -> Velocities:
        yield from self._controller.stand(STEADY_TIME)
        for _ in self._world.await_look(self._name, self._controller.time):
            yield STILL

    def _distance(self, thing: DetectedObject) -> float:
        return math.dist(thing.centre[:2], self._controller.pose[:2])
