"""Observation terms. Only proprioception, and what perception could give, may reach a policy."""

import torch
from torch import Tensor

from bfm_core.model.observation import FRAME
from bfm_training.bounds import Amount, Whole
from bfm_training.env.vec_env import VecEnv
from bfm_training.sim import quaternions


def proprio(env: VecEnv) -> Tensor:
    return env.proprio


def newest_frame(env: VecEnv) -> Tensor:
    return env.proprio[:, : FRAME.size]


def last_readings(env: VecEnv) -> Tensor:
    """Gyro, gravity, q and dq, as the policy last answered them, or as an episode begins."""
    quat, gyro, q, dq = env.robots.sense_exactly()
    first = torch.cat([gyro, quaternions.gravity(quat), q, dq], dim=1)
    return first.where(env.history.fresh[:, None], env.history.frames[:, 0, : first.shape[1]])


def height_scan(env: VecEnv, *, noise: Amount = 0.015, scale: Amount = 1.0) -> Tensor:
    """In m, times `scale`. `noise` is on each point, and again on the whole scan."""
    scan = env.state.height_scan
    return scale * (scan + noise * (env.rng.normal(*scan.shape) + env.rng.normal(env.count, 1)))


def object_positions(env: VecEnv, *, noise: Amount = 0.015) -> Tensor:
    """From the pelvis, in the heading frame, m."""
    state = env.state
    offsets = state.to_heading_frame(state.object_poses[..., :3] - state.qpos[:, None, :3])
    return offsets + noise * env.rng.normal(*offsets.shape)


def object_velocities(env: VecEnv) -> Tensor:
    """Linear, in the heading frame."""
    return env.state.to_heading_frame(env.state.object_velocities[..., :3])


def features(env: VecEnv) -> Tensor:
    return env.state.features


def reference(env: VecEnv, *, ahead: Whole = 0) -> Tensor:
    return env.command.features(ahead)


def latent(env: VecEnv) -> Tensor:
    return env.command.latent


def target_offsets(env: VecEnv) -> Tensor:
    return 2 * (env.robots.targets - env.state.q)


def drift(env: VecEnv) -> Tensor:
    return 4 * env.command.drift


def clock(env: VecEnv) -> Tensor:
    angle = 2 * torch.pi * env.history.phase
    return torch.stack([angle.sin(), angle.cos()], dim=1)


def dynamics(env: VecEnv) -> Tensor:
    return env.robots.privileged_obs


def command_state(env: VecEnv) -> Tensor:
    return env.command.privileged_obs
