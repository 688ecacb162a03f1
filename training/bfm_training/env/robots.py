"""A batch of robots as a policy meets them: noisy senses, late commands and the limiter."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot, simulation
from bfm_core.robot import limiter
from bfm_core.simulation import SUBSTEPS
from bfm_training.env.draws import Draws
from bfm_training.env.randomisation import Randomisation, random_bodies
from bfm_training.env.saving import Saveable
from bfm_training.env.state import State
from bfm_training.sim import quaternions
from bfm_training.sim.simulator import Opener, opener
from bfm_training.sim.tables import KD, KP, STAND_QPOS, TORQUE_LIMIT, Table, as_array, as_tensor

_TARGET_LOWER, _TARGET_UPPER = Table(limiter.TARGET_LOWER), Table(limiter.TARGET_UPPER)
_NOISE_SIZES = (3, 3, robot.NUM_JOINTS, robot.NUM_JOINTS)
_NOISE = Table(
    np.repeat(
        [
            simulation.TILT_NOISE,
            simulation.GYRO_NOISE,
            simulation.ANGLE_NOISE,
            simulation.SPEED_NOISE,
        ],
        _NOISE_SIZES,
    )
)
_USUAL_MASS = 34.0  # kg
_TRAINING = Randomisation()


class Sensors(NamedTuple):
    """The pelvis IMU (wxyz, body frame) and the encoders, a row for each robot."""

    quat: Tensor
    gyro: Tensor
    q: Tensor
    dq: Tensor

    def on_host(self) -> simulation.Sensors:
        return simulation.Sensors(*map(as_array, self))


def limit_targets(targets: Tensor, q: Tensor, dq: Tensor) -> Tensor:
    """`bfm_core.robot.limiter.limit_targets` for the robot's own gains, in torch."""
    device = targets.device
    damping, most, kp = KD.on(device) * dq, TORQUE_LIMIT.on(device), KP.on(device)
    within_torque = targets.clamp(q + (damping - most) / kp, q + (damping + most) / kp)
    return within_torque.clamp(_TARGET_LOWER.on(device), _TARGET_UPPER.on(device))


class Robots(Saveable):
    """They start standing, and have no task: nothing resets or pushes them but the caller.

    `env_ids` is a tensor of indices. After a step, `previous_state` is where it began, `targets`
    what the limiter let through, `target_change` how far that moved (rad), and `torque` what
    nominal motors would give (N m).
    """

    state: State
    saved = (
        *("random", "targets", "target_change", "torque"),
        *("_offsets", "_delays", "_noise", "_read_q", "_read_dq"),
    )

    def __init__(
        self,
        count: int,
        sim: str | Opener = "mujoco",
        device: torch.device | str = "cpu",
        randomisation: Randomisation = _TRAINING,
        seed: int = 0,
    ) -> None:
        self.all_env_ids = torch.arange(count, device=device)
        self.count, self.device, self._ranges = count, self.all_env_ids.device, randomisation
        self.random = Draws(seed, self.device)
        self.bodies = random_bodies(randomisation, count, seed)
        self.simulator = (opener(sim) if isinstance(sim, str) else sim)(self.bodies, self.device)
        builds = [
            (body.geom("floor").friction[0], (body.body_subtreemass[0] - _USUAL_MASS) / 2)
            for body in self.bodies
        ]
        self._builds = as_tensor(builds, self.device)

        per_joint = torch.zeros(count, robot.NUM_JOINTS, device=device)
        self.targets = self.target_change = self.torque = per_joint
        self._offsets = self._read_q = self._read_dq = per_joint
        self._delays = torch.zeros(count, dtype=torch.long, device=device)
        self._noise = torch.zeros(count, device=device)
        standing = STAND_QPOS.on(self.device).expand(count, -1)
        self.reset(self.all_env_ids, standing, standing.new_zeros(count, robot.QVEL_SIZE))

    @property
    def privileged_obs(self) -> Tensor:
        """(N, 3): friction, mass and delay, each of about unit size, for a critic."""
        return torch.cat([self._builds, self._delays[:, None] / 2], dim=1)

    def reset(self, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        """Starts new episodes in the given states, with the motors holding those poses."""
        count, ranges, random = len(env_ids), self._ranges, self.random
        if not count:
            return
        self._write(env_ids, qpos, qvel)
        offsets = ranges.joint_offset * random.uniform(-1, 1, count, robot.NUM_JOINTS)
        shortest, longest = ranges.delay_steps
        fresh = {
            "_offsets": offsets,
            "_delays": random.integers(shortest, longest + 1, count),
            "_noise": random.uniform(*ranges.noise, count),
            "_read_q": qpos[:, 7:] + offsets,
            "_read_dq": qvel[:, 6:],
            "targets": qpos[:, 7:] + offsets,
        }
        for name, rows in fresh.items():  # as copies, since callers may hold the old tensors
            setattr(self, name, getattr(self, name).index_copy(0, env_ids, rows))

    def sense(self) -> Sensors:
        """New readings, with noise. The next step's limiter goes by them, as the robot's does."""
        draw = self.random.uniform(-1, 1, self.count, sum(_NOISE_SIZES))
        noise = draw * self._noise[:, None] * _NOISE.on(self.device)
        tilt, gyro, q, dq = noise.split(_NOISE_SIZES, dim=1)
        exact = self.sense_exactly()
        self._read_q, self._read_dq = exact.q + q, exact.dq + dq
        quat = quaternions.multiply(exact.quat, quaternions.from_rotvec(tilt))
        return Sensors(quat, exact.gyro + gyro, self._read_q, self._read_dq)

    def sense_exactly(self) -> Sensors:
        """Readings without noise, though the encoders' zeros are still off."""
        state = self.state
        return Sensors(state.qpos[:, 3:7], state.qvel[:, 3:6], state.q + self._offsets, state.dq)

    def step(self, targets: Tensor) -> None:
        """Advances 20 ms toward targets (N, 29), given as the encoders would read them."""
        self.simulator.step(self.begin_step(targets))
        self.end_step()

    def begin_step(self, targets: Tensor) -> Tensor:
        """What the motors get in each 5 ms (N, SUBSTEPS, 29), for a caller that runs physics."""
        limited = limit_targets(targets.detach(), self._read_q, self._read_dq)
        arrived = torch.arange(SUBSTEPS, device=self.device) >= self._delays[:, None]
        commands = torch.where(arrived[..., None], limited[:, None], self.targets[:, None])
        commands -= self._offsets[:, None]
        self.targets, self.target_change = limited, limited - self.targets
        self._last_command = commands[:, -1]
        return commands

    def end_step(self) -> None:
        """Takes in what the physics did."""
        self.previous_state, self.state = self.state, State(*self.simulator.read())
        q, dq, most = self.state.q, self.state.dq, TORQUE_LIMIT.on(self.device)
        self._read_q, self._read_dq = q + self._offsets, dq
        torque = KP.on(self.device) * (self._last_command - q) - KD.on(self.device) * dq
        self.torque = torque.clamp(-most, most)

    def push(self, env_ids: Tensor, linear: Tensor, angular: Tensor | None = None) -> None:
        """Adds a world velocity (K, 2) in m/s, and a spin (K, 3) in rad/s in the pelvis frame."""
        if not len(env_ids):
            return
        qvel = self.state.qvel[env_ids]
        qvel[:, :2] += linear
        if angular is not None:
            qvel[:, 3:6] += angular
        self._write(env_ids, self.state.qpos[env_ids], qvel)

    def shove(self, env_ids: Tensor, speed: tuple[float, float], spin: float = 0.0) -> None:
        """Pushes in random directions, with up to `spin` rad/s about each axis."""
        count = len(env_ids)
        linear = self.random.uniform(*speed, count, 1) * self.directions(count)
        self.push(env_ids, linear, spin * self.random.uniform(-1, 1, count, 3))

    def directions(self, count: int) -> Tensor:
        """Random unit vectors (count, 2) along the floor."""
        angle = self.random.uniform(0, 2 * math.pi, count)
        return torch.stack([angle.cos(), angle.sin()], dim=1)

    def state_dict(self) -> dict[str, Any]:
        """It leaves out the bodies, which the same seed draws again."""
        return super().state_dict() | {
            "qpos": self.state.qpos.clone(),
            "qvel": self.state.qvel.clone(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._write(self.all_env_ids, state["qpos"].to(self.device), state["qvel"].to(self.device))

    def close(self) -> None:
        self.simulator.close()

    def _write(self, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        self.simulator.write(env_ids, qpos, qvel)
        self.state = State(*self.simulator.read())
