"""A user's MJCF file, without the G1 that it was written around: ours takes that one's place."""

import logging
import re
from pathlib import Path

import mujoco

from bfm_core import robot

MAX_BYTES = 10_000_000
_MISSING_G1 = re.compile(r"'([^']*\bg1(?:_\d+dof\w*|_with_hands|_mjx)?\.xml)'")
_NO_G1 = b'<mujoco><compiler angle="radian"/></mujoco>'  # as Unitree's models set it
_ROBOT_PART = re.compile(r"pelvis|(left|right|waist|torso|head)\w*_(link|joint|hand)")


def read_scene_file(path: Path) -> mujoco.MjSpec:
    """Raises OSError or ValueError."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
    alias = str(path).removesuffix(".xml") + ".xml"  # MuJoCo knows MJCF only by this ending
    files = {alias: path.read_bytes()}
    try:
        spec = mujoco.MjSpec.from_file(alias, include=files)
    except ValueError as error:
        # Projects leave out the vendor's model, and copy it in at launch.
        if not (missing := _MISSING_G1.search(str(error))) or (path.parent / missing[1]).exists():
            raise
        spec = mujoco.MjSpec.from_file(alias, include=files | {missing[1]: _NO_G1})
    _remove_robot(spec, path)
    return spec


def _remove_robot(spec: mujoco.MjSpec, path: Path) -> None:
    theirs = [body for body in spec.worldbody.bodies if _is_g1(body)][:1]
    # Unitree's 23-joint model parks the other six on bodies of their own.
    parked = (body for body in spec.worldbody.bodies if theirs and body.name != theirs[0].name)
    theirs += [body for body in parked if any(j.name in robot.JOINT_NAMES for j in body.joints)]
    kinds = ("body", "joint", "site", "geom")
    parts = {part.name for body in theirs for kind in kinds for part in body.find_all(kind)}
    parts |= {body.name for body in theirs}
    present = {part.name for kind in kinds for part in spec.worldbody.find_all(kind)}

    def on_robot(*names: str) -> bool:
        absent = (name for name in names if name not in present)
        return bool(parts & set(names) - {""}) or any(map(_ROBOT_PART.fullmatch, absent))

    ties = [each for each in spec.equalities if on_robot(each.name1, each.name2)]
    for tie in ties:
        if tie.active and tie.type != mujoco.mjtEq.mjEQ_JOINT:
            logging.getLogger(__name__).warning(
                "%s: the constraint on %s is left out, as only its motors move the robot",
                *(path, " and ".join(filter(None, (tie.name1, tie.name2)))),
            )
    ties += [each for each in spec.excludes if on_robot(each.bodyname1, each.bodyname2)]
    ties += [each for each in spec.pairs if on_robot(each.geomname1, each.geomname2)]
    for viewer in (*spec.cameras, *spec.lights):
        if on_robot(viewer.targetbody):
            viewer.targetbody, viewer.mode = "", mujoco.mjtCamLight.mjCAMLIGHT_FIXED
    for element in (*spec.keys, *spec.actuators, *spec.sensors, *ties, *theirs):
        spec.delete(element)
    used = {geom.meshname for geom in spec.geoms}
    for mesh in spec.meshes:
        if (mesh.name or Path(mesh.file).stem) not in used:
            spec.delete(mesh)


def _is_g1(body: mujoco.MjsBody) -> bool:
    """By its legs' joints, under any prefix."""
    names = [joint.name for joint in body.find_all("joint")]
    return all(any(name.endswith(ours) for name in names) for ours in robot.JOINT_NAMES[robot.LEGS])
