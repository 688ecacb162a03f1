"""Pictures of the robot from its poses: frames, contact sheets and videos, with no window."""

import ctypes.util
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from types import TracebackType

import imageio_ffmpeg
import mujoco
import numpy as np
from PIL import Image, ImageDraw

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.robot import mjcf

_BACKENDS = {"egl": "EGL", "osmesa": "OSMesa"}  # MuJoCo's name: the library's
_PROBE = "import mujoco; c = mujoco.GLContext(8, 8); c.make_current(); c.free()"


class NoGraphicsError(BfmError):
    """There is no OpenGL library that renders without a window."""


@cache
def graphics_backend() -> str:
    """The first headless backend that works, tried in a child because a bad one can crash."""
    for backend, library in _BACKENDS.items():
        if ctypes.util.find_library(library):
            environment = {**os.environ, "MUJOCO_GL": backend, "PYOPENGL_PLATFORM": backend}
            probe = subprocess.run(
                [sys.executable, "-c", _PROBE], env=environment, capture_output=True
            )
            if probe.returncode == 0:
                return backend
    raise NoGraphicsError("no OpenGL library for rendering: run `sudo apt install libosmesa6`")


def _scene(meshes: bool, width: int, height: int) -> mujoco.MjModel:
    spec = mjcf.build_spec(meshes=meshes)
    spec.visual.global_.offwidth, spec.visual.global_.offheight = width, height
    spec.visual.quality.offsamples = 0
    spec.visual.headlight.ambient = [0.4, 0.4, 0.4]
    spec.add_texture(
        name="tiles",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.36, 0.45, 0.55],
        rgb2=[0.46, 0.55, 0.65],
        width=128,
        height=128,
    )
    spec.add_texture(
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=[0.75, 0.85, 0.95],
        rgb2=[1, 1, 1],
        width=32,
        height=192,
    )
    tiles = spec.add_material(name="tiles", texuniform=True, texrepeat=[2, 2])
    tiles.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    spec.geom("floor").material = "tiles"
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=[-0.3, 0.2, -1],
        diffuse=[0.4, 0.4, 0.4],
        castshadow=False,
    )
    return spec.compile()


class Renderer:
    """Draws poses through a camera that follows the robot over 0.5 m tiles.

    Without meshes it draws the colliders, about ten times faster. `azimuth` is the direction in
    which the camera looks, in degrees from the world's x axis.
    """

    def __init__(
        self, width: int = 480, height: int = 368, meshes: bool = True, azimuth: float = 135.0
    ) -> None:
        backend = graphics_backend()
        os.environ["PYOPENGL_PLATFORM"] = backend
        # MuJoCo picks its own context at import, before we can know which one works.
        module = __import__(f"mujoco.{backend}", fromlist=["GLContext"])
        self._graphics = module.GLContext(width, height)
        self._graphics.make_current()
        self._model = _scene(meshes, width, height)
        self._data = mujoco.MjData(self._model)
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._shapes = mujoco.MjvScene(self._model, maxgeom=200)
        self._options = mujoco.MjvOption()
        self._options.geomgroup[mjcf.COLLIDER_GROUP] = not meshes
        self._camera = mujoco.MjvCamera()
        self._camera.distance, self._camera.elevation, self._camera.azimuth = 2.3, -12.0, azimuth

    def render(self, qpos: Array) -> Array:
        """An RGB image (height, width, 3) of one pose."""
        self._data.qpos[:] = qpos
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._camera.lookat[:] = qpos[0], qpos[1], 0.65
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._shapes
        )
        self._graphics.make_current()
        mujoco.mjr_render(self._viewport, self._shapes, self._context)
        image = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(image, None, self._viewport, self._context)
        return np.ascontiguousarray(image[::-1])

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._context.free()
        self._graphics.free()


def write_video(
    path: Path,
    poses: Iterable[Array],
    fps: float,
    size: tuple[int, int] = (480, 368),
    meshes: bool = True,
) -> None:
    """Writes an H.264 video with one frame a pose."""
    with Renderer(*size, meshes=meshes) as renderer:
        writer = imageio_ffmpeg.write_frames(
            str(path), size, fps=fps, macro_block_size=2, ffmpeg_log_level="error"
        )
        writer.send(None)
        try:
            for qpos in poses:
                writer.send(renderer.render(qpos))
        finally:
            writer.close()


def write_contact_sheet(
    path: Path,
    poses: Sequence[Array] | Array,
    labels: Sequence[str] = (),
    columns: int = 8,
    meshes: bool = True,
    azimuth: float = 135.0,
) -> None:
    """Writes one picture with a labelled tile for each pose."""
    width, height = 180, 220
    sheet = Image.new("RGB", (columns * width, -(-len(poses) // columns) * height), "white")
    with Renderer(width, height, meshes, azimuth) as renderer:
        for index, qpos in enumerate(poses):
            tile = Image.fromarray(renderer.render(qpos))
            if index < len(labels):
                ImageDraw.Draw(tile).text((4, 2), labels[index], fill="black")
            sheet.paste(tile, (index % columns * width, index // columns * height))
    sheet.save(path)
