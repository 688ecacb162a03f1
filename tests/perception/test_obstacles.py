from dataclasses import replace

import numpy as np
import pytest

from bfm_core.surroundings import DROP_OFF, FREE, OCCUPIED, UNKNOWN
from bfm_perception.obstacles import ObstacleMap

BRICK = "<geom type='box' size='0.1 0.1 0.04' pos='1.5 0.3 0.04'/>"
TABLE_TOP = "<geom type='box' size='0.2 0.5 0.02' pos='2 0 0.7'/>"


def cell(maps, x, y, layer="occupancy"):
    occupancy = getattr(maps, layer)
    column, row = ((np.array([x, y]) - occupancy.corner) / occupancy.resolution).astype(int)
    return occupancy.cells[row, column]


def test_a_low_thing_is_an_obstacle_until_it_is_seen_to_be_gone(photograph):
    obstacles = ObstacleMap()
    seen = obstacles.update(photograph(BRICK)[0])
    assert [cell(seen, *at) for at in ((1.5, 0.3), (1.5, -0.3), (-1, 0))] == [
        OCCUPIED,
        FREE,
        UNKNOWN,
    ]
    assert cell(obstacles.update(photograph("floor", yaw=3.0)[0]), 1.5, 0.3) == OCCUPIED
    assert not (obstacles.update(photograph("floor")[0]).occupancy.cells == OCCUPIED).any()


def test_the_floor_under_a_table_does_not_clear_the_table(photograph):
    obstacles = ObstacleMap()
    obstacles.update(photograph(TABLE_TOP, waist_pitch=-0.45)[0])
    assert cell(obstacles.update(photograph(TABLE_TOP)[0]), 2, 0) == OCCUPIED


@pytest.mark.parametrize("error", [-0.04, 0.04])
def test_an_error_of_pitch_does_not_raise_the_floor(photograph, error):
    view, _ = photograph("floor", pitch_error=error, waist_pitch=-0.45)
    maps = ObstacleMap().update(view)
    assert cell(maps, 2.5, 0) == FREE == maps.occupancy.cells.max()


def test_the_robots_own_arms_are_no_obstacle(photograph):
    view, _ = photograph("floor", shoulder_pitch=-1.0, elbow=0.3)
    assert ((view.depth > 0) & (view.depth < 0.7)).mean() > 0.02
    assert not (ObstacleMap().update(view).occupancy.cells == OCCUPIED).any()


def test_a_foot_that_swings_far_below_the_camera_is_no_obstacle(photograph):
    view, _ = photograph("floor", left_hip_pitch=-0.75, left_knee=0.1, waist_pitch=0.2)
    window = np.s_[:, :]
    heights = view.points(window)[0][..., 2]
    assert ((heights > 0.08) & (view.depth > 1.0)).sum() > 100
    assert not (ObstacleMap().update(view).occupancy.cells == OCCUPIED).any()


def test_an_error_in_the_odometrys_height_makes_no_drop_off_and_no_step(photograph):
    obstacles, (view, _) = ObstacleMap(), photograph("floor")
    obstacles.update(photograph("floor", yaw=0.8)[0])
    low = replace(view, camera=(view.camera[0] - [0, 0, 0.1], view.camera[1]))
    in_a_jump, for_good = [low, low, view], [replace(low, ground=-0.1)] * 4
    for maps in map(obstacles.update, in_a_jump + for_good):
        assert maps.occupancy.cells.max() == maps.heights.cells.max() == FREE
        assert maps.elevation.is_level
    assert maps.elevation.at(np.array([[1.2, 0.0]])) == pytest.approx(-0.1, abs=0.005)


def test_the_map_moves_with_the_robot_and_keeps_what_is_still_on_it(photograph):
    obstacles = ObstacleMap()
    obstacles.update(photograph(BRICK)[0])
    assert cell(obstacles.update(photograph(BRICK, x=7.0)[0]), 1.5, 0.3) == OCCUPIED
    far = obstacles.update(photograph(BRICK, x=40.0)[0])
    assert cell(far, 41.5, 0) == FREE == far.occupancy.cells.max()


def behind_a_load(view, open_rows=40):
    """A box hides all but the top of the picture."""
    depth = view.depth.copy()
    depth[open_rows:] = 0.0
    return replace(view, depth=depth, load=np.full(3, 0.4))


@pytest.mark.parametrize("error", [-0.025, 0.025])
def test_an_error_of_pitch_behind_a_load_leaves_the_floor_level(photograph, error):
    obstacles = ObstacleMap()
    obstacles.update(photograph("floor")[0])
    for _ in range(4):
        maps = obstacles.update(behind_a_load(photograph("floor", pitch_error=error)[0]))
    assert maps.heights.cells.max() == FREE
    assert maps.elevation.at(np.array([[1.0, 0.0]])) == pytest.approx(0.0, abs=0.01)


def test_the_map_does_not_rise_to_a_table_that_is_all_it_sees_past_a_load(photograph):
    obstacles, table = ObstacleMap(), "<geom type='box' size='0.6 1.2 0.02' pos='1.4 0 0.42'/>"
    obstacles.update(photograph("floor")[0])
    for _ in range(4):
        maps = obstacles.update(behind_a_load(photograph(table)[0], 80))
    assert maps.elevation.at(np.array([[0.7, 0.0]])) == pytest.approx(0.0, abs=0.01)
    assert cell(maps, 1.4, 0) == OCCUPIED


@pytest.mark.parametrize(("depth", "edge"), [(0.3, 1.3), (0.15, 1.3), (0.3, 2.1)])
def test_a_ledge_is_seen_past_a_load(photograph, depth, edge):
    platform = f"<geom type='plane' size='0 0 1' pos='0 0 {-depth}'/>"
    platform += f"<geom type='box' size='{edge} 3 0.5' pos='0 0 -0.5'/>"
    seen = ObstacleMap().update(behind_a_load(photograph(platform)[0]))
    assert cell(seen, 2.2, 0, "heights") == DROP_OFF


def test_a_ledge_is_a_drop_off_from_its_edge_on(photograph):
    platform = "<geom type='plane' size='0 0 1' pos='0 0 -0.3'/>"
    platform += "<geom type='box' size='1.3 3 0.5' pos='0 0 -0.5'/>"
    obstacles, (view, _) = ObstacleMap(), photograph(platform)
    seen = obstacles.update(view)
    assert [cell(seen, x, 0) for x in (1.2, 1.4)] == [FREE, OCCUPIED]
    assert cell(seen, 1.4, 0, "heights") == DROP_OFF
    assert cell(obstacles.update(photograph("floor")[0]), 1.4, 0) == FREE


def test_flaws_in_depth_are_no_drop_off(photograph):
    view, _ = photograph("floor")
    view.depth[100:130, 300:330] = view.depth[:, :24] = 0.0
    assert not (ObstacleMap().update(view).occupancy.cells == OCCUPIED).any()
