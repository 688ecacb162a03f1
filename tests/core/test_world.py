import mujoco
import numpy as np
import pytest

from bfm_core import InputError, Model, robot
from bfm_core.rollout import prompted, roll_out
from bfm_core.simulation import SimulatedRobot
from bfm_core.world import WORLDS, Shape, World, staircase
from bfm_sim.scene import Scene

RAMP = Shape("ramp", (2.0, 1.0, 0.2), (-2.0, 0.5, 0.1), rpy=(0.1, 0.25, 0.7))


@pytest.mark.parametrize(
    ("world", "tolerance"),
    [
        (World(terrain=(*staircase(0.15), RAMP)), 1e-6),
        (World(slope=0.2), 1e-6),
        (World(bumps=0.04, seed=3), 0.02),
    ],
)
def test_heights_are_where_mujoco_has_the_ground(world, tolerance):
    body, points = SimulatedRobot(world=world), np.random.default_rng(0).uniform(-4, 4, (400, 2))
    ground, down = np.array([1, 0, 0, 0, 0, 0], np.uint8), np.array([0, 0, -1.0])
    rays = [
        3 - mujoco.mj_ray(body.model, body.data, np.r_[point, 3], down, ground, 1, -1, None)
        for point in points
    ]
    assert np.ptp(rays) > 0.02 and np.abs(world.heights(points) - rays).mean() < tolerance / 5
    np.testing.assert_allclose(world.heights(points), rays, atol=tolerance)


def test_a_walking_robot_moves_a_free_box():
    model, body = Model.load(), SimulatedRobot(world=WORLDS["box"])
    trace = roll_out(body, prompted(model, model.velocity(0.5)), 150)
    assert trace.qpos.shape[1] == robot.QPOS_SIZE and trace.contacts.any()
    assert body.object_poses[0, 0] > 1.1
    body.reset(robot.stand_qpos())
    np.testing.assert_allclose(body.object_poses, WORLDS["box"].object_qpos)


@pytest.mark.parametrize("name", WORLDS)
def test_the_ros_simulator_takes_each_world_as_a_scene(name):
    scene, world = Scene(name), WORLDS[name]
    scene.check_start()
    for shape in world.terrain + world.objects:
        np.testing.assert_allclose(scene.centres()[shape.name], shape.position, atol=1e-9)


def test_shapes_that_cannot_be_built_are_refused():
    with pytest.raises(InputError, match="positive size"):
        Shape("thin", (1, 0, 1), (0, 0, 0))
    with pytest.raises(InputError, match="names of their own"):
        World(terrain=(RAMP,), objects=(RAMP,))
