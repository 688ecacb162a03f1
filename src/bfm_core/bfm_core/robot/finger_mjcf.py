"""Gives the MuJoCo model of a G1 with moving fingers their contacts and their motors."""

from collections.abc import Callable

import mujoco
import numpy as np

from bfm_core.robot import fingers
from bfm_core.robot.motor_mjcf import add_motor

# Sizes are those of Unitree's meshes, in m. The palm is in the left wrist's frame.
_PALM_CENTRE, _PALM_HALVES = np.array([0.08, 0.003, 0.0]), (0.048, 0.021, 0.043)
_PHALANX = {"first": (0.046, 0.013), "last": (0.041, 0.011)}  # the length of its axis, and radius
_GRIP_RADIUS = 0.005  # m, at which a fingertip's friction acts against a twist
# Unitree publishes neither. This friction keeps a limp finger from falling by its own weight.
_ARMATURE, _FRICTION = 0.002, 0.04  # kg m^2 and N m
_OWN_CONTACTS = 1 << 20  # a bit that no scene is likely to use
_WITHIN_REACH = ("pelvis", "torso", "head", "hip", "thigh", "forearm", "hand")


def add_fingers(spec: mujoco.MjSpec, pad: Callable[[mujoco.MjsGeom], None], group: int) -> None:
    """Their motors follow the body's 29, and start limp. `pad` gives a geom its soft skin."""
    for geom in spec.geoms:
        if geom.name.endswith(_WITHIN_REACH):
            geom.contype |= _OWN_CONTACTS
    for side, sign in zip(fingers.SIDES, (1, -1), strict=True):
        palm = spec.geom(f"{side}_hand")
        palm.type, palm.size = mujoco.mjtGeom.mjGEOM_BOX, _PALM_HALVES
        palm.fromto[0], palm.pos = np.nan, _PALM_CENTRE * [1, sign, 1]
        for part in fingers.PARTS[1:]:  # the thumb's first link lies within the palm
            is_thumb = part.startswith("thumb")
            is_last = part.endswith("2" if is_thumb else "1")
            length, radius = _PHALANX["last" if is_last else "first"]
            geom = spec.body(f"{side}_hand_{part}_link").add_geom(
                name=f"{side}_hand_{part}",
                type=mujoco.mjtGeom.mjGEOM_CAPSULE,
                size=[radius, 0, 0],
                fromto=[0, 0, 0, *((0, -sign * length, 0) if is_thumb else (length, 0, 0))],
                contype=1 | _OWN_CONTACTS,
                conaffinity=_OWN_CONTACTS,
                solmix=palm.solmix,
                group=group,
            )
            pad(geom)
            geom.friction[1] = _GRIP_RADIUS
        spec.add_exclude(bodyname1=f"{side}_wrist_yaw_link", bodyname2=f"{side}_hand_thumb_1_link")
    for name, limit in zip(fingers.NAMES, fingers.TORQUE_LIMIT, strict=True):
        spec.joint(name).armature, spec.joint(name).frictionloss = _ARMATURE, _FRICTION
        add_motor(spec, name, limit, kp=0.0, kd=0.0)
