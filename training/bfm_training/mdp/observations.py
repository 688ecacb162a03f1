"""Observation terms. Only proprioception, and what perception could give, may reach a policy."""

import torch
from torch import Tensor

from bfm_core.model.features import FEATURES
from bfm_core.model.observation import FRAME
from bfm_core.world import SCAN_POINTS
from bfm_training.bounds import Amount, Share, Whole
from bfm_training.env.vec_env import VecEnv
from bfm_training.motion_lib.library import PromptKind
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table

_REACH = Table(SCAN_POINTS[:, 0])
_LATEST, _BLUR = 0.05, 0.03  # s and m, at most
_NEAREST_HORIZON, _FELT = 0.55, 0.09  # m ahead, and m up or down


def proprio(env: VecEnv) -> Tensor:
    return env.proprio


def newest_frame(env: VecEnv) -> Tensor:
    return env.proprio[:, : FRAME.size]


def last_readings(env: VecEnv) -> Tensor:
    """Gyro, gravity, q and dq, as the policy last answered them, or as an episode begins."""
    quat, gyro, q, dq = env.robots.sense_exactly()
    first = torch.cat([gyro, quaternions.gravity(quat), q, dq], dim=1)
    return first.where(env.history.fresh[:, None], env.history.frames[:, 0, : first.shape[1]])


def height_scan(env: VecEnv, *, scale: Amount = 8.0) -> Tensor:
    """The true one, for a critic: in m, times `scale`."""
    return scale * env.state.height_scan


def mapped_scan(
    env: VecEnv, *, noise: Amount = 0.01, shift: Amount = 0.016, blind_share: Share = 0.0
) -> Tensor:
    """As an elevation map gives it: shifted, late, tilted, blurred and cut short, by so many m.

    With `blind_share` it is missing, wherever the robot could feel its way or is to stand.
    """
    state, rng = env.state, env.rng
    drawn = torch.cat([rng.normal(env.count, 3), rng.uniform(0, 1, env.count, 5)], dim=1)
    kept = env.memory.get("map errors", drawn)
    env.memory["map errors"] = errors = kept.where(kept.any(dim=1, keepdim=True), drawn)
    ahead, left, tilt, size, late, horizon, blur, luck = errors.split(1, dim=1)
    reach, ragged = _REACH.on(env.device), rng.normal(2, env.count, len(SCAN_POINTS)) * size
    speed = state.features[:, FEATURES["linear_velocity"]][:, :1]
    ahead = shift * (ahead + 0.7 * ragged[0]) - _LATEST * late * speed
    ahead += (_NEAREST_HORIZON + 2 * horizon - reach).clamp(max=0)
    near, far = (state.displaced_scan(ahead + s * blur, shift * left) for s in (-_BLUR, _BLUR))
    scan = (near + far) / 2 + noise * (ragged[1] + tilt * reach)
    gentle = state.height_scan.abs().amax(dim=1, keepdim=True) < _FELT
    return scan * ~(
        (luck < blind_share) & (gentle | (env.command.kind == PromptKind.POSE)[:, None])
    )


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
