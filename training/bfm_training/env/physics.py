"""Many MuJoCo robots, each with its own randomised body, motors, sensors and delay."""

from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco import rollout

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot import mjcf
from bfm_core.robot.colliders import COLLIDERS
from bfm_core.simulation import SUBSTEPS, TIMESTEP, Sensors, read_sensors

_VARIANTS = 64  # distinct bodies, shared among the robots
_FLANK = 0.045  # m from the middle of a flat torso to the axis of each side
_DRY_FRICTION = robot.per_joint(0.6, hip=1.6, hip_roll=2.4, knee=2.4, ankle=1.2, waist=1.2)  # N m


@dataclass(frozen=True)
class Randomisation:
    """Ranges to draw from, uniformly."""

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


class RobotBatch:
    def __init__(self, count: int, ranges: Randomisation, rng: np.random.Generator) -> None:
        self._ranges, self._rng = ranges, rng
        self._data = mujoco.MjData(self._random_shape())
        self._variants = [self._random_body() for _ in range(min(count, _VARIANTS))]
        self.models = [self._variants[0]] * count
        self._stepper = rollout.Rollout(nthread=0)

        self._state = np.zeros((count, 1 + robot.QPOS_SIZE + robot.QVEL_SIZE))  # time first
        self.qpos = self._state[:, 1 : 1 + robot.QPOS_SIZE]
        self.qvel = self._state[:, 1 + robot.QPOS_SIZE :]
        self.torque = np.zeros((count, robot.NUM_JOINTS))  # N m at the end of the last step
        self.hidden = np.zeros((count, 3))  # friction, torso mass and delay, for the critic
        self._held = np.zeros((count, robot.NUM_JOINTS))
        self._offsets = np.zeros((count, robot.NUM_JOINTS))
        self._delays = np.zeros(count, int)
        self._noise = np.zeros(count)

    def reset(self, which: Array, qpos: Array, qvel: Array) -> None:
        """Starts new episodes for the robots with the given indices."""
        rng, ranges, count = self._rng, self._ranges, len(which)
        self.qpos[which], self.qvel[which], self._held[which] = qpos, qvel, qpos[:, 7:]
        self._offsets[which] = ranges.joint_offset * rng.uniform(-1, 1, (count, robot.NUM_JOINTS))
        self._delays[which] = rng.integers(*ranges.delay_steps, count, endpoint=True)
        self._noise[which] = rng.uniform(*ranges.noise, count)
        for index in which:
            model = self.models[index] = self._variants[rng.integers(len(self._variants))]
            mass = model.body_subtreemass[0] - 34.0
            self.hidden[index] = model.geom_friction[0, 0], mass / 2, self._delays[index] / 2

    def sense(self, noisy: bool = True) -> Sensors:
        sensors = read_sensors(self.qpos, self.qvel, self._noise * noisy, self._rng)
        return sensors._replace(q=sensors.q + self._offsets)

    def step(self, targets: Array) -> None:
        """Advances 20 ms toward limited targets, given as the encoders would read them."""
        targets = targets - self._offsets
        arrived = np.arange(SUBSTEPS) >= self._delays[:, None]
        control = np.where(arrived[..., None], targets[:, None], self._held[:, None])
        states, _ = self._stepper.rollout(self.models, self._data, self._state, control)
        self._state[:] = states[:, -1]
        self._held = targets
        torque = robot.KP * (control[:, -1] - self.qpos[:, 7:]) - robot.KD * self.qvel[:, 6:]
        self.torque = np.clip(torque, -robot.TORQUE_LIMIT, robot.TORQUE_LIMIT)

    def _random_shape(self) -> mujoco.MjModel:
        rng, ranges = self._rng, self._ranges
        spec, sole_width = mjcf.build_spec(TIMESTEP), rng.uniform(*ranges.sole_width)
        for collider in COLLIDERS:
            geom = spec.geom(collider.name)
            if "sole" in collider.name:
                geom.fromto[[1, 4]] *= sole_width
            else:
                geom.size[0] *= rng.uniform(*ranges.girth)
        # Two capsules side by side. A round torso hides them inside, so that all share one MjData.
        flat, torso = rng.random() < ranges.flat_torso_share, spec.geom("torso")
        for side in (-1, 1):
            flank = spec.body("torso_link").add_geom(type=torso.type, conaffinity=0)
            flank.fromto = torso.fromto + flat * side * np.array([0, _FLANK, 0, 0, _FLANK, 0])
            flank.size[0] = 0.8 * torso.size[0]
        torso.size[0] *= 0.8 if flat else 1.0
        return spec.compile()

    def _random_body(self) -> mujoco.MjModel:
        rng, ranges = self._rng, self._ranges
        model = self._random_shape()
        model.geom("floor").friction[0] = rng.uniform(*ranges.friction)
        model.body_mass[:] *= rng.uniform(*ranges.link_mass, model.nbody)
        model.body("torso_link").mass += rng.uniform(*ranges.payload)
        model.body("torso_link").ipos += ranges.torso_shift * rng.uniform(-1, 1, 3)
        stiffness, damping = rng.uniform(*ranges.gains, (2, robot.NUM_JOINTS))
        mjcf.set_gains(model, robot.KP * stiffness, robot.KD * damping)
        if rng.random() < ranges.joint_friction_share:
            model.dof_frictionloss[6:] = _DRY_FRICTION * rng.uniform(0.1, 1.0)
            model.dof_damping[6:] = 0.1 * model.dof_frictionloss[6:]
        mujoco.mj_setConst(model, self._data)
        return model
