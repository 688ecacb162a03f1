"""Steps that name a thing, on a toy robot with a toy world model, which is known exactly."""

import math

import numpy as np
import pytest

from bfm_core import BfmError, rotations
from bfm_core.generative import Inpainter, PartialGoal, Target
from bfm_core.generative.behaviour import behaving
from bfm_core.robot.kinematics import BODY_NAMES, HANDS, forward_kinematics
from bfm_core.rollout import roll_out
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_core.surroundings import FREE, OCCUPIED, DetectedObject, DetectionReport, OccupancyMap
from bfm_planner.execution import Execution
from bfm_planner.navigation.postures import Postures
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.plan import Face, Find, GoTo, PointAt, Walk


@pytest.fixture(scope="module")
def postures(library):
    return Postures(library.model)


class World:
    """`blocks` are (left, bottom, right, top). Upright, it sees 2.5 m ahead; leaning, farther."""

    def __init__(self, postures, ball=None, blocks=(), confidence=lambda distance: 0.9):
        self.pose, self.path, self.looks = np.zeros(3), [], 0
        self.ball, self.blocks, self.confidence = ball, blocks, confidence
        self.map_stops_at = math.inf
        self._postures, self._known, self._prompt = postures, [], None
        self._world = WorldModel(self._look, patience=0.2)
        y, x = np.mgrid[-5:5:0.05, -5:5:0.05] + 0.025
        self._cells = np.where(self.gap(x, y) == 0, OCCUPIED, FREE)

    def gap(self, x, y):
        gaps = [np.hypot(x - np.clip(x, a, c), y - np.clip(y, b, d)) for a, b, c, d in self.blocks]
        return np.min([np.full(np.shape(x), np.inf), *gaps], axis=0)

    def where(self):
        """The ball's distance and bearing."""
        x, y = np.subtract(self.ball, self.pose[:2])
        return math.hypot(x, y), float(rotations.wrap_angle(math.atan2(y, x) - self.pose[2]))

    def run(self, *steps):
        execution = Execution(list(steps), None, (self._world, self._postures))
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
        if self.ball:
            distance, bearing = self.where()
            in_range = (
                distance < 2.5
                if self._prompt is None or self._prompt.latents is None
                else distance > 1.4
            )
            if in_range and abs(bearing) < 0.6:
                centre, size = np.r_[self.ball, 0.1], np.full(3, 0.2)
                self._known = [DetectedObject(1, name, centre, size, self.confidence(distance))]
        self._world.report = DetectionReport(0.02 * len(self.path), name, self._known)


@pytest.mark.parametrize("ball", [(-3.5, 1.0), (0.2, -1.0)], ids=["far behind", "at its feet"])
def test_it_finds_a_thing_without_walking_and_faces_it(postures, ball):
    world = World(postures, ball).run(Find("ball"))
    assert abs(world.where()[1]) < 0.11
    assert np.abs(np.array(world.path)[:, :2]).max() < 0.15


def test_it_goes_around_a_wall_and_later_steps_count_from_there(postures):
    world = World(postures, (3.5, 0.0), [(1.5, -3.0, 1.7, 1.0)]).run(GoTo("ball"), Walk(-0.5, 0))
    assert world.gap(*np.array(world.path).T[:2]).min() > 0.35
    assert world.where() == pytest.approx((1.22, 0), abs=0.15)


def test_a_remembered_thing_needs_no_search(postures):
    world = World(postures, (-2.0, 0.0)).run(Face("ball"))
    world.pose[2], world.looks = 0.0, 0
    assert abs(world.run(PointAt("ball")).where()[1]) < 0.11
    assert world.looks == 2


def test_a_doubtful_thing_gets_a_closer_look(postures):
    world = World(postures, (4.0, 1.0), confidence=lambda away: 0.4 if away > 2 else 0.8)
    assert world.run(Find("ball")).where()[0] < 2
    with pytest.raises(BfmError, match="found no ball"):
        World(postures, (4.0, 1.0), confidence=lambda _: 0.4).run(Find("ball"))


def test_a_thing_that_was_doubted_counts_once_it_is_seen_better(postures):
    walls = [(-3.0, -3.0, -2.9, 3.0)]  # far enough to be worth a second vantage
    world = World(postures, (2.0, 0.5), walls, lambda _: 0.4 if world.looks < 15 else 0.8)
    assert world.run(GoTo("ball")).where()[0] < 1


def test_a_thing_that_cannot_be_reached_says_so(postures):
    pen = [(1, -2, 1.1, 2), (4.5, -2, 4.6, 2), (1, -2, 4.6, -1.9), (1, 1.9, 4.6, 2)]
    with pytest.raises(BfmError, match="no clear way to the ball"):
        World(postures, (3.0, 0.0), pen).run(GoTo("ball"))


def test_it_stands_when_the_map_stops(postures):
    world = World(postures, (2.4, 0.0))
    world.map_stops_at = 1.2
    with pytest.raises(BfmError):
        world.run(GoTo("ball"))
    assert world.pose[0] < 1.0


def test_a_plan_that_cannot_see_fails_before_its_first_step(postures):
    world = World(postures, (2.0, 0.0))
    world.map_stops_at = 0.0
    with pytest.raises(BfmError, match="no object perception"):
        world.run(Walk(1, 0), GoTo("ball"))
    assert not world.pose.any()


@pytest.mark.parametrize(("forward", "height"), [(0.8, 0.1), (2.0, 0.8), (1.5, 1.8)])
def test_the_simulated_arm_points_at_the_place(library, postures, forward, height):
    model = library.model
    goal = PartialGoal([Target("right_hand", postures.pointing(forward, height).hand)])
    trace = roll_out(SimulatedRobot(REALISTIC), behaving(model, Inpainter(model, goal)), 150)
    bodies = forward_kinematics(trace.qpos[-1]).positions
    shoulder = bodies[BODY_NAMES.index("right_shoulder_roll_link")]
    arm, line = bodies[HANDS[1]] - shoulder, [forward, 0, height] - shoulder
    assert arm @ line / np.linalg.norm(arm) / np.linalg.norm(line) > math.cos(math.radians(12))
