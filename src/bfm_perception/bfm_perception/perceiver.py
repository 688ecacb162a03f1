"""Perception without ROS: every view updates the map, and a few are examined for things."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from bfm_core.arrays import Array
from bfm_core.interaction.cue import Contact
from bfm_core.interaction.engagement import FREE
from bfm_core.interaction.solid import Solid
from bfm_core.surroundings import PERSON, DetectionReport, Measurement, Sought
from bfm_perception.colours import split_name
from bfm_perception.detections import Detection, detections_in
from bfm_perception.detector import Detector
from bfm_perception.measuring import measured
from bfm_perception.memory import ObjectMemory
from bfm_perception.naming import Namer
from bfm_perception.obstacles import Maps, ObstacleMap
from bfm_perception.people import PersonTracker, room_around
from bfm_perception.views import View
from bfm_ros.odometry import LENIENT_AGE, OdometryMonitor

NEW_PLACE, NEW_DIRECTION = 0.7, math.radians(30)  # m and rad by which a view is a new one
IDLE_PERIODS = 5  # after which even an unchanged view gets a glance
FASTEST_TURN = 0.8  # rad/s; a faster view is blurred, and its pose less sure


class Perceiver:
    """Only `examine` is slow, and one thread at a time may run it beside the other methods.

    `load` gives the detector, when it is first needed. From then on, a view that nobody asked about
    gets a glance every `glance_period` seconds at most, so that things are noticed in passing.
    Keep `engagement` up to date: what the robot moves, it moves out of the camera's view.
    A PERSON who was measured is tracked from then on, and each view gives a `sighting`.
    """

    def __init__(self, load: Callable[[], Detector], glance_period: float) -> None:
        self._load, self._glance_period = load, glance_period
        self._obstacles, self._memory = ObstacleMap(), ObjectMemory()
        self.odometry, self._epoch = OdometryMonitor(LENIENT_AGE), 0
        self._latest: View | None = None
        self._examined: View | None = None
        self._turn_rate = 0.0
        self.engagement = FREE
        self._held: Solid | None = None  # in the stance frame
        self._tracker: PersonTracker | None = None
        self.sighting: Measurement | None = None

    @property
    def is_loaded(self) -> bool:
        return "_namer" in vars(self)

    def observe(self, view: View) -> Maps | None:
        """None unless `odometry` vouches for the pose."""
        moment = self.odometry.clock.find(view.time)
        if not (self.odometry.pose() and moment and moment.time > self.odometry.since):
            return None
        if self._epoch != self.odometry.epoch:  # all that was seen is now in the wrong place
            self._epoch, self._obstacles, self._memory = (
                self.odometry.epoch,
                ObstacleMap(),
                ObjectMemory(),
            )
            self._tracker = None
        if self._latest and view.time > self._latest.time:
            self._turn_rate = _angle(view, self._latest) / (view.time - self._latest.time)
        self._latest = view = self._with_load(view, moment.time)
        self._memory.forget_what_has_gone(view)
        person = self._track(view)
        return self._obstacles.update(view, person and room_around(person))

    @property
    def view(self) -> View | None:
        """The latest, without any load."""
        return self._latest

    def measure(self, sought: Sought) -> Measurement:
        """In the latest view."""
        assert self._latest
        if sought.shape != PERSON:
            return measured(self._latest, sought)
        view, tracker = self._latest, PersonTracker(sought.hint, self._latest.time)
        room = room_around(tracker.solid)  # in which they have been mapped like any obstacle
        person = tracker.update(view, lambda at: self._obstacles.is_fixed(at) & ~room.covers(at))
        if person:
            self._tracker = tracker
            self._obstacles.release(room_around(person))
        self.sighting = None
        return _sighting(view, person)

    def _track(self, view: View) -> Solid | None:
        tracker, self.sighting = self._tracker, None
        if not tracker or tracker.has_lost_them(view.time):
            self._tracker = None
            return None
        before, person = tracker.solid, tracker.update(view, self._obstacles.is_fixed)
        if person and tracker.is_walking:
            self._memory.forget(before)
        self.sighting = _sighting(view, person)
        return person

    def _with_load(self, view: View, now: float) -> View:
        engagement, was_held = self.engagement, self._held
        if engagement.holds(Contact.SHINS):  # where the robot is, the box is no longer
            size = engagement.solid(now).size
            trail = Solid(np.array([0, 0, size[2] / 2]), np.r_[0.25, size[1] + 0.3, size[2]])
            self._obstacles.erase(trail.placed(view.stance), view.ground)
        is_held = engagement.grips(now)
        self._held = engagement.solid(now) if is_held else None
        is_lifting = engagement.is_moving(now) and engagement.start == 0
        if is_held and (is_lifting or not was_held):
            self._obstacles.erase(origin := engagement.resting.placed(view.stance), view.ground)
            if not was_held:
                self._memory.lift(origin)
        elif was_held and not is_held and engagement.part == Contact.HANDS:
            self._obstacles.insert(place := engagement.resting.placed(view.stance), view.ground)
            self._memory.set_down(place)
        # Bent over a box that it has let go of, the camera may still be too near for any depth.
        is_near = engagement.handles_a_box(now)
        return replace(view, load=engagement.solid(now).size) if is_near else view

    def wants_glance(self) -> bool:
        """At the latest view."""
        view, last = self._latest, self._examined
        if not (view and last and self._glance_period) or self._turn_rate > FASTEST_TURN:
            return False
        if self._tracker and self._tracker.is_walking:  # they would be remembered all along the way
            return False
        is_new = math.dist(view.camera[0], last.camera[0]) > NEW_PLACE
        is_new |= _angle(view, last) > NEW_DIRECTION
        return abs(view.time - last.time) > self._glance_period * (1 if is_new else IDLE_PERIODS)

    def examine(self, view: View, image: Array, name: str) -> list[Detection]:
        """Raises BfmError if the detector cannot be had."""
        namer, noun = self._namer, split_name(name)[1]
        return detections_in(self._detector.regions(image), view, image, namer, noun)

    def remember(self, view: View, detections: list[Detection], name: str) -> DetectionReport:
        self._examined = view
        moment = self.odometry.clock.find(view.time)
        if moment and moment.time > self.odometry.since:
            self._memory.add(detections)
        things = self._memory.recall(name, self._namer) if name else []
        found = {thing.id for thing in things}
        others = [each for each in self._memory.everything(self._namer) if each.id not in found]
        return DetectionReport(view.time, name, things, others)

    @cached_property
    def _detector(self) -> Detector:
        return self._load()

    @cached_property
    def _namer(self) -> Namer:
        return Namer(self._detector.describe)


def _sighting(view: View, person: Solid | None) -> Measurement:
    return Measurement(view.time, PERSON, person, np.zeros((0, 3)))


def _angle(first: View, second: View) -> float:
    return 2 * math.acos(min(abs(float(np.dot(first.camera[1], second.camera[1]))), 1.0))
