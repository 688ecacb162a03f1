"""Steps that name a thing, on a toy robot with a toy world model, which is known exactly."""

import math

import numpy as np
import pytest
from sentence_sets import steps_of
from toy_world import World

from bfm_core import BfmError
from bfm_core.generative import Inpainter, PartialGoal, Target
from bfm_core.generative.behaviour import behaving
from bfm_core.robot.kinematics import BODY_NAMES, HANDS, forward_kinematics
from bfm_core.rollout import roll_out
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_planner.navigation.postures import Postures
from bfm_planner.plan import (
    Face,
    Find,
    GoThroughDoor,
    GoTo,
    GoToPlace,
    NamePlace,
    PointAt,
    Turn,
    Walk,
)


@pytest.fixture(scope="module")
def postures(library):
    return Postures(library.model)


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


ROOM = [
    ("green sofa", 3.0, 0.0, 1.0, 0.0),
    ("brown table", -2.5, 0.0, 0.7, 0.0),
    ("red ball", 3.0, 1.6, 0.2, 0.0),
    ("blue ball", 0.2, -1.2, 0.3, 0.0),
    ("white ball", 2.7, -2.2, 0.2, 0.0),
    ("black ball", -2.5, 0.1, 0.1, 0.7),
]
FURNITURE = [(2.5, -0.5, 3.5, 0.5), (-2.85, -0.35, -2.15, 0.35)]


def in_room(postures, *plans):
    world = World(postures, blocks=FURNITURE, things=ROOM)
    for plan in plans:
        world.run(*steps_of(plan))
    return world


@pytest.mark.parametrize(
    ("relation", "colour"),
    [
        *[("nearest", "blue"), ("farthest", "white"), ("leftmost", "red"), ("smallest", "black")],
        *[("left_of sofa", "red"), ("right_of sofa", "white"), ("next_to sofa", "red")],
        *[("on table", "black"), ("between sofa, table", "blue"), ("farthest sofa", "black")],
    ],
)
def test_a_relation_picks_its_thing(postures, relation, colour):
    place = next(thing[1:3] for thing in ROOM if thing[0] == f"{colour} ball")
    assert abs(in_room(postures, f"face ball @{relation}").where(place)[1]) < 0.11


def test_an_excluded_thing_is_passed_over_although_it_is_found_first(postures):
    things = [("blue ball", 1.5, 0.0, 0.2, 0.0), ("red ball", -2.0, 1.0, 0.2, 0.0)]
    world = World(postures, things=things).run(*steps_of("go_to ball @not blue ball"))
    assert world.where((-2.0, 1.0))[0] < 1
    with pytest.raises(BfmError, match="found no ball that is not the blue ball"):
        World(postures, things=things[:1]).run(*steps_of("go_to ball @not blue ball"))


def test_it_keeps_to_the_thing_that_it_chose(postures):
    world = in_room(postures, "go_to ball @farthest; point_at ball @farthest")
    assert world.where((2.7, -2.2)) == pytest.approx((0.75, 0), abs=0.2)


@pytest.mark.parametrize("plan", ["face ball @behind sofa", "face ball @next_to piano"])
def test_a_relation_that_nothing_has_fails(postures, plan):
    with pytest.raises(BfmError, match="found no"):
        in_room(postures, plan)


@pytest.mark.parametrize(
    ("relation", "place"),
    [("behind table", (-3.5, 0)), ("left_of table", (-2.5, -1)), ("between sofa, table", (0.2, 0))],
)
def test_it_stands_at_a_side_of_a_thing(postures, relation, place):
    assert in_room(postures, f"stand_at @{relation}").where(place)[0] < 0.3


def test_it_goes_once_around_a_thing_or_says_that_it_cannot(postures):
    x, y, _ = np.array(in_room(postures, "go_around table").path).T
    assert np.ptp(np.unwrap(np.arctan2(y, x + 2.5))) == pytest.approx(math.tau, abs=0.5)
    wall = (3.5, -5.0, 3.6, 5.0)
    with pytest.raises(BfmError, match="no clear way around the sofa"):
        World(postures, blocks=[*FURNITURE, wall], things=ROOM).run(*steps_of("go_around sofa"))


def test_it_returns_to_a_named_place_and_to_where_it_was(postures):
    world = in_room(postures).run(Walk(0, 1), NamePlace("home")).run(GoTo("sofa"))
    assert world.run(GoToPlace("home")).pose == pytest.approx((0, 1, 0), abs=0.2)
    assert world.run(Turn(30)).run(GoToPlace()).where((3.0, 0.0))[0] < 1.3
    with pytest.raises(BfmError, match="has not moved"):
        in_room(postures, "go_to_place")


def test_it_goes_through_a_doorway_and_not_between_furniture(postures):
    walls = [(-1.1, -4.0, -1.0, 1.0), (-1.1, 2.0, -1.0, 4.0)]
    world = World(postures, blocks=walls).run(*steps_of("go_through_door"))
    assert world.pose[:2] == pytest.approx((-2.25, 1.5), abs=0.3)
    with pytest.raises(BfmError, match="no open doorway"):
        World(postures, blocks=[(1, -2, 1.8, 0), (1, 1, 1.8, 2.5)]).run(GoThroughDoor())


def test_it_answers_from_what_it_sees(postures):
    plan = "describe ahead; count ball; count piano; locate table; locate piano"
    seen, balls, pianos, table, piano = in_room(postures, plan).answers
    assert seen == "I see a green sofa and a red ball."
    assert (balls, pianos) == ("I have seen 4 balls.", "I have seen no piano.")
    assert table.startswith("The table is 2.5 m away") and "found no piano" in piano
