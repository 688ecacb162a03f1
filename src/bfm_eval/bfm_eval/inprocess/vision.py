"""The simulator's camera and the logic of the perception node."""

import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.rendering import NoGraphicsError, graphics_backend
from bfm_core.surroundings import CAMERA_MOUNT, OPTICAL_TURN, DetectionReport, Measurement, Sought
from bfm_eval.results import SkippedError
from bfm_perception.detector import Detector
from bfm_perception.links import link_poses
from bfm_perception.obstacles import Maps
from bfm_perception.perceiver import Perceiver
from bfm_perception.settings import Settings
from bfm_perception.views import LIMB_LINKS, View, limb_axes
from bfm_sim.camera import INTRINSICS, Camera
from bfm_sim.g1 import SimulatedG1

IMAGE_PERIOD_MS = 200
MAP_DELAY, LOOK_DELAY = 0.1, 0.7  # s that perception is taken to need


def require_graphics() -> None:
    """Skips a row that needs the camera, where nothing can be rendered."""
    try:
        graphics_backend()
    except NoGraphicsError as error:
        raise SkippedError(str(error)) from None


class Seen(NamedTuple):
    maps: Maps
    report: DetectionReport | None
    measurements: list[Measurement]


class Vision:
    """`asked` holds the names that wait for a look."""

    def __init__(self, g1: SimulatedG1, seed: int, load: Callable[[], Detector]) -> None:
        os.environ.setdefault("LP_NUM_THREADS", "0")  # threads only slow such small pictures
        self.perceiver = Perceiver(load, Settings().glance_period)
        self.asked: list[str] = []
        self.sought: Sought | None = None
        self._g1, self._camera = g1, Camera(g1.scene, seed=seed)
        self._name, self._busy_until = "", 0.0

    def see(self, stamp: float, believed: Array) -> Seen | None:
        """`believed` is the robot's qpos by the odometry and the encoders."""
        now, perceiver = self._g1.tick / 1000, self.perceiver
        image, depth = self._camera.capture(self._g1.data.qpos)
        poses = link_poses(believed, (CAMERA_MOUNT, *LIMB_LINKS))
        position, quat = poses[CAMERA_MOUNT]
        optical = position, rotations.multiply(quat, OPTICAL_TURN)
        depth, ground = depth * np.float32(0.001), perceiver.odometry.ground
        view = View(stamp, depth, INTRINSICS, optical, limb_axes(poses), ground)
        if not (maps := perceiver.observe(view)):
            return None
        sought, self.sought, view = self.sought, None, perceiver.view or view
        measurements = [*filter(None, (sought and perceiver.measure(sought), perceiver.sighting))]
        if now < self._busy_until or not (self.asked or perceiver.wants_glance()):
            return Seen(maps, None, measurements)
        self._name = name = self.asked.pop(0) if self.asked else self._name
        self._busy_until = now + LOOK_DELAY
        report = perceiver.remember(view, perceiver.examine(view, image, name), name)
        return Seen(maps, report, measurements)

    def close(self) -> None:
        self._camera.close()
