"""The terms by which the task `terrain` judges its walkers."""

import torch
from torch import Tensor

from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_core.world import SCAN_POINTS
from bfm_training.bounds import Count
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import rewards, terminations
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table
from bfm_training.tasks import course

_TOE_ROOM, _BEFORE_A_TOE = 0.025, Table([[[-0.03, 0.0], [0.06, 0.0], [0.2, 0.0]]])  # m
_IN_A_STRIDE = Table((SCAN_POINTS[:, 0] < 0.41) * 1.0)
_ARCH = Table([[0.85, 0.15], [0.25, 0.75]])  # two points between heel and toe
_UNEVEN = 0.04  # m
_SWERVED, _SIDEWAYS = 0.9, 1.3  # rad


def _leeway(env: VecEnv) -> Tensor:
    """A factor on the errors of the legs, whose reference walks on a level floor."""
    uneven = (env.state.height_scan.abs() * _IN_A_STRIDE.on(env.device)).amax(dim=1)
    return 1 - 0.6 * (uneven / (2 * _UNEVEN)).clamp(max=1)


def leg_error(env: VecEnv) -> Tensor:
    return rewards.leg_error(env) * _leeway(env)


def feet_error(env: VecEnv) -> Tensor:
    return rewards.feet_error(env) * _leeway(env)


def mean_velocity_error(env: VecEnv) -> Tensor:
    """Relative to the speed above 1 m/s, or a run that is far too slow would gain nothing."""
    speed = env.command.library.features[env.command.frames, FEATURES["linear_velocity"].start]
    return rewards.mean_velocity_error(env) * _leeway(env) / speed.clamp(min=1.0)


def progress(env: VecEnv) -> Tensor:
    """The share of its speed that a walker keeps. Without this it pays to stay before a step.

    It may go a little faster, as one step to each tread asks.
    """
    command = env.command
    wanted = command.features()[:, FEATURES["linear_velocity"].start].relu()
    errors = command.drift[:, :2].lerp(command.error[:, FEATURES["linear_velocity"]][:, :2], 0.4)
    forward = errors[:, 0] - errors[:, 0].relu().minimum(0.35 * wanted * (1 - _leeway(env)) / 0.6)
    return (1 - forward.hypot(0.5 * errors[:, 1]) / (wanted + 0.2)).relu() * command.walkers


def haste(env: VecEnv) -> Tensor:
    """The m/s by which a walker is far too fast, as down stairs, and more in a leap."""
    command, velocity = env.command, FEATURES["linear_velocity"]
    wanted, actual = (
        each[:, velocity][:, :2].norm(dim=1) for each in (command.features(), env.state.features)
    )
    leaps = env.state.sole_heights.amin(dim=1) > 0.025
    return ((actual - 1.3 * wanted - 0.15).clamp(0, 1) + 0.5 * leaps) * command.walkers


def _swinging_toes(env: VecEnv) -> tuple[Tensor, Tensor, Tensor]:
    """Which feet (N, 2) are to swing, their toes' heights, and the ground at _BEFORE_A_TOE."""
    state, swinging = env.state, env.command.features()[:, SOLE_HEIGHTS] > 0.03
    ahead = quaternions.yawed(_BEFORE_A_TOE.on(env.device).expand(env.count, -1, 2), state.heading)
    toes = state.soles[:, :, 1]
    x, y = (toes[:, :, None, :2] + ahead[:, None]).unbind(-1)
    return swinging & env.command.walkers[:, None], toes[..., 2], env.robots.ground.heights(x, y)


def stumble(env: VecEnv) -> Tensor:
    """How far the toe of a swinging foot is below the ground just ahead of it, in m."""
    swinging, toes, ground = _swinging_toes(env)
    return ((ground[..., 1] + _TOE_ROOM - toes).clamp(0, 0.2) * swinging).sum(dim=1)


def clearance(env: VecEnv) -> Tensor:
    """The share of a coming step that a swinging foot is above. `stumble` alone is avoided."""
    swinging, toes, ground = _swinging_toes(env)
    rise = ground[..., 2] - ground[..., 0]
    share = ((toes - ground[..., 0]) / (rise + _TOE_ROOM).clamp(min=_UNEVEN)).clamp(0, 1)
    return (share * swinging * (rise > _UNEVEN)).sum(dim=1)


def stalled(env: VecEnv, *, steps: Count = 70) -> Tensor:
    """For so many steps, a walker has kept under a third of its speed."""
    command = env.command
    wanted = command.features()[:, FEATURES["linear_velocity"].start]
    is_slow = command.walkers & (wanted > 0.2) & (command.drift[:, 0] < -0.67 * wanted)
    env.memory["stalled"] = (env.memory.get("stalled", 0) + 1) * is_slow
    return env.memory["stalled"] > steps


def overhang(env: VecEnv) -> Tensor:
    """How many feet stand across an edge."""
    x, y, _ = (_ARCH.on(env.device) @ env.state.soles).unbind(-1)
    behind, ahead = env.robots.ground.heights(x, y).unbind(-1)
    return (((ahead - behind).abs() > _UNEVEN) & (env.state.sole_heights < 0.02)).sum(dim=1).float()


def swerve(env: VecEnv) -> Tensor:
    return env.command.swerve.abs()


def swerved(env: VecEnv) -> Tensor:
    return swerve(env) > _SWERVED


def fell(env: VecEnv) -> Tensor:
    """A walker's fall costs more than the reward that it ends."""
    return (terminations.lost_reference(env) & env.command.walkers).float()


def crossed(env: VecEnv) -> Tensor:
    state = env.state
    is_level = ~state.height_scan.any(dim=1) & (state.ground_level == 0)
    return env.command.walkers & is_level & (state.qpos[:, 0] > 1.0)


def left_the_lane(env: VecEnv) -> Tensor:
    qpos = env.state.qpos
    aside = (qpos[:, 1] + course.APART / 2) % course.APART - course.APART / 2
    is_out = (aside.abs() > course.WIDTH / 2 - 0.5) | (qpos[:, 0] < -1.2)
    return env.command.walkers & (is_out | (env.state.heading.abs() > _SIDEWAYS))


def is_walker(env: VecEnv) -> Tensor:
    return 2.0 * env.command.walkers[:, None]


def foot_scan(env: VecEnv) -> Tensor:
    return 10 * env.command.foot_scan(env.proprio, env.state.height_scan)


def heading(env: VecEnv) -> Tensor:
    return 3 * torch.stack([env.command.swerve, env.state.heading * env.command.walkers], dim=1)
