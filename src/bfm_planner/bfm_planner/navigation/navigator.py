"""Carries out the steps that name a thing or a place, by yielding the velocities to ask for."""

import math
from collections.abc import Callable

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.interaction.solid import Solid
from bfm_core.rotations import rotate_xy
from bfm_core.surroundings import DetectedObject
from bfm_planner import answers
from bfm_planner.navigation import relations
from bfm_planner.navigation.approach import Approach
from bfm_planner.navigation.doorways import Doorway, doorways
from bfm_planner.navigation.following import Companion
from bfm_planner.navigation.footwork import Footwork
from bfm_planner.navigation.handling import Handler, solid_of
from bfm_planner.navigation.object_search import Acting, NotFoundError, ObjectSearch
from bfm_planner.navigation.path_follower import PathFollower
from bfm_planner.navigation.postures import Leaning, Postures
from bfm_planner.navigation.stances import BESIDE
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.plan import (
    PUSH_DISTANCE,
    ComeHere,
    Count,
    Describe,
    Detecting,
    Find,
    Follow,
    GoAround,
    GoThroughDoor,
    GoTo,
    Handling,
    Kick,
    KnockOver,
    Locate,
    ObjectStep,
    PickUp,
    PointAt,
    Push,
    PutDown,
    ReachFor,
    Relation,
    SitOn,
    StandAt,
)
from bfm_planner.pose_controller import PoseController, Velocities
from bfm_planner.skills.step_prompt import StepPrompt

ARRIVING = 0.72  # m from a thing's centre
NEAR_ENOUGH = 0.9  # m from its centre if possible, and from its side in any case
THERE = 0.5  # m from a place
AT_THE_DOOR, PAST_THE_DOOR = 0.9, 1.2  # m
AHEAD = math.radians(40)  # to each side
_CORNERS = 8  # of the way around a thing


class Navigator:
    """`answer` takes what the robot has to say."""

    def __init__(
        self,
        controller: PoseController,
        world: WorldModel,
        postures: Postures,
        lean: Leaning,
        answer: Callable[[str], None],
        play: Callable[[StepPrompt], Velocities],
    ) -> None:
        self._controller, self._world, self._postures = controller, world, postures
        self._lean, self._answer, self._play = lean, answer, play
        self._follower = PathFollower(controller, world)
        self._search = ObjectSearch(controller, world, lean)
        self._last: tuple[ObjectStep, DetectedObject] | None = None
        self._approach = approach = Approach(controller, world, lean, play)
        self._handler = Handler(controller, world, approach)
        self._footwork = Footwork(controller, world, approach, self._handler, play)
        self._companion = Companion(controller, world, self._search, lean)
        self._noted: dict[Relation, list[relations.Things]] = {}

    def prepare(self, step: Detecting) -> Velocities:
        """One look, so that a plan that cannot see fails before the robot has moved."""
        yield from self._search.recall(step.object if isinstance(step, ObjectStep) else "")

    def carry_out(
        self, step: Detecting, gait: StepPrompt | None = None
    ) -> Acting[StepPrompt | None]:
        """Returns the prompt that is still to be played, if there is one.

        A `gait` is played on the last walk to a thing, and not while the robot looks for it.
        """
        self._controller.start_here()
        self._search.begin()
        if isinstance(step, Handling):
            yield from self._handle(step)
        elif isinstance(step, Describe):
            yield from self._describe(step)
        elif isinstance(step, StandAt):
            yield from self._stand_at(step)
        elif isinstance(step, GoThroughDoor):
            yield from self._go_through_door()
        elif isinstance(step, ComeHere | Follow):
            yield from self._companion.carry_out(step)
        elif isinstance(step, Count):
            yield from self._count(step)
        else:
            try:
                return (yield from self._act_on(step, gait))
            except NotFoundError:
                if not isinstance(step, Locate):
                    raise
                self._answer(f"I looked all around, and found no {step.label}.")
        self._controller.start_here()
        return None

    def note(self, place: Relation) -> Velocities:
        """Finds its landmarks now, as a load will hide much of the view."""
        self._search.begin()
        self._noted[place] = yield from self._landmarks(place)

    def _landmarks(self, place: Relation) -> Acting[list[relations.Things]]:
        if len(place.landmarks) > 1:
            return (yield from self._search.landmarks(place))
        return [[(yield from self._search.find(Find(place.landmarks[0]), may_approach=False))]]

    def _handle(self, step: Handling) -> Velocities:
        handler, pose = self._handler, self._controller.pose.copy()
        if isinstance(step, PickUp) and self._world.load is not None:
            return
        to = step.to if isinstance(step, PutDown | Push) else None
        to = Relation("next_to", (step.toward,)) if isinstance(step, Kick) and step.toward else to
        marks = (self._noted.pop(to, []) or (yield from self._landmarks(to))) if to else []

        def place(size: Array, viewpoint: Array) -> Array:
            assert to
            viewpoint = viewpoint if to.name == "next_to" else pose
            if not (found := relations.spot(to, marks, viewpoint, size[:2].max() / 2 + BESIDE)):
                raise BfmError("the two names fit one and the same thing")
            return found[0]

        def pushed_to(box: Solid) -> Array:
            assert isinstance(step, Push)
            if to:
                return place(box.size, box.centre)
            side = box.facing(math.atan2(*(box.centre[:2] - pose[:2])[::-1]))
            return side.centre[:2] + rotate_xy(np.r_[step.metres or PUSH_DISTANCE, 0], side.yaw)

        if isinstance(step, PutDown):
            if to and to.name == "on":
                yield from handler.put_on(marks[0][0])
            elif to:
                mark = solid_of(marks[0][0]) if len(marks) == 1 else None
                yield from handler.put_down(place(handler.load, pose), mark)
            else:
                yield from handler.put_down()
            return
        thing = yield from self._thing(step, may_approach=True)
        self._last = None  # it is about to be moved
        if isinstance(step, SitOn):
            yield from handler.sit(thing)
        elif isinstance(step, PickUp):
            yield from handler.pick_up(thing)
        elif isinstance(step, Push):
            yield from self._footwork.push(thing, pushed_to)
        elif isinstance(step, Kick):
            yield from self._footwork.kick(thing, marks[0][0].centre if marks else None)
        else:
            yield from handler.touch(thing, topples=isinstance(step, KnockOver))

    def go_to_pose(self, pose: Array, name: str) -> Velocities:
        """`pose` is x, y (m) and a heading (rad), in odometry."""
        yield from self._walk_to(pose[:2], f"to {name}")
        self._controller.target[:2] = pose[:2]
        yield from self._follower.stand_heading(pose[2])

    def _go_through_door(self) -> Velocities:
        world, pose = self._world, self._controller.pose

        def found() -> list[Doorway]:
            return doorways(world.occupancy) if world.occupancy else []

        yield from self._search.recall("")
        yield from self._search.explore(until=found)
        if not (door := min(found(), key=lambda d: math.dist(d.centre, pose[:2]), default=None)):
            raise BfmError("the robot looked all around, and found no open doorway")
        outward = door.normal * np.sign(door.normal @ (door.centre - pose[:2]) or 1.0)
        yield from self._walk_to(door.centre - AT_THE_DOOR * outward, "to the doorway")
        yield from self._walk_to(door.centre + PAST_THE_DOOR * outward, "through the doorway")
        yield from self._follower.stand_heading(math.atan2(outward[1], outward[0]))

    def _thing(self, step: ObjectStep, may_approach: bool) -> Acting[DetectedObject]:
        if self._last and step.relation and step.shares_its_thing(self._last[0]):
            thing = self._last[1]  # from where the robot is now, another may be the farthest
        else:
            thing = yield from self._search.find(step, may_approach)
        self._last = step, thing
        self._controller.start_here()
        return thing

    def _act_on(self, step: ObjectStep, gait: StepPrompt | None) -> Acting[StepPrompt | None]:
        """Ends facing the thing."""
        goes = isinstance(step, GoTo | ReachFor | GoAround)
        thing = yield from self._thing(step, goes)
        if gait:
            yield from self._lean(0)
            yield from self._play(gait)
        if goes:
            yield from self._arrive(thing, step.label, gait.speed if gait else None)
        if gait:
            yield from self._play(StepPrompt(blend_in=gait.blend_out))
        if isinstance(step, GoAround):
            yield from self._go_around(thing, step.label)
        yield from self._follower.stand_facing(thing.centre)
        away = math.dist(thing.centre[:2], self._controller.pose[:2])
        if isinstance(step, Locate):
            self._answer(
                answers.where(step.label, *relations.seen_from(self._controller.pose, thing))
            )
        if isinstance(step, PointAt):
            return self._postures.pointing(away, thing.centre[2])
        if isinstance(step, ReachFor):
            return self._postures.reaching(away - thing.size[:2].max() / 2, thing.centre[2])
        return None

    def _arrive(self, thing: DetectedObject, label: str, speed: float | None) -> Velocities:
        def penalty(away: Array) -> Array:
            return 8 * np.abs(away - ARRIVING) + 40 * np.maximum(away - NEAR_ENOUGH, 0)

        yield from self._follower.walk(thing.centre[:2], penalty, speed)
        beside = np.abs(self._controller.target[:2] - thing.centre[:2]) - thing.size[:2] / 2
        if (gap := math.hypot(*np.maximum(beside, 0))) > NEAR_ENOUGH:
            raise BfmError(f"there is no clear way to the {label}, which is {gap:.1f} m away")

    def _go_around(self, thing: DetectedObject, label: str) -> Velocities:
        """Once, with the thing on its left."""
        x, y = self._controller.pose[:2] - thing.centre[:2]
        for angle in math.atan2(y, x) + np.linspace(0, math.tau, _CORNERS + 1)[1:]:
            way = np.array([math.cos(angle), math.sin(angle)])
            yield from self._walk_to(relations.beside(thing, way), f"around the {label}")

    def _stand_at(self, step: StandAt) -> Velocities:
        pose = self._controller.pose.copy()
        landmarks = yield from self._search.landmarks(step.relation)
        if not (found := relations.spot(step.relation, landmarks, pose)):
            raise BfmError("the two names fit one and the same thing")
        yield from self._walk_to(found[0], f"to the place {step.relation}")
        yield from self._follower.stand_facing(found[1])

    def _describe(self, step: Describe) -> Velocities:
        pose = self._controller.pose.copy()
        if step.view == "around":
            yield from self._search.survey("")
            yield from self._follower.stand_heading(pose[2])
        for leaning in (True, False) if step.view == "ahead" else ():
            yield from self._lean(leaning)
            yield from self._search.recall("")
        assert self._world.report
        places = [(relations.seen_from(pose, each), each) for each in self._world.report.others]
        places.sort(key=lambda each: math.hypot(*each[0]))
        widest = AHEAD if step.view == "ahead" else math.inf
        self._answer(answers.what([t for (x, y), t in places if abs(math.atan2(y, x)) < widest]))

    def _count(self, step: Count) -> Velocities:
        pose = self._controller.pose.copy()
        things = yield from self._search.every(step.object)
        self._answer(answers.how_many(step.object, len(things)))
        self._controller.start_here()
        yield from self._follower.stand_heading(pose[2])

    def _walk_to(self, place: Array, where: str) -> Velocities:
        yield from self._follower.walk(place, lambda away: 20 * away)
        if math.dist(self._controller.target[:2], place) > THERE:
            raise BfmError(f"there is no clear way {where}")
