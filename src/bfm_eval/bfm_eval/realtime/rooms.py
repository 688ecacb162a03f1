"""Going to things in random rooms, and looking for things that are not there."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bfm_core import Model, rotations
from bfm_core.arrays import Array
from bfm_core.surroundings import SURE
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.realtime.figures import Figure
from bfm_perception.detector import Detector
from bfm_perception.settings import Settings
from bfm_sim import rooms as furnishing
from bfm_sim.scene import RANDOM, Scene

if TYPE_CHECKING:
    from bfm_eval.realtime.rig import BenchOptions

FIRST_ROOM = 6000  # the rooms below this were used to develop the search
NEAREST, FARTHEST, FACING = 0.4, 1.0, 20.0  # m from pelvis to centre, and degrees
NEVER_THERE = ("banana", "umbrella", "bicycle", "guitar", "piano", "hammer", "dog", "toaster")
LONGEST_TRIP = 3600.0  # s, which outlasts every time-out of a search
_STRIDE = 50  # control steps between the points of the path that is measured, to leave out sway


class Trip(NamedTuple):
    failure: str
    accident: str  # a fall, or what it touched
    distance: float  # m, at the end
    bearing: float  # degrees
    position_error: float  # m; of the thing as seen from the robot, and NaN if it was not found
    walked: float  # m
    drift: float  # m
    seconds: float

    @property
    def arrived(self) -> bool:
        is_placed = NEAREST <= self.distance <= FARTHEST and abs(self.bearing) <= FACING
        return is_placed and not (self.failure or self.accident)

    def __str__(self) -> str:
        place = (
            f"{self.distance:.2f} m, {self.bearing:.0f} degrees, {self.position_error:.2f} m off"
        )
        return "; ".join(
            filter(None, [self.failure or place, self.accident, f"{self.seconds:.0f} s"])
        )


def rooms(plan: "BenchOptions") -> Iterator[Figure]:
    model = Model.load(plan.options.model or None)
    detector = Detector(Settings().with_variables().detector_model)
    first = FIRST_ROOM + plan.options.seed
    present, absent = list[Trip](), list[Trip]()
    for number in range(plan.rooms + math.ceil(plan.rooms / 3)):
        scene = Scene(RANDOM, first + number)
        is_there = number % 4 < 3 and len(present) < plan.rooms
        name = choose_name(scene, first + number, is_there)
        stack = AutonomousStack(model, first + number, scene, load_detector=lambda: detector)
        trip = go_to(stack, name, plan.check)
        (present if is_there else absent).append(trip)
        print(f"    {scene.source}, {'' if is_there else 'no '}{name}: {trip}", file=sys.stderr)

    arrived = sum(trip.arrived for trip in present)
    yield Figure(
        f"arrived facing it, of {len(present)} (%)", 100 * arrived / len(present), ">=", 90
    )
    none = sum("found no" in trip.failure for trip in absent)
    yield Figure("absent things that it found none of", none, ">=", len(absent))
    yield Figure("runs with a fall or a collision", sum(bool(t.accident) for t in present + absent))
    yield Figure(
        "runs that the guard stopped", sum("blocked" in t.failure for t in present + absent)
    )
    # At the very end it may be unsure of the thing again, and then gives no position.
    if errors := [t.position_error for t in present if not t.failure and t.position_error >= 0]:
        yield Figure("position error: median (m)", float(np.median(errors)))
        yield Figure("position error: worst (m)", max(errors), "<=", 0.15)
    trips = present + absent
    drift = 100 * sum(trip.drift for trip in trips) / sum(trip.walked for trip in trips)
    yield Figure("odometry drift (% of the distance walked)", drift, "<", 5)
    yield Figure("median time of a go-to (s)", float(np.median([t.seconds for t in present])))


def choose_name(scene: Scene, seed: int, is_there: bool) -> str:
    """Any of its things; or by turns a wrong colour, a kind it lacks, and one that all lack."""
    rng, names = np.random.default_rng([seed, 1]), sorted(scene.centres().keys() - {"wall"})
    if not is_there:
        has = {kind: any(name.endswith(kind) for name in names) for kind in furnishing.KINDS}
        wrong = [f"{c} {k}" for k in has if has[k] for c in furnishing.KINDS[k].colours if c]
        lacking = [kind for kind in has if not has[kind]]
        names = [[name for name in wrong if name not in names], lacking, list(NEVER_THERE)][
            seed % 3
        ]
    return str(rng.choice(names))


def go_to(stack: AutonomousStack, name: str, check: Callable[[], object] = lambda: None) -> Trip:
    with closing(stack):
        stack.each_period, start = check, stack.now
        result = stack.finish(stack.say(f"go to the {name}"), LONGEST_TRIP)
    g1, odometry, report = stack.g1, stack.odometry, stack.world.report
    assert odometry
    truth = g1.scene.centres(g1.data.qpos).get(name, np.full(3, math.nan))
    x, y, _ = offset = _seen_from(g1.qpos[:3], g1.qpos[3:7], truth)
    sure = [each for each in (report.things if report else []) if each.confidence >= SURE]
    believed = [_seen_from(odometry.position, odometry.quat, each.centre) for each in sure]
    nearest = min(believed, key=lambda place: math.hypot(*place[:2]), default=math.nan)
    path = np.array([*stack.path[::_STRIDE], stack.path[-1]])[:, :2]
    return Trip(
        result.message if result.error_code else "",
        "fell" if stack.fell else ", ".join(f"touched the {each}" for each in sorted(g1.touched)),
        math.hypot(x, y),
        math.degrees(math.atan2(y, x)),
        float(np.linalg.norm(nearest - offset)),
        float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum()),
        math.dist(odometry.position[:2], path[-1]),
        stack.now - start,
    )


def _seen_from(position: Array, quat: Array, place: Array) -> Array:
    """Forward, left, and above the floor."""
    heading = rotations.from_yaw(rotations.twist(quat))
    return rotations.rotate_inverse(heading, place - position * [1, 1, 0])
