"""The robot with its colliders reshaped. Every shape has the same ones, by name and in order."""

from collections.abc import Callable

import mujoco
import numpy as np

from bfm_core.robot import RobotSpec, mjcf
from bfm_core.robot.colliders import COLLIDERS
from bfm_core.simulation import TIMESTEP

_FLANK = 0.045  # m from the middle of a flat torso to the axis of each side


def shaped_spec(
    robot_spec: RobotSpec,
    sole_width: float = 1.0,
    girth: Callable[[], float] = lambda: 1.0,
    flat_torso: Callable[[], bool] = lambda: False,
) -> mujoco.MjSpec:
    """`girth` gives the factor on each radius in turn, the soles' apart."""
    spec = mjcf.build_spec(TIMESTEP, robot_spec=robot_spec)
    for collider in COLLIDERS:
        geom = spec.geom(collider.name)
        if "sole" in collider.name:
            geom.fromto[[1, 4]] *= sole_width
        else:
            geom.size[0] *= girth()
    # A flat torso is two capsules side by side, and a round one hides them inside.
    flat, torso = flat_torso(), spec.geom("torso")
    for name, side in (("right_flank", -1), ("left_flank", 1)):
        flank = spec.body("torso_link").add_geom(name=name, type=torso.type, conaffinity=0)
        flank.fromto = torso.fromto + flat * side * np.array([0, _FLANK, 0, 0, _FLANK, 0])
        flank.size[0] = 0.8 * torso.size[0]
    torso.size[0] *= 0.8 if flat else 1.0
    return spec
