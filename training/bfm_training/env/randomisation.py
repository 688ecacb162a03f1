"""How the simulated robots differ from each other, and the bodies that are drawn for them."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np

from bfm_core import robot
from bfm_core.robot import mjcf
from bfm_core.robot.colliders import COLLIDERS
from bfm_core.simulation import SUBSTEPS, TIMESTEP

_FLANK = 0.045  # m from the middle of a flat torso to the axis of each side
_DRY_FRICTION = robot.per_joint(0.6, hip=1.6, hip_roll=2.4, knee=2.4, ankle=1.2, waist=1.2)  # N m


@dataclass(frozen=True)
class Randomisation:
    """Ranges to draw from, uniformly. A robot keeps its body; the rest is new each episode."""

    bodies: int = 64  # distinct ones, dealt out to the robots in turn
    friction: tuple[float, float] = (0.4, 1.25)
    link_mass: tuple[float, float] = (0.93, 1.07)  # factor
    payload: tuple[float, float] = (-1.0, 3.5)  # kg on the torso
    torso_shift: float = 0.02  # m, of its centre of mass along each axis
    gains: tuple[float, float] = (0.9, 1.1)  # factor on each kp and kd
    joint_friction_share: float = 0.25  # of the bodies, which have dry friction in their joints
    joint_offset: float = 0.015  # rad, of each encoder's zero
    delay_steps: tuple[int, int] = (0, SUBSTEPS)  # of 5 ms, both included
    noise: tuple[float, float] = (0.0, 1.2)  # factor on the standard sensor noise
    girth: tuple[float, float] = (0.85, 1.15)  # factor on each collider's radius, soles apart
    sole_width: tuple[float, float] = (0.95, 1.35)  # factor
    flat_torso_share: float = 0.4  # of the bodies, which do not roll as a capsule does


NOMINAL = Randomisation(
    friction=(0.6, 1.0),
    link_mass=(1, 1),
    payload=(0, 0),
    torso_shift=0,
    gains=(1, 1),
    joint_friction_share=0,
    joint_offset=0,
    delay_steps=(1, 2),
    noise=(0.5, 1.0),
    girth=(1, 1),
    sole_width=(1, 1),
    flat_torso_share=0,
)
EXACT = replace(
    NOMINAL,
    bodies=1,
    friction=(mjcf.FLOOR_FRICTION, mjcf.FLOOR_FRICTION),
    delay_steps=(0, 0),
    noise=(0, 0),
)


def random_bodies(ranges: Randomisation, count: int, seed: int) -> list[mujoco.MjModel]:
    """One for each robot. A MuJoCo model describes a body to either simulator."""
    rng = np.random.default_rng(seed)
    distinct = [_random_body(ranges, rng) for _ in range(min(count, ranges.bodies))]
    return [distinct[index % len(distinct)] for index in range(count)]


def shaped_spec(ranges: Randomisation, rng: np.random.Generator) -> mujoco.MjSpec:
    """The robot with random colliders. Every shape has the same ones, by name and in order."""
    spec, sole_width = mjcf.build_spec(TIMESTEP), rng.uniform(*ranges.sole_width)
    for collider in COLLIDERS:
        geom = spec.geom(collider.name)
        if "sole" in collider.name:
            geom.fromto[[1, 4]] *= sole_width
        else:
            geom.size[0] *= rng.uniform(*ranges.girth)
    # A flat torso is two capsules side by side, and a round one hides them inside.
    flat, torso = rng.random() < ranges.flat_torso_share, spec.geom("torso")
    for name, side in (("right_flank", -1), ("left_flank", 1)):
        flank = spec.body("torso_link").add_geom(name=name, type=torso.type, conaffinity=0)
        flank.fromto = torso.fromto + flat * side * np.array([0, _FLANK, 0, 0, _FLANK, 0])
        flank.size[0] = 0.8 * torso.size[0]
    torso.size[0] *= 0.8 if flat else 1.0
    return spec


def _random_body(ranges: Randomisation, rng: np.random.Generator) -> mujoco.MjModel:
    model = shaped_spec(ranges, rng).compile()
    model.geom("floor").friction[0] = rng.uniform(*ranges.friction)
    model.body_mass[:] *= rng.uniform(*ranges.link_mass, model.nbody)
    model.body("torso_link").mass += rng.uniform(*ranges.payload)
    model.body("torso_link").ipos += ranges.torso_shift * rng.uniform(-1, 1, 3)
    stiffness, damping = rng.uniform(*ranges.gains, (2, robot.NUM_JOINTS))
    mjcf.set_gains(model, robot.KP * stiffness, robot.KD * damping)
    if rng.random() < ranges.joint_friction_share:
        model.dof_frictionloss[6:] = _DRY_FRICTION * rng.uniform(0.1, 1.0)
        model.dof_damping[6:] = 0.1 * model.dof_frictionloss[6:]
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model
