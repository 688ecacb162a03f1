"""Uneven ground, through the whole stack with the simulated camera."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from bfm_controller.ground import WalkableGround
from bfm_controller.latent_trajectory import Request
from bfm_controller.obstacles import Obstacles
from bfm_core.elevation import ElevationMap
from bfm_core.surroundings import DROP_OFF, FREE, OccupancyMap
from bfm_core.world import Shape, World, staircase
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.rows import lowering, terrain
from bfm_ros.lifecycle import Outcome
from bfm_sim.scene import Scene

pytestmark = pytest.mark.usefixtures("graphics")


def among(model, *shapes):
    return closing(AutonomousStack(model, 0, Scene(World(terrain=shapes))))


@pytest.mark.parametrize("case", [terrain.STAIRS, terrain.SLOPE, terrain.RUBBLE])
def test_a_walk_crosses_it(model, case):
    record = terrain.cross(model, case, np.random.default_rng(2))
    assert record["crossed"], record


@pytest.mark.parametrize("fault", [terrain.KILLED, terrain.BLINDED])
def test_it_stays_up_through_a_fault_on_the_stairs(model, fault):
    assert terrain.cross(model, fault, np.random.default_rng(3))["stayed_up"]


def test_it_finds_stairs_at_its_side_and_stops_at_the_top(model):
    turned = (
        replace(step, position=(0.0, *step.position[::2]), rpy=(0.0, 0.0, np.pi / 2))
        for step in staircase(0.12, 0.3, 3, (1.3, 0.0), width=1.2, landing=1.5)
    )
    with among(model, *turned) as stack:
        assert stack.finish(stack.say("go up the stairs"), 40.0).message == "done"
        x, y, z = stack.g1.qpos[:3]
        assert abs(x) < 0.4 and 2.0 < y < 2.9 and z == pytest.approx(0.36 + 0.78, abs=0.03)
        assert stack.odometry.position[2] == pytest.approx(z, abs=0.15)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (Shape("step", (1.5, 3.0, 0.17), (1.95, 0.0, 0.085)), "too high"),
        (Shape("kerb", (8.0, 1.5, 0.12), (4.0, 0.4, 0.06), (0.0, 0.0, 0.5)), "not square"),
    ],
)
def test_it_stops_short_of_a_step_that_it_cannot_take(model, shape, cause):
    with among(model, shape) as stack:
        assert cause in stack.finish(stack.say("walk 4 m"), 15.0).message
        assert not (stack.g1.touched or stack.fell) and stack.g1.qpos[2] < 0.8


def test_stairs_that_end_in_a_drop_are_climbed_no_further(model):
    steps = (
        Shape(f"step_{i}", (1.6 - 0.3 * i, 2.0, 0.24 * i + 0.24), (1.8 + 0.15 * i, 0, 0))
        for i in range(3)
    )
    with among(model, *steps) as stack:
        assert stack.finish(stack.say("walk 5 m"), 15.0).message.startswith("blocked")
        stack.run(1.0)
        assert 1.0 < stack.g1.qpos[0] < 2.45 and not stack.fell


def test_a_motion_is_not_played_into_stairs(model):
    latents = np.tile(model.velocity(0.5), (200, 1))
    with among(model, *staircase(0.12, start=(1.2, 0.0))) as stack:
        result = stack.finish(stack.prompt(Request("latents", latents=latents)))
        assert result.error_code == Outcome.FAILED and not stack.g1.touched


def test_it_does_not_climb_when_no_scans_come(model, monkeypatch):
    monkeypatch.setattr("bfm_perception.scanner.Scanner.scan", lambda *_: None)
    with among(model, *staircase(0.12, start=(1.4, 0.0))) as stack:
        assert stack.finish(stack.say("walk 4 m"), 15.0).message.startswith("blocked: an obstacle")
        assert not stack.g1.touched and stack.g1.qpos[0] < 1.3


@pytest.mark.parametrize("way", [lowering.UP, lowering.DOWN])
def test_it_is_mostly_lowered_on_stairs_without_a_tumble(model, way):
    """Each is chaotic, and about one in eight is not gentle."""
    records = [lowering.lower(model, way, np.random.default_rng(seed)) for seed in range(5)]
    assert sum(record["gentle"] for record in records) >= 3, records


@pytest.mark.parametrize(
    ("width", "fall", "stops"), [(2, 0.1, False), (4, 0.1, True), (2, 0.4, True)]
)
def test_a_slit_between_two_treads_is_no_drop_off(width, fall, stops):
    heights, cells = np.zeros((64, 64)), np.full((64, 64), FREE, np.int8)
    heights[:, 42:], cells[:, 42:] = -fall, DROP_OFF
    heights[:, 42 : 42 + width] = np.nan
    place = 0.0, np.full(2, -1.6), 0.05
    ground = WalkableGround(
        ElevationMap(*place, heights), Obstacles(OccupancyMap(*place, cells)), 0.14
    )
    ahead = np.array([1.0, 0.0])
    hit = ground.along(ahead, np.array([0.0, 0.0, 0.78]), np.zeros((0, 3)), ahead)
    assert bool(hit) == stops


def test_it_takes_no_step_with_a_posture_over_its_walk(model):
    with among(model, *staircase(0.08, 0.0, 1, (1.3, 0.0))) as stack:
        assert "a step" in stack.finish(stack.say("walk 2.5 m with your hands up"), 15.0).message
        assert not stack.fell and stack.g1.qpos[0] < 1.2
