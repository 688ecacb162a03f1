"""The elevation map and the height scan, from the simulated camera's depth."""

from dataclasses import replace

import numpy as np
import pytest

from bfm_core import Model, rotations
from bfm_core.elevation import ElevationMap
from bfm_core.surroundings import OCCUPIED, UNEVEN
from bfm_core.world import SCAN_POINTS, UNDERFOOT, Shape, World, ramps, staircase
from bfm_perception.obstacles import ObstacleMap
from bfm_perception.scanner import Scanner
from bfm_ros import surroundings
from bfm_ros.control_path import Scan
from bfm_ros.scans import HOLD_TIME, ScanHold

STAIRS = World(terrain=staircase(0.16, 0.3, 5, (0.9, 0.0)))


def ahead(shapes, x):
    return World(
        terrain=tuple(replace(s, position=tuple(np.add(s.position, (x, 0, 0)))) for s in shapes)
    )


def is_ground(elevation, x, y=0.0):
    return elevation.is_known[elevation.cells(np.array([x, y]))]


@pytest.mark.parametrize(
    "world", [STAIRS, ahead(ramps(np.radians(15)), 0.9)], ids=["stairs", "a ramp"]
)
def test_the_scan_is_that_of_the_ground_after_a_trip_over_the_wire(photograph, world):
    maps = ObstacleMap().update(photograph(world)[0])
    elevation = surroundings.read_elevation(surroundings.map_message(maps.elevation))
    place = np.array([0.675, 0.0])
    true = world.heights(place + SCAN_POINTS)
    errors = np.abs(elevation.scan(place, 0.0) - (true - true[UNDERFOOT].mean()))
    assert np.ptp(true) > 0.14 and np.median(errors) < 0.012 and errors.mean() < 0.02
    assert (maps.occupancy.cells == UNEVEN).sum() > 100


@pytest.mark.parametrize(
    "world",
    [
        World(terrain=staircase(0.3, 0.0, 1, (0.9, 0.0))),
        World(terrain=(Shape("crate", (0.3, 0.3, 0.12), (1.25, 0.0, 0.06)),)),
        World(terrain=(Shape("beam", (0.2, 2.0, 0.12), (1.25, 0.0, 0.06)),)),
        ahead(ramps(np.radians(28)), 0.7),
    ],
    ids=["a high step", "a low crate", "a beam", "a steep ramp"],
)
def test_what_cannot_be_climbed_is_an_obstacle_and_no_ground(photograph, world):
    maps = ObstacleMap().update(photograph(world)[0])
    assert is_ground(maps.elevation, 0.6) and not is_ground(maps.elevation, 1.25)
    column, row = ((np.array([1.25, 0.0]) - maps.occupancy.corner) / 0.05).astype(int)
    assert maps.occupancy.cells[row, column] == OCCUPIED
    assert np.abs(maps.elevation.scan(np.array([0.3, 0.0]), 0.0)).max() < 0.05


def test_the_map_follows_odometry_that_has_slipped(photograph):
    obstacles, (view, _) = ObstacleMap(), photograph(STAIRS)
    first = obstacles.update(view).elevation
    slip = np.array([0.1, 0.0, 0.06])
    slipped = replace(view, camera=(view.camera[0] + slip, view.camera[1]), ground=slip[2])
    second = obstacles.update(slipped).elevation
    line = np.c_[np.arange(-0.2, 1.5, 0.05), np.zeros(34)]  # it starts out of the camera's view
    assert np.abs(second.at(line + slip[:2]) - slip[2] - first.at(line)).max() < 0.02


def test_scans_are_sent_only_around_uneven_ground_and_from_maps_of_this_odometry():
    heights = np.zeros((40, 80))
    heights[:, 60:] = 0.1
    step, scanner = ElevationMap(5.0, np.array([0.0, -1.0]), 0.05, heights), Scanner()

    def scan_at(x):
        return scanner.scan(6.0, 0.0, np.array([x, 0.0, 0.8]), rotations.IDENTITY)

    assert scan_at(2.6) is None
    scanner.on_map(step)
    assert scan_at(2.6) is None
    scanner.on_map(replace(step, time=6.1))
    assert scan_at(2.6).heights.max() == pytest.approx(0.1)
    assert not scan_at(0.5).heights.any()
    assert [scan_at(0.5) for _ in range(12)][-1] is None


def test_a_policy_keeps_the_last_sound_scan_for_a_while():
    hold, policy, slope = ScanHold(), Model.load().policy(), 0.2 * SCAN_POINTS[:, 0]
    for heights in (slope, slope * np.nan, slope * 100):
        hold.put(Scan(1.0, heights))
        hold.give(policy, 0.9 + HOLD_TIME)
        np.testing.assert_allclose(policy.inputs["height_scan"], slope, atol=1e-6)
    hold.give(policy, 1.1 + HOLD_TIME)
    assert not policy.inputs["height_scan"].any()
