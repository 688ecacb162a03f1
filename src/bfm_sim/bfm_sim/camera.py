"""A RealSense D435 on the robot's torso: colour, and depth that is aligned with it."""

import math

import mujoco
import numpy as np

from bfm_core import rendering, rotations
from bfm_core.arrays import Array
from bfm_core.robot import mjcf
from bfm_core.robot.urdf import links
from bfm_core.surroundings import CAMERA_MOUNT, OPTICAL_TURN, CameraIntrinsics
from bfm_sim.scene import Scene

WIDTH, HEIGHT = 640, 360
VERTICAL_FIELD = 42.5  # degrees; 69 across
NEAREST, FARTHEST = 0.2, 10.0  # m, outside which there is no depth
DEPTH_NOISE = 0.002  # m of standard deviation at 1 m; it grows with the square of the distance
_FOCAL = HEIGHT / 2 / math.tan(math.radians(VERTICAL_FIELD) / 2)
INTRINSICS = CameraIntrinsics(_FOCAL, _FOCAL, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)


class Camera:
    """It sees the robot's own limbs as their colliders. Raises NoGraphicsError without OpenGL."""

    def __init__(self, scene: Scene, noise: float = 1.0, seed: int = 0) -> None:
        spec, mount = scene.with_robot(), links()[CAMERA_MOUNT]
        optical = rotations.multiply(mount.quat, OPTICAL_TURN)
        backward = rotations.multiply(optical, np.array([0.0, 1.0, 0.0, 0.0]))  # as OpenGL looks
        spec.body(mount.parent).add_camera(
            name=CAMERA_MOUNT, pos=mount.position, quat=backward, fovy=VERTICAL_FIELD
        )
        for geom in spec.body("pelvis").find_all("geom"):
            geom.group = mjcf.COLLIDER_GROUP if geom.name == "head" else 0
        self._canvas = rendering.Canvas(spec, WIDTH, HEIGHT)
        self._view = mujoco.MjvCamera()
        self._view.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._view.fixedcamid = self._canvas.model.camera(CAMERA_MOUNT).id
        self._rng = np.random.default_rng(seed)
        # Each image takes its noise from another place in this, which is cheaper than drawing it.
        self._errors = self._rng.normal(0, noise * DEPTH_NOISE, 2 * WIDTH * HEIGHT).astype("f4")

    def capture(self, qpos: Array) -> tuple[Array, Array]:
        """RGB (H, W, 3), and depth (H, W) in whole mm with 0 for none."""
        self._canvas.pose(qpos)
        self._canvas.draw(self._view)
        depth, start = self._canvas.depth(), self._rng.integers(WIDTH * HEIGHT)
        is_valid = (depth > NEAREST) & (depth < FARTHEST)
        depth += depth**2 * self._errors[start : start + depth.size].reshape(depth.shape)
        return self._canvas.colour(), (is_valid * (1000 * depth + 0.5)).astype(np.uint16)

    def close(self) -> None:
        self._canvas.close()
