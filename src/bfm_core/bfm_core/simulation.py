"""One simulated G1 without ROS, stepped at the control rate: for checks, search and evaluation."""

import copy
from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot import G1, RobotSpec, mjcf
from bfm_core.robot.limiter import limit_targets
from bfm_core.world import FLAT, World

TIMESTEP = 0.005  # s
SUBSTEPS = round(1 / (robot.CONTROL_RATE * TIMESTEP))

# Half-widths of the uniform sensor noise.
TILT_NOISE = 0.03  # rad
GYRO_NOISE = 0.2  # rad/s
ANGLE_NOISE = 0.01  # rad
SPEED_NOISE = 0.5  # rad/s
_READINGS_DRAWN = 50  # at once, which is much quicker than one by one


class Sensors(NamedTuple):
    """All that a real G1 can tell a policy: the pelvis IMU (wxyz, body frame) and the encoders."""

    quat: Array
    gyro: Array
    q: Array
    dq: Array


@dataclass(frozen=True)
class Conditions:
    """How the world differs from the ideal one."""

    noise: float = 0.0  # as a multiple of the standard sensor noise
    delay: float = 0.0  # s from a state to its command, in whole physics steps
    friction: float = mjcf.FLOOR_FRICTION
    payload: float = 0.0  # kg added to the torso
    substeps: int = SUBSTEPS  # of the physics, in a control period
    hand_load: float = 0.0  # kg in each hand
    imu_error: tuple[float, float] = (0.0, 0.0)  # rad of roll and pitch at which it is mounted


IDEAL = Conditions()
REALISTIC = Conditions(noise=1.0, delay=0.01)


def read_sensors(qpos: Array, qvel: Array, noise: ArrayLike, rng: np.random.Generator) -> Sensors:
    """Sensor readings for states (..., 36) and (..., 35); `noise` scales the standard noise."""
    if not np.any(noise):
        return Sensors(
            *(x.copy() for x in (qpos[..., 3:7], qvel[..., 3:6], qpos[..., 7:], qvel[..., 6:]))
        )
    return _with_errors(qpos, qvel, _errors(qpos.shape[:-1], noise, rng))


def _errors(shape: tuple[int, ...], noise: ArrayLike, rng: np.random.Generator) -> Sensors:
    draw = rng.uniform(-1, 1, (*shape, 64)) * np.asarray(noise)[..., None]
    return Sensors(
        rotations.from_rotvec(TILT_NOISE * draw[..., :3]),
        GYRO_NOISE * draw[..., 3:6],
        ANGLE_NOISE * draw[..., 6:35],
        SPEED_NOISE * draw[..., 35:],
    )


def _with_errors(qpos: Array, qvel: Array, errors: Sensors) -> Sensors:
    return Sensors(
        rotations.multiply(qpos[..., 3:7], errors.quat),
        qvel[..., 3:6] + errors.gyro,
        qpos[..., 7:] + errors.q,
        qvel[..., 6:] + errors.dq,
    )


@lru_cache(maxsize=32)
def _compiled(world: World, robot_spec: RobotSpec) -> mujoco.MjModel:
    return world.build(mjcf.build_spec(TIMESTEP, robot_spec=robot_spec)).compile()


class SimulatedRobot:
    """A G1 in a world, moved by its motors through the limiter. It starts standing."""

    def __init__(
        self,
        conditions: Conditions = IDEAL,
        seed: int = 0,
        kp: Array = robot.KP,
        kd: Array = robot.KD,
        world: World = FLAT,
        robot_spec: RobotSpec = G1,
    ) -> None:
        self.conditions, self.robot_spec = conditions, robot_spec
        self.model = copy.copy(_compiled(world, robot_spec))
        world.set_friction(self.model, conditions.friction)
        self.model.body("torso_link").mass += conditions.payload
        if conditions.hand_load:
            mjcf.load_hands(self.model, np.full(2, conditions.hand_load))
        self._mounting = rotations.from_rotvec(np.array([*conditions.imu_error, 0.0]))
        mjcf.set_gains(self.model, kp, kd)
        self.data = mujoco.MjData(self.model)
        mujoco.mj_setConst(self.model, self.data)
        self._kp, self._kd = kp, kd
        self._rng = np.random.default_rng(seed)
        self._errors: list[Sensors] = []
        self._substeps = conditions.substeps
        self.model.opt.timestep = timestep = 1 / (robot.CONTROL_RATE * conditions.substeps)
        periods, self._delay_steps = divmod(round(conditions.delay / timestep), conditions.substeps)
        self._on_the_way: deque[Array] = deque(maxlen=periods + 1)
        self._feet = [self.model.body(f"{side}_ankle_roll_link").id for side in ("left", "right")]
        self.reset(robot.stand_qpos())

    @property
    def _qpos(self) -> Array:
        return self.data.qpos[: robot.QPOS_SIZE]

    @property
    def _qvel(self) -> Array:
        return self.data.qvel[: robot.QVEL_SIZE]

    @property
    def qpos(self) -> Array:
        return self._qpos.copy()

    @property
    def qvel(self) -> Array:
        return self._qvel.copy()

    @property
    def object_poses(self) -> Array:
        """(objects, 7): position, then quaternion."""
        return self.data.qpos[robot.QPOS_SIZE :].reshape(-1, 7).copy()

    @property
    def torque(self) -> Array:
        """What each motor gave in the last physics step, N m."""
        return self.data.actuator_force.copy()

    def reset(self, qpos: Array, qvel: Array | None = None) -> None:
        """Starts a new episode in the given state, with the motors holding that pose."""
        mujoco.mj_resetData(self.model, self.data)
        self._qpos[:] = qpos
        self._qvel[:] = 0.0 if qvel is None else qvel
        absent = ~self.robot_spec.active
        self._qpos[7:][absent] = self._qvel[6:][absent] = 0.0
        self.data.ctrl[:] = qpos[7:]
        self._on_the_way.extend([self.data.ctrl.copy()] * (self._on_the_way.maxlen or 0))
        mujoco.mj_forward(self.model, self.data)

    def sense(self) -> Sensors:
        sensors = self._sense_in_place()
        if not any(self.conditions.imu_error):
            return sensors
        quat = rotations.multiply(sensors.quat, self._mounting)
        return sensors._replace(
            quat=quat, gyro=rotations.rotate_inverse(self._mounting, sensors.gyro)
        )

    def _sense_in_place(self) -> Sensors:
        if not self.conditions.noise:
            return read_sensors(self._qpos, self._qvel, 0.0, self._rng)
        if not self._errors:
            drawn = _errors((_READINGS_DRAWN,), self.conditions.noise, self._rng)
            self._errors = [Sensors(*row) for row in zip(*drawn, strict=True)][::-1]
        return _with_errors(self._qpos, self._qvel, self._errors.pop())

    def step(self, targets: Array) -> None:
        """Advances 20 ms. The previous targets hold until the delay has passed."""
        data = self.data
        limited = limit_targets(targets, self._qpos[7:], self._qvel[6:], self._kp, self._kd)
        if self._delay_steps:
            mujoco.mj_step(self.model, data, self._delay_steps)
        self._on_the_way.append(limited)
        data.ctrl[:] = self._on_the_way[0]
        mujoco.mj_step(self.model, data, self._substeps - self._delay_steps)

    def push(self, velocity: ArrayLike) -> None:
        """A shove: adds a world velocity (x, y), in m/s, to the whole robot."""
        self.data.qvel[:2] += np.asarray(velocity)

    def foot_contacts(self) -> Array:
        """Whether the left and the right foot touch the ground."""
        bodies = self.model.geom_bodyid[self.data.contact.geom]
        on_floor = bodies[bodies.min(axis=1) == 0].max(axis=1)
        return np.array([foot in on_floor for foot in self._feet])
