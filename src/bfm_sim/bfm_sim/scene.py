"""What surrounds the simulated robot: a bare floor, a furnished room, or a user's MJCF file."""

import os
import re
from itertools import product
from pathlib import Path

import mujoco
import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.robot import mjcf
from bfm_core.world import WORLDS
from bfm_sim import rooms
from bfm_sim.scene_files import read_scene_file

FLOOR, ROOM, RANDOM = "floor", "room", "random"
MAX_GEOMS = 3000
FLAT = 0.015  # m; a fixed geom that is no higher is part of the floor
_NUMBERED = re.compile(rf"{RANDOM}:(\d{{1,10}})")
_PREFIX = "scene/"
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


class Scene:
    """`source` is FLOOR, ROOM, one of WORLDS, "random:N", RANDOM (by `seed`), or an MJCF file.

    Its things are the world's children: bodies with all that they hold, and single geoms.
    """

    def __init__(self, source: str = FLOOR, seed: int = 0) -> None:
        source = f"{RANDOM}:{seed}" if source == RANDOM else source
        is_ours = source in (FLOOR, ROOM, *WORLDS) or _NUMBERED.fullmatch(source)
        self.source = source = source if is_ours else os.path.abspath(os.path.expanduser(source))
        try:
            self._spec = _read(source)
            self._spec.compiler.fusestatic = False
            self._model = model = self._spec.compile()
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"cannot use the scene {source}: {cause}") from None
        if model.ngeom > MAX_GEOMS:
            raise InputError(f"{source} has {model.ngeom} geoms; the limit is {MAX_GEOMS}")
        self._data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, self._data)
        self._geoms: dict[str, list[int]] = {}  # of each thing
        self._owners: dict[str, str] = {}
        self._lowest = self._plane_height()
        for geom in self._spec.geoms:
            if self._is_floor(geom.id):
                if self._lowest < 0 and geom.type != mujoco.mjtGeom.mjGEOM_PLANE:
                    geom.priority, geom.friction[0] = 1, mjcf.FLOOR_FRICTION
                else:  # it is only seen: the robot's own floor has the contacts
                    geom.contype = geom.conaffinity = 0
                continue
            top = model.body(model.body_rootid[model.geom_bodyid[geom.id]])
            geom.name = geom.name or f"geom {geom.id}"
            thing = (top.name or f"body {top.id}") if top.id else geom.name
            self._geoms.setdefault(thing, []).append(geom.id)
            self._owners[_PREFIX + geom.name] = thing

    @property
    def is_bare(self) -> bool:
        return self.source == FLOOR

    def with_robot(
        self, timestep: float = 0.005, meshes: bool = False, robot_spec: robot.RobotSpec = robot.G1
    ) -> mujoco.MjSpec:
        """The robot's joints come first in qpos, and the scene's own after them."""
        spec = mjcf.build_spec(timestep, meshes, robot_spec)
        if not self.is_bare:
            spec.geom("floor").pos[2] = self._lowest
            spec.compile()  # fuses the robot's fixed links; fusing the scene's too crashes MuJoCo
            spec.compiler.fusestatic = False
            scene = self._spec.copy()
            scene.option = spec.option  # or MuJoCo warns that it keeps ours
            spec.attach(scene, _PREFIX, frame=spec.worldbody.add_frame())
        return spec

    def check_start(self) -> None:
        """Raises InputError unless the robot fits in at the origin."""
        try:
            model = self.with_robot().compile()
        except ValueError as error:
            raise InputError(f"cannot put the robot into {self.source}: {error}") from None
        data = mujoco.MjData(model)
        data.qpos[: robot.QPOS_SIZE] = robot.stand_qpos()
        mujoco.mj_forward(model, data)
        if touched := Touches(self, model).of(data):
            raise InputError(
                f"in {self.source}, {min(touched)!r} is where the robot starts: free the origin"
            )

    def owner(self, geom_name: str) -> str | None:
        """The thing that a geom of `with_robot` belongs to."""
        return self._owners.get(geom_name)

    def centres(self, qpos: Array | None = None) -> dict[str, Array]:
        """The middle of each thing's bounding box (m), for the qpos of `with_robot`."""
        data = self._data
        data.qpos[:] = self._model.qpos0 if qpos is None else qpos[robot.QPOS_SIZE :]
        mujoco.mj_kinematics(self._model, data)
        centres = {}
        for thing, geoms in self._geoms.items():
            axes = data.xmat[self._model.body_rootid[self._model.geom_bodyid[geoms[0]]]]
            corners = np.vstack([self._corners(geom) for geom in geoms]) @ axes.reshape(3, 3)
            centres[thing] = axes.reshape(3, 3) @ (corners.min(axis=0) + corners.max(axis=0)) / 2
        return centres

    def _corners(self, geom: int) -> Array:
        middle, half = self._model.geom_aabb[geom].reshape(2, 3)
        axes = self._data.geom_xmat[geom].reshape(3, 3)
        return self._data.geom_xpos[geom] + (middle + half * _CORNERS) @ axes.T

    def _plane_height(self) -> float:
        """Below 0, the robot starts on a platform whose edges are drop-offs."""
        planes = np.flatnonzero(self._model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE).tolist()
        height = max((self._data.geom_xpos[g, 2] for g in planes if self._is_floor(g)), default=0.0)
        if abs(height) <= FLAT:
            return 0.0
        down = np.array([0, 0, 0.1]), np.array([0, 0, -1.0]), None, True, -1, None
        if height > 0 or abs(mujoco.mj_ray(self._model, self._data, *down) - 0.1) > FLAT:
            raise InputError(f"the floor of {self.source} must be at z = 0, not {height:g}")
        return float(height)

    def _is_floor(self, geom: int) -> bool:
        model, data = self._model, self._data
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE:
            return bool(data.geom_xmat[geom, 8] > 0.999)
        is_fixed = model.body_weldid[model.geom_bodyid[geom]] == 0
        return bool(is_fixed and self._corners(geom)[:, 2].max() <= FLAT)


class Touches:
    """Tells which things the robot is in contact with, in a model of `scene.with_robot`."""

    def __init__(self, scene: Scene, model: mujoco.MjModel) -> None:
        self._owners = [scene.owner(model.geom(geom).name) for geom in range(model.ngeom)]
        self._is_thing = np.array([owner is not None for owner in self._owners])
        self._has_things = self._is_thing.any()
        self._is_robot = model.body_rootid[model.geom_bodyid] == model.body("pelvis").id

    def of(self, data: mujoco.MjData) -> set[str]:
        if not self._has_things:
            return set()
        pairs = data.contact.geom
        touched = pairs[self._is_thing[pairs] & self._is_robot[pairs[:, ::-1]]]
        return {str(self._owners[geom]) for geom in touched}


def _read(source: str) -> mujoco.MjSpec:
    if source == FLOOR:
        return mujoco.MjSpec()
    if source in WORLDS:
        return WORLDS[source].build(mujoco.MjSpec())
    if source == ROOM:
        return mujoco.MjSpec.from_string(rooms.fixed_room())
    if numbered := _NUMBERED.fullmatch(source):
        return mujoco.MjSpec.from_string(rooms.random_room(int(numbered[1])))
    path = Path(source)
    if not path.is_file():
        raise ValueError(f"there is no such file. Name an MJCF file, {FLOOR}, {ROOM} or {RANDOM}")
    return read_scene_file(path)
