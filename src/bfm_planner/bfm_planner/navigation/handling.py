"""Sits on a thing, or takes hands to it. Each step checks its result, and tries again."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.interaction import actions
from bfm_core.interaction.solid import Solid
from bfm_core.surroundings import BOX, TOP, DetectedObject, Measurement, Sought
from bfm_planner.navigation import stances
from bfm_planner.navigation.approach import RUN_UP, Approach, Stance
from bfm_planner.navigation.object_search import STEADY_TIME, Acting
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.pose_controller import STILL, PoseController, Velocities
from bfm_planner.skills.step_prompt import StepPrompt

TRIES, MOST_SIDES = 3, 4
WELL_PLACED, SAME_SIZE, TOPPLED = 0.17, 0.08, 0.75  # m, m, and the share of its height that is left
SAME_HEIGHT = 0.025  # m; a box that has tipped over shows only in that
_ENOUGH_TOP = 0.2  # m^2 from which a table's height and turn can be told
_ROUND = 0.04  # m by which a seat's sides may differ
_LOOKING_ROUND = (0.0, 0.5, -0.5)  # rad; a load hides the middle of the picture

Locate = Callable[[], Acting[list[Stance]]]


class Handler:
    def __init__(self, controller: PoseController, world: WorldModel, approach: Approach) -> None:
        self._controller, self._world, self._approach = controller, world, approach

    def sit(self, thing: DetectedObject) -> Velocities:
        (low, high), yaws = actions.SEAT_HEIGHTS, list[float]()
        hint = Solid(
            np.r_[thing.centre[:2], (low + high) / 2 + 0.03],
            np.r_[thing.size[:2], high - low + 0.2],
        )

        def locate() -> Acting[list[Stance]]:
            found = yield from self._approach.measure(Sought(TOP, hint), may_lean=False)
            is_most_of_it = _area(found) > hint.size[:2].prod() / 3
            # From behind a backrest hides it, and from the side an armrest.
            if not found.solid or (found.solid.top > high and not is_most_of_it):
                return stances.vantages(hint)
            actions.check_seat(found.solid)
            seat = found.solid
            if np.ptp(seat.size[:2]) < _ROUND and not len(found.above):
                yaws.append(seat.yaw)  # a round stool seems turned anew in each view
                seat = seat._replace(yaw=yaws[0])
            return stances.for_seat(seat, found.above)

        yield from self._approach.come_near(hint)
        yield from self.tried("sit", locate, "no seat to sit on")

    def pick_up(self, thing: DetectedObject) -> Velocities:
        hints = [solid_of(thing)]

        def locate() -> Acting[list[Stance]]:
            hints.append(box := (yield from self.measured(BOX, hints[-1])))
            actions.check_box(box)
            if box.bottom < actions.ON_THE_FLOOR:
                return stances.for_box(box, None)
            under = Solid(np.r_[box.centre[:2], box.bottom], np.array([1.6, 1.6, 0.1]))
            found = yield from self._approach.measure(Sought(TOP, under), may_lean=False)
            return stances.for_box(box, found.solid or box._replace(size=box.size * (1.3, 1.3, 1)))

        yield from self._approach.come_near(hints[0])
        stance = yield from self.tried("pick_up", locate, "no side from which it can reach the box")
        if len(stance.objects) > 1:
            yield from self._approach.withdraw(stance)
            yield from self._act(StepPrompt(kind="carry"))

    def put_down(self, place: Array | None = None, mark: Solid | None = None) -> Velocities:
        """On the floor: there, or where the robot stands. The place may be beside a `mark`."""
        load = self.load
        if place is not None:
            near = actions.BOX_GAP + load[0] / 2 + RUN_UP / 2
            yield from self._approach.follower.walk(place[:2], lambda away: 20 * abs(away - near))
            if math.dist(place[:2], self._controller.pose[:2]) > near + RUN_UP:
                raise BfmError("there is no clear way to that place")
            if mark:  # it was noted from afar, and the odometry has drifted since
                place = stances.beside(mark, (yield from self._mapped_anew(mark)), place, load)
            yield from self._approach.face(place)
            stance = stances.for_floor(place, load, self._controller.pose)
            if failure := (yield from self._approach.take(stance)):
                raise BfmError(failure)
        wanted = stances.ahead(self._controller.pose, actions.BOX_GAP, load)
        if wanted.covers(self._approach.follower.routes().obstacles, -0.02).any():
            raise BfmError("something is on the floor where the box would stand")
        yield from self._act(StepPrompt(kind="put_down"))
        yield from self._check_placed(wanted)

    def put_on(self, thing: DetectedObject) -> Velocities:
        load, whole = self.load, solid_of(thing)
        hint = Solid(np.r_[whole.centre[:2], 0.55], np.r_[whole.size[:2], 0.7])
        seen: list[Array] = []  # what stands on it, in each look; the first few go all round

        def locate() -> Acting[list[Stance]]:
            heading, best = self._controller.pose[2], Measurement(0, TOP, None, np.zeros((0, 3)))
            for turn in _LOOKING_ROUND:
                yield from self._approach.follower.turn(heading + turn)
                found = yield from self._approach.measure(Sought(TOP, hint), may_lean=False)
                best = max(found, best, key=_area)
                seen.append(found.above)
                if _area(best) > _ENOUGH_TOP and len(seen) >= len(_LOOKING_ROUND):
                    break
            if best.solid:
                actions.check_table(best.solid.top)
                mapped = self._approach.follower.routes().obstacles
                table = stances.completed(best.solid, mapped[hint.covers(mapped, 0.1)])
                if free := stances.for_table(table, np.vstack(seen), load, heading):
                    return free
            return stances.vantages(hint)

        yield from self._approach.come_near(hint)
        stance = yield from self.tried("put_down", locate, "no free place on it")
        (table,) = stance.objects
        yield from self._check_placed(stances.on_table(self._controller.pose, table, load), table)

    def touch(self, thing: DetectedObject, topples: bool) -> Velocities:
        hints = [solid_of(thing)]

        def locate() -> Acting[list[Stance]]:
            hints.append(solid := (yield from self.measured(BOX, hints[-1])))
            actions.touched_height(solid)
            options = stances.sides(solid)
            if topples:  # it falls most easily across its narrow side
                options = [side for side in options if side.size[0] < 1.3 * side.size[1]]
            return [Stance.before(side, actions.TOUCH_GAP) for side in options]

        yield from self._approach.come_near(hints[0])
        for _ in range(TRIES):
            stance = yield from self.tried("knock_over" if topples else "touch", locate)
            yield from self._approach.withdraw(stance)
            if not topples:
                return
            upright = hints[-1]
            fallen = stances.ahead(
                stance.pose, 0.4, np.array([upright.size[2], 0.4, 0.3]), upright.bottom
            )
            found = yield from self._approach.measure(Sought(BOX, fallen), may_lean=False)
            if found.solid and found.solid.size[2] < TOPPLED * upright.size[2]:
                found = yield from self._approach.measure(
                    Sought(BOX, found.solid._replace(size=upright.size))
                )
                if not found.solid or found.solid.size[2] < TOPPLED * upright.size[2]:
                    return
            hints.append(
                upright._replace(
                    centre=np.r_[(found.solid or upright).centre[:2], upright.centre[2]]
                )
            )
        raise BfmError(f"it did not fall over in {TRIES} tries")

    def measured(self, shape: str, hint: Solid) -> Acting[Solid]:
        if not (solid := (yield from self._approach.measure(Sought(shape, hint))).solid):
            raise BfmError(f"the robot cannot make out a {shape} there")
        return solid

    def stance(self, locate: Locate, lacking: str = "no way to it") -> Acting[Stance]:
        """Lines up, measures from there, and takes the stance. One with no objects is a vantage."""
        approach, visited, stops = self._approach, [self._controller.pose[:2].copy()], 0
        for _ in range(MOST_SIDES + 2):
            options = approach.ranked((yield from locate()))
            if options and not options[0].objects:
                starts = ((each, each.withdrawn(RUN_UP)[:2]) for each in options)
                options = [
                    each
                    for each, at in starts
                    if min(map(partial(math.dist, at), visited)) > RUN_UP
                ]
            if not options:
                break
            if not (yield from approach.line_up(options[0])) and options[0].objects:
                if self._world.load is not None:
                    yield from self._act(StepPrompt(kind="carry", height=options[0].objects[0].top))
                if not (failure := (yield from approach.take(options[0]))):
                    return options[0]
                if (stops := stops + 1) == TRIES:
                    raise BfmError(failure)
                # The guard met a part of it that was not measured, such as a table's corner.
                yield from approach.withdraw(options[0])
                yield from approach.face(options[0].objects[0].centre)
            visited.append(self._controller.pose[:2].copy())
        raise BfmError(f"the robot found {lacking}")

    def tried(self, kind: str, locate: Locate, lacking: str = "no way to it") -> Acting[Stance]:
        """The stance from which the prompt succeeded."""
        for _ in range(TRIES):
            stance = yield from self.stance(locate, lacking)
            if kind not in ("sit", "put_down"):  # those are behind the robot, or behind its load
                stance = yield from self._approach.settle(stance, BOX)
            failure = yield from self._approach.act(StepPrompt(kind=kind, objects=stance.objects))
            if not failure or (kind == "knock_over" and "met nothing" in failure):
                return stance
            if "too heavy" in failure or (kind == "put_down" and self._world.load is None):
                break
            yield from self._approach.withdraw(stance)
            yield from self._approach.face(stance.objects[0].centre)
        raise BfmError(failure)

    def _act(self, prompt: StepPrompt) -> Velocities:
        if failure := (yield from self._approach.act(prompt)):
            raise BfmError(failure)

    @property
    def load(self) -> Array:
        if self._world.load is None:
            raise BfmError("the robot holds nothing")
        return self._world.load

    def _mapped_anew(self, mark: Solid) -> Acting[Array]:
        """The map's obstacles (N, 2), after a look at the mark past each side of the load."""
        follower = self._approach.follower
        heading = self._controller.pose[2] + follower.bearing(mark.centre)
        for turn in _LOOKING_ROUND[1:]:
            yield from follower.turn(heading + turn)
            yield from self._controller.stand(2 * STEADY_TIME)
            for _ in self._world.await_map(self._controller.time):
                yield STILL
        return follower.routes().obstacles

    def _check_placed(self, wanted: Solid, *under: Solid) -> Velocities:
        """On a table that is `under` it, it may be twice as far off as on the floor."""
        yield from self._approach.withdraw(Stance(self._controller.pose, (wanted, *under)))
        box = (yield from self._approach.measure(Sought(BOX, wanted))).solid
        if not box or (off := math.dist(box.centre[:2], wanted.centre[:2])) > 2 * WELL_PLACED:
            raise BfmError("the box is not where it was put")
        # It may seem wider: depth joins it to a close neighbour.
        _, narrower, lower = wanted.size - box.facing(wanted.yaw).size
        if (off > WELL_PLACED and not under) or narrower > SAME_SIZE or abs(lower) > SAME_HEIGHT:
            raise BfmError("the box has shifted or tipped over as it was put down")


def solid_of(thing: DetectedObject) -> Solid:
    return Solid(thing.centre, thing.size)


def _area(measurement: Measurement) -> float:
    return float(measurement.solid.size[:2].prod()) if measurement.solid else 0.0
