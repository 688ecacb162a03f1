import numpy as np
import pytest

from bfm_core import robot, rotations
from bfm_core.surroundings import CAMERA_MOUNT, OPTICAL_TURN
from bfm_perception.links import joined, link_poses
from bfm_perception.views import LIMB_LINKS, View, limb_axes
from bfm_sim.camera import INTRINSICS, Camera
from bfm_sim.scene import Scene


@pytest.fixture
def photograph(graphics, tmp_path):
    """Gives the view and the image of a robot in a world of MJCF geoms, or in any other scene."""

    def take(world, x=0.0, yaw=0.0, pitch_error=0.0, **joints):
        if isinstance(world, str) and "<" in world:
            (tmp_path / "scene.xml").write_text(f"<mujoco><worldbody>{world}</worldbody></mujoco>")
            world = str(tmp_path / "scene.xml")
        camera = Camera(Scene(world))
        qpos = robot.stand_qpos()
        qpos[0], qpos[3:7] = x, rotations.from_yaw(yaw)
        qpos[7:] += robot.per_joint(0.0, **joints)
        image, depth = camera.capture(qpos)
        camera.close()
        qpos[7:] += robot.per_joint(0.0, waist_pitch=pitch_error)
        poses = link_poses(qpos, (CAMERA_MOUNT, *LIMB_LINKS))
        optical = joined(poses[CAMERA_MOUNT], (np.zeros(3), OPTICAL_TURN))
        return View(0.0, depth * np.float32(0.001), INTRINSICS, optical, limb_axes(poses)), image

    return take
