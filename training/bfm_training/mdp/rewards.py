"""Reward terms. None depends on place or heading, which the real robot does not know.

The errors are from the reference of a `TrackingCommand`. Given a tolerance, they make DeepMimic's
reward (Peng et al., 2018).
"""

import numpy as np
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_core.robot.kinematics import BODY_NAMES
from bfm_training.bounds import Amount
from bfm_training.env.state import FOOT_BODIES
from bfm_training.env.vec_env import VecEnv
from bfm_training.sim.tables import LOWER, TORQUE_LIMIT, UPPER, Table

_ANKLES = Table(robot.per_joint(0.0, ankle=1 / 4))  # weights that give their mean
_ANKLE_ROLLS = Table(robot.per_joint(0.0, ankle_roll=1.0))
_TRUNK = Table(np.array([any(p in n for p in ("pelvis", "shoulder", "hip")) for n in BODY_NAMES]))


def _size(env: VecEnv, feature: str) -> Tensor:
    return env.command.error[:, FEATURES[feature]].norm(dim=1)


def _angle_errors(env: VecEnv) -> Tensor:
    return env.command.error[:, FEATURES["joint_angles"]].abs()


def joint_error(env: VecEnv) -> Tensor:
    return _angle_errors(env).mean(dim=1)


def leg_error(env: VecEnv) -> Tensor:
    return _angle_errors(env)[:, robot.LEGS].mean(dim=1)


def upper_body_error(env: VecEnv) -> Tensor:
    return _angle_errors(env)[:, robot.LEGS.stop :].mean(dim=1)


def leg_speed_error(env: VecEnv) -> Tensor:
    return env.command.error[:, FEATURES["leg_speeds"]].abs().mean(dim=1)


def feet_error(env: VecEnv) -> Tensor:
    return _size(env, "feet")


def hands_error(env: VecEnv) -> Tensor:
    return _size(env, "hands")


def posture_error(env: VecEnv) -> Tensor:
    """Of the height and the tilt, in about rad."""
    return 2.5 * _size(env, "height") + 0.5 * (_size(env, "gravity") + _size(env, "torso_gravity"))


def velocity_error(env: VecEnv, *, spin: Amount = 0.0) -> Tensor:
    """In m/s, with `spin` times the angular velocity's."""
    return _size(env, "linear_velocity") + spin * spin_error(env)


def spin_error(env: VecEnv) -> Tensor:
    return _size(env, "angular_velocity")


def wobble(env: VecEnv) -> Tensor:
    return spin_error(env) + _size(env, "torso_angular_velocity")


def restlessness(env: VecEnv) -> Tensor:
    return _size(env, "torso_angular_velocity") + _size(env, "leg_activity")


def course_error(env: VecEnv) -> Tensor:
    """Low-passed, in m/s and rad/s together."""
    return env.command.drift.norm(dim=1)


def mean_velocity_error(env: VecEnv) -> Tensor:
    return env.command.drift[:, :2].norm(dim=1)


def mean_yaw_rate_error(env: VecEnv) -> Tensor:
    return env.command.drift[:, 2].abs()


def contact_error(env: VecEnv) -> Tensor:
    return env.command.error[:, FEATURES["foot_contact"]].abs().sum(dim=1)


def contact_match(env: VecEnv) -> Tensor:
    return 1 - env.command.error[:, FEATURES["foot_contact"]].abs().amax(dim=1)


def risen(env: VecEnv) -> Tensor:
    """Up to 0.6, for a torso that is high and upright."""
    features = env.state.features
    height, down = features[:, FEATURES["torso_height"]], features[:, FEATURES["torso_gravity"]]
    return (0.45 * height[:, 0] / 0.8 - 0.15 * down[:, 2]).clamp(0.0, 0.6)


def action_rate(env: VecEnv, *, most: Amount = 0.3) -> Tensor:
    return env.robots.target_change.square().mean(dim=1).clamp(max=most)


def torque(env: VecEnv) -> Tensor:
    return (env.robots.torque / TORQUE_LIMIT.on(env.device)).square().mean(dim=1)


def ankle_heat(env: VecEnv) -> Tensor:
    return ((env.robots.torque / 8.0).square() @ _ANKLES.on(env.device)).clamp(max=3.0)


def joint_limits(
    env: VecEnv, *, margin: Amount = 0.0, margin_share: Amount = 0.0, most: Amount = 0.3
) -> Tensor:
    """How far the joints are past their limits less `margin` rad, and a share of their range."""
    lower, upper, q = LOWER.on(env.device), UPPER.on(env.device), env.state.q
    past = (lower - q).maximum(q - upper) + (margin + margin_share * (upper - lower))
    return past.clamp(min=0).sum(dim=1).clamp(max=most)


def slip(env: VecEnv, *, most: Amount = 1.0) -> Tensor:
    """The speed of the feet that are on the ground, each up to `most` m/s."""
    return (env.state.foot_speed.clamp(max=most) * (env.state.sole_heights < 0.004)).sum(dim=1)


def trunk_contact(env: VecEnv) -> Tensor:
    """1 while a pelvis, hip or shoulder is on the ground."""
    return (env.state.touching & _TRUNK.on(env.device)).any(dim=1).float()


def foot_tilt(env: VecEnv) -> Tensor:
    up = env.state.rotations[:, FOOT_BODIES.on(env.device)][:, :, 2]
    return (up[..., :2].norm(dim=-1) * env.state.foot_contact).sum(dim=1)


def ankle_roll(env: VecEnv) -> Tensor:
    return env.state.q.square() @ _ANKLE_ROLLS.on(env.device)
