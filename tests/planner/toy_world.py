"""A toy robot with a toy world model, which is known exactly."""

import math

import numpy as np

from bfm_core import rotations
from bfm_core.surroundings import FREE, OCCUPIED, DetectedObject, DetectionReport, OccupancyMap
from bfm_planner.execution import Execution
from bfm_planner.navigation.world_model import WorldModel


class World:
    """`blocks` are (left, bottom, right, top). Upright, it sees 2.5 m ahead; leaning, farther.

    `things` are further ones than the ball: a name, then x, y, the size and the height of its foot.
    """

    def __init__(self, postures, ball=None, blocks=(), confidence=lambda distance: 0.9, things=()):
        self.pose, self.path, self.looks = np.zeros(3), [], 0
        self.ball, self.blocks, self.confidence = ball, blocks, confidence
        self.map_stops_at = math.inf
        self._postures, self._known, self._prompt = postures, {}, None
        self._things = [("ball", *ball, 0.2, 0.0)] if ball else list(things)
        self._world = WorldModel(self._look, patience=0.2)
        y, x = np.mgrid[-5:5:0.05, -5:5:0.05] + 0.025
        self._cells = np.where(self.gap(x, y) == 0, OCCUPIED, FREE)

    def gap(self, x, y):
        gaps = [np.hypot(x - np.clip(x, a, c), y - np.clip(y, b, d)) for a, b, c, d in self.blocks]
        return np.min([np.full(np.shape(x), np.inf), *gaps], axis=0)

    def where(self, place=None):
        """The distance and bearing of a place, or of the ball."""
        x, y = np.subtract(place or self.ball, self.pose[:2])
        return math.hypot(x, y), float(rotations.wrap_angle(math.atan2(y, x) - self.pose[2]))

    def run(self, *steps):
        execution = Execution(list(steps), None, (self._world, self._postures), self._world.places)
        self.answers = execution.answers
        velocity, played = np.zeros(3), 0.0
        while not execution.done:
            time, quat = 0.02 * len(self.path), rotations.from_yaw(self.pose[2])
            if time < self.map_stops_at:
                self._world.occupancy = OccupancyMap(time, np.full(2, -5.0), 0.05, self._cells)
            asked = execution.update(time, np.r_[self.pose[:2], 0.78], quat, played)
            played, self._prompt = (
                (played + 0.02) * (execution.prompt is self._prompt),
                execution.prompt,
            )
            velocity += 0.1 * (asked - velocity)
            self.pose += 0.02 * rotations.rotate(quat, velocity)
            self.path.append(self.pose.copy())
        return self

    def _look(self, name):
        self.looks += 1
        is_upright = self._prompt is None or self._prompt.latents is None
        for number, (called, x, y, size, foot) in enumerate(self._things):
            distance, bearing = self.where((x, y))
            if (distance < 2.5 if is_upright else distance > 1.4) and abs(bearing) < 0.6:
                centre, trust = np.array([x, y, foot + size / 2]), self.confidence(distance)
                self._known[number] = DetectedObject(
                    number, called, centre, np.full(3, size), trust
                )
        found = [each for each in self._known.values() if name and each.name.endswith(name)]
        others = [each for each in self._known.values() if not (name and each.name.endswith(name))]
        self._world.report = DetectionReport(0.02 * len(self.path), name, found, others)
