"""Writes the robot definition and a floor as USD, so that nothing comes from an asset server."""

from itertools import combinations
from pathlib import Path

import mujoco
import numpy as np
import usdex.core
from mujoco_usd_converter import Converter
from pxr import Sdf, Usd, UsdGeom, UsdPhysics, UsdShade

from bfm_core.robot.colliders import SELF_COLLISION_PAIRS
from bfm_training.env.randomisation import EXACT, shaped_spec

# The solver takes each collider's bounds from the file and keeps them, so the file has this much
# room for the girths that are drawn later.
ROOM = 1.3


def write_robot(folder: Path) -> Path:
    """It has no motors, which Isaac Lab adds, and its pelvis is at the origin."""
    spec = shaped_spec(EXACT, np.random.default_rng(0))
    for unwanted in (*spec.actuators, *spec.pairs, *spec.sites, spec.geom("floor")):
        spec.delete(unwanted)
    spec.body("pelvis").pos = np.zeros(3)
    for geom in spec.geoms:
        geom.size[0] *= ROOM
        geom.group = 0  # visible
        geom.condim = 1  # the robot's parts slide on each other; the floor brings friction
    _keep_fused_masses(spec)
    (folder / "g1.xml").write_text(spec.to_xml())
    converter = Converter(layer_structure=False, scene=False)
    usdex.core.activateDiagnosticsDelegate()  # which shows warnings, and not every status
    path = Path(converter.convert(str(folder / "g1.xml"), str(folder)).path)
    _keep_listed_pairs(path)
    return path


def write_floor(folder: Path) -> Path:
    """A contact has the greater friction of its two sides, so each robot carries its own."""
    stage = Usd.Stage.CreateNew(str(folder / "floor.usda"))
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/floor").GetPrim())
    plane = UsdGeom.Plane.Define(stage, "/floor/plane").GetPrim()
    UsdPhysics.CollisionAPI.Apply(plane)
    plane.CreateAttribute("mjc:solref", Sdf.ValueTypeNames.DoubleArray).Set([0.02, 1.0])
    material = UsdShade.Material.Define(stage, "/floor/material")
    surface = UsdPhysics.MaterialAPI.Apply(material.GetPrim())
    surface.CreateStaticFrictionAttr(0.01)
    surface.CreateDynamicFrictionAttr(0.01)
    UsdShade.MaterialBindingAPI.Apply(plane).Bind(material, materialPurpose="physics")
    stage.Save()
    return folder / "floor.usda"


def _keep_fused_masses(spec: mujoco.MjSpec) -> None:
    """MuJoCo would write the torso without the mass of the head, which it has fused into it."""
    model = spec.compile()
    for body in spec.bodies[1:]:
        fused = model.body(body.name)
        body.fullinertia[:] = np.nan  # unset
        body.mass, body.ipos = fused.mass[0], fused.ipos
        body.inertia, body.iquat = fused.inertia, fused.iquat


def _keep_listed_pairs(path: Path) -> None:
    """MuJoCo lists the colliders that meet, and USD those that do not."""
    stage = Usd.Stage.Open(str(path))
    colliders = [prim for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.CollisionAPI)]
    meeting = {frozenset(pair) for pair in SELF_COLLISION_PAIRS}
    for first, second in combinations(colliders, 2):
        if {first.GetName(), second.GetName()} not in meeting:
            ignored = UsdPhysics.FilteredPairsAPI.Apply(first).CreateFilteredPairsRel()
            ignored.AddTarget(second.GetPath())
    stage.Save()
