"""Measures a thing from near by, walks into a stance beside it, and acts on it."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.interaction.actions import ON_THE_FLOOR
from bfm_core.interaction.solid import Solid
from bfm_core.rotations import rotate_xy
from bfm_core.surroundings import BALL, Measurement, Sought
from bfm_planner.navigation.object_search import EYE_HEIGHT, STEADY_TIME, UPRIGHT_VIEW, Acting
from bfm_planner.navigation.path_follower import PathFollower
from bfm_planner.navigation.postures import Leaning
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.pose_controller import SETTLE_TIME, SPARE_TIME, STILL, PoseController, Velocities
from bfm_planner.skills.step_prompt import StepPrompt

RUN_UP = 0.55  # m before a stance, from where the camera sees what is within reach of it
VIEWING = 0.85  # m from a thing's side for a first measurement
_NEAR_THE_LINE, _TURNING_ROOM, _JUST_SHORT = 0.3, 0.3, 0.15  # m
_NEAR_WITH_A_LOAD = 0.5  # m, as each step loosens it
_STEEPEST_VIEW = math.radians(62)
_CLOSER_LOOKS, _MOST_DRIFT = 3, 0.2  # and m
_LONGEST_ACTION = 20.0  # s


class Stance(NamedTuple):
    """`pose` is x, y (m) and a heading (rad) in odometry. `objects` are for the prompt."""

    pose: Array
    objects: tuple[Solid, ...]
    backward: bool = False  # the thing is behind the robot there

    @classmethod
    def before(cls, solid: Solid, gap: float, *objects: Solid, aside: float = 0.0) -> "Stance":
        """Facing along the solid's x, with its near face `gap` m ahead."""
        place = solid.centre + rotate_xy(np.array([-gap - solid.size[0] / 2, aside, 0]), solid.yaw)
        return cls(np.r_[place[:2], solid.yaw], objects or (solid,))

    def withdrawn(self, metres: float) -> Array:
        """The pose so far from it, facing the thing."""
        heading = self.pose[2] + math.pi * self.backward
        return np.r_[self.pose[:2] - rotate_xy(np.array([metres, 0]), heading), heading]


class Approach:
    """`play(prompt)` has the controller begin a prompt, and yields until it has."""

    def __init__(
        self,
        controller: PoseController,
        world: WorldModel,
        lean: Leaning,
        play: Callable[[StepPrompt], Velocities],
    ) -> None:
        self._controller, self._world, self._lean, self._play = controller, world, lean, play
        self.follower = PathFollower(controller, world)

    def come_near(self, hint: Solid) -> Velocities:
        """And face it."""
        wanted = VIEWING + hint.size[:2].min() / 2
        if abs(math.dist(hint.centre[:2], self._controller.pose[:2]) - wanted) > 0.25:
            yield from self.follower.walk(hint.centre[:2], lambda away: 12 * np.abs(away - wanted))
        yield from self.face(hint.centre)

    def face(self, place: Array) -> Velocities:
        yield from self.follower.turn(self._controller.pose[2] + self.follower.bearing(place))

    def measure(self, sought: Sought, may_lean: bool = True) -> Acting[Measurement]:
        """From where it stands, leaning so that all of the thing's top is in the picture."""
        controller, hint = self._controller, sought.hint
        away = math.dist(hint.centre[:2], controller.pose[:2])
        near, far = np.arctan2(
            EYE_HEIGHT - hint.top, away + hint.size[:2].min() * np.array([-0.5, 0.5])
        )
        way = 1 if far < UPRIGHT_VIEW else -int(near > _STEEPEST_VIEW)
        yield from self._lean(may_lean * way, hint)
        yield from controller.stand(2 * STEADY_TIME)
        for _ in self._world.await_measurement(sought, controller.time):
            yield STILL
        yield from self._lean(False)
        assert self._world.measurement
        return self._world.measurement

    def ranked(self, stances: Sequence[Stance]) -> list[Stance]:
        """Those whose run-up can be reached, the nearest first."""
        starts = [each.withdrawn(RUN_UP)[:2] for each in stances]
        routes = self.follower.routes(*starts)
        costs = [routes.cost_to(start, _NEAR_THE_LINE) for start in starts]
        return [stances[index] for index in np.argsort(costs) if costs[index] < math.inf]

    def line_up(self, stance: Stance) -> Acting[bool]:
        """Goes to the start of the run-up. False if it was there already."""
        controller, start = self._controller, stance.withdrawn(RUN_UP)
        near = _NEAR_THE_LINE if self._world.load is None else _NEAR_WITH_A_LOAD
        moves = math.dist(start[:2], controller.pose[:2]) > near
        if moves:
            yield from self.follower.walk(start[:2], lambda away: 20 * away)
            if math.dist(start[:2], controller.pose[:2]) > 2 * _NEAR_THE_LINE:
                raise BfmError("there is no clear way to it")
            yield from self.face(stance.withdrawn(-RUN_UP / 2))
        return moves

    def take(self, stance: Stance) -> Acting[str]:
        """From near the start of the run-up. Why it was stopped on the way; empty if it was not."""
        return (yield from self._dock(stance, self._run_up(stance)))

    def settle(self, stance: Stance, shape: str) -> Acting[Stance]:
        """Measures its first object from the stance, as the odometry drifts on the way there."""
        for _ in range(_CLOSER_LOOKS):
            first = stance.objects[0]
            may_lean = first.bottom < ON_THE_FLOOR  # there is no room for that at a table
            if not (seen := (yield from self.measure(Sought(shape, first), may_lean)).solid):
                break
            # By the near face, as the far one may be hidden.
            old, new = (
                Stance.before(each.facing(stance.pose[2]), 0.0).pose for each in (first, seen)
            )
            shift = np.r_[(seen.centre - first.centre if shape == BALL else new - old)[:2], 0.0]
            if math.hypot(*shift) > _MOST_DRIFT:
                break
            objects = tuple(each._replace(centre=each.centre + shift) for each in stance.objects)
            stance = Stance(stance.pose + shift, objects)
            if self._controller.is_docked_at(stance.pose):
                break
            if failure := (yield from self._dock(stance)):
                raise BfmError(failure)
        return stance

    def withdraw(self, stance: Stance) -> Velocities:
        """Straight away from the thing, without turning."""
        pose = self._controller.pose.copy()
        yield from self._play(StepPrompt(objects=stance.objects))
        away = Stance(pose, (), stance.backward).withdrawn(RUN_UP - 0.2 * stance.backward)
        yield from self._go(np.r_[away[:2], pose[2]], passing=True)
        yield from self._play(StepPrompt())
        self._controller.start_here()

    def act(
        self, prompt: StepPrompt, meanwhile: Callable[[], object] = lambda: None
    ) -> Acting[str]:
        """Why it failed; empty if it did not."""
        deadline = self._controller.time + _LONGEST_ACTION

        def wait() -> Velocities:
            while self._controller.time <= deadline:
                meanwhile()
                yield STILL
            raise BfmError("the controller did not finish it")

        failure = yield from self._during(prompt, wait())
        yield from self._play(StepPrompt())
        self._controller.start_here()
        return failure

    def _run_up(self, stance: Stance) -> Velocities:
        controller, before = self._controller, stance.withdrawn(_TURNING_ROOM)
        if Solid(np.r_[controller.pose[:2], 0], STILL).seen_from(before).centre[0] < 0.1:
            yield from self._go(before, passing=True)
            if stance.backward:
                yield from self.follower.turn(controller.pose[2] + self._to_turn(stance.pose[2]))
                yield from self._go(np.r_[before[:2], stance.pose[2]], passing=True)

    def _dock(self, stance: Stance, run_up: Iterable[Array] = ()) -> Acting[str]:
        """The guard may stop it just short, as at a table that is nearer than it was measured."""
        prompt = StepPrompt(objects=stance.objects)
        if failure := (yield from self._during(prompt, chain(run_up, self._go(stance.pose)))):
            if math.dist(stance.pose[:2], self._controller.pose[:2]) > _JUST_SHORT:
                return failure
            yield from self._play(prompt)
            yield from self._controller.stand(SETTLE_TIME)
        return ""

    def _during(self, prompt: StepPrompt, velocities: Iterable[Array]) -> Acting[str]:
        """Until the velocities or the prompt end. Returns why that failed, if it did."""
        endings: list[str] = []
        for velocity in chain(self._play(prompt.ending_in(endings.append)), velocities):
            if endings:
                return endings[0]
            yield velocity
        return ""

    def _to_turn(self, heading: float) -> float:
        return float(rotations.wrap_angle(heading - self._controller.pose[2]))

    def _go(self, pose: Array, passing: bool = False) -> Velocities:
        controller = self._controller
        controller.target = np.r_[pose[:2], controller.pose[2] + self._to_turn(pose[2])]
        deadline = controller.time + SPARE_TIME
        is_loaded = self._world.load is not None
        yield from controller.pass_by(deadline) if passing else controller.dock(deadline, is_loaded)
