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
from bfm_core.world import WORLDS, World
from bfm_sim import people, rooms
from bfm_sim.scene_files import read_scene_file

FLOOR, ROOM, RANDOM, VISITOR = "floor", "room", "random", "visitor"
MAX_GEOMS = 3000
FLAT = 0.015  # m; a fixed geom that is no higher is part of the floor
SEEDED = {RANDOM: rooms.random_room, "ball": rooms.ball_ahead}
_NUMBERED = re.compile(rf"({'|'.join(SEEDED)}):(\d{{1,10}})")
_PLANE, _UPWARD, _LEVEL = mujoco.mjtGeom.mjGEOM_PLANE, 0.5, 0.9999  # and parts of a normal
_BENEATH_A_SLOPE, _NARROWEST_GROUND, _STACKED = -100.0, 0.9, 0.05  # m
_FEET = np.array(list(product((-0.06, 0.13), (-0.14, 0.14), [100.0])))  # high above their corners
_PREFIX = "scene/"
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


class Scene:
    """`source` is FLOOR, ROOM, VISITOR, a World or its name, one of SEEDED, or a file.

    Those go by `seed`, or by N as in "random:N". `routes` are those of its people, by name.
    Its things are the world's children: bodies with all that they hold, and single geoms.
    """

    def __init__(self, source: str | World = FLOOR, seed: int = 0) -> None:
        source = f"{source}:{seed}" if isinstance(source, str) and source in SEEDED else source
        world, source = (
            (source, "a world") if isinstance(source, World) else (WORLDS.get(source), source)
        )
        is_ours = world or source in (FLOOR, ROOM, VISITOR) or _NUMBERED.fullmatch(source)
        self.source = source = source if is_ours else os.path.abspath(os.path.expanduser(source))
        try:
            self._spec = world.build(mujoco.MjSpec()) if world else _read(source)
            self.routes = people.add_figures(self._spec)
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
        self._lowest = self._floor_height()
        self.start = robot.stand_qpos()  # on the ground at the origin
        self.start[2] += self._ground_height()
        for geom in self._spec.geoms:
            if self._is_floor(geom.id):
                if self._lowest < 0 and geom.type != _PLANE:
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
            spec.compiler.fusestatic = False  # fusing a scene's bodies crashes MuJoCo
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
        data.qpos[: robot.QPOS_SIZE] = self.start
        mujoco.mj_forward(model, data)
        if touched := Touches(self, model).of(data):
            raise InputError(
                f"in {self.source}, {min(touched)!r} is where the robot starts: free the origin"
            )

    def walkers(self, model: mujoco.MjModel) -> list[people.Walker]:
        """They move its people in a model of `with_robot`."""
        return [people.Walker(model, _PREFIX + name, way) for name, way in self.routes.items()]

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

    def _floor_height(self) -> float:
        """Of the endless floor: the scene's own, or below a ground of another kind."""
        kinds, (heights, ups) = (
            self._model.geom_type,
            (self._data.geom_xpos[:, 2], self._data.geom_xmat[:, 8]),
        )
        if ((kinds == _PLANE) & (ups > _UPWARD) & (ups <= _LEVEL)).any():
            return _BENEATH_A_SLOPE
        if len(planes := heights[(kinds == _PLANE) & (ups > _LEVEL)]):
            return float(planes.max() * (abs(planes.max()) > FLAT))
        return float(heights[kinds == mujoco.mjtGeom.mjGEOM_HFIELD].min(initial=0.0))

    def _ground_height(self) -> float:
        """Under the feet: the top of the wide things stacked there, or of what reaches z = 0."""
        model, height = self._model, self._lowest
        fixed = np.flatnonzero(model.body_weldid[model.geom_bodyid] == 0).tolist()
        for geom in sorted(fixed, key=lambda geom: self._corners(geom)[:, 2].min()):
            corners, top = self._corners(geom), self._top_under_feet(geom)
            is_wide = np.ptp(corners[:, :2], axis=0).min() >= _NARROWEST_GROUND
            if top <= FLAT or (is_wide and corners[:, 2].min() < max(height, 0) + _STACKED):
                height = max(height, top)
        return height if abs(height) > FLAT else 0.0

    def _top_under_feet(self, geom: int) -> float:
        model, groups = self._model, self._model.geom_group.copy()
        if np.abs(self._data.geom_xpos[geom, :2]).max() > (model.geom_rbound[geom] or np.inf) + 1:
            return -np.inf
        model.geom_group[:] = np.arange(model.ngeom) != geom
        down, only = np.array([0, 0, -1.0]), np.eye(mujoco.mjNGROUP, dtype=np.uint8)[0]
        falls = [mujoco.mj_ray(model, self._data, at, down, only, True, -1, None) for at in _FEET]
        model.geom_group[:] = groups
        return max((_FEET[0, 2] - fall for fall in falls if fall >= 0), default=-np.inf)

    def _is_floor(self, geom: int) -> bool:
        model, data = self._model, self._data
        if model.geom_type[geom] == _PLANE:
            return bool(data.geom_xmat[geom, 8] > _LEVEL)
        is_fixed = model.body_weldid[model.geom_bodyid[geom]] == 0
        return bool(is_fixed and self._corners(geom)[:, 2].max() <= FLAT)


class Touches:
    """Tells which things the robot is in contact with, in a model of `scene.with_robot`.

    A foot's contact with something fixed that it has stood on is a step, and no touch.
    """

    def __init__(self, scene: Scene, model: mujoco.MjModel) -> None:
        self._owners = [scene.owner(model.geom(geom).name) for geom in range(model.ngeom)]
        self._is_thing = np.array([owner is not None for owner in self._owners])
        self._has_things = self._is_thing.any()
        self._is_fixed = model.body_weldid[model.geom_bodyid] == 0
        self._is_sole = np.array(["_sole_" in model.geom(g).name for g in range(model.ngeom)])
        self._stood_on: set[str] = set()
        self._is_robot = model.body_rootid[model.geom_bodyid] == model.body("pelvis").id

    def of(self, data: mujoco.MjData) -> set[str]:
        if not self._has_things:
            return set()
        pairs = data.contact.geom
        is_touch = self._is_thing[pairs] & self._is_robot[pairs[:, ::-1]]
        touched = set()
        for contact, side in np.argwhere(is_touch):
            geom, part = pairs[contact, side], pairs[contact, 1 - side]
            thing, is_foot = str(self._owners[geom]), self._is_sole[part] and self._is_fixed[geom]
            if is_foot and abs(data.contact.frame[contact, 2]) > _UPWARD:
                self._stood_on.add(thing)
            elif not (is_foot and thing in self._stood_on):
                touched.add(thing)
        return touched


def _read(source: str) -> mujoco.MjSpec:
    if source == FLOOR:
        return mujoco.MjSpec()
    if source == ROOM:
        return mujoco.MjSpec.from_string(rooms.fixed_room())
    if source == VISITOR:
        return mujoco.MjSpec.from_string(rooms.fixed_room(rooms.TOUR))
    if numbered := _NUMBERED.fullmatch(source):
        return mujoco.MjSpec.from_string(SEEDED[numbered[1]](int(numbered[2])))
    path = Path(source)
    if not path.is_file():
        raise ValueError(f"there is no such file. Name an MJCF file, {FLOOR}, {ROOM} or {RANDOM}")
    return read_scene_file(path)
