"""Robots that follow clips, from states along them or from the stand, until they lose them."""

from typing import NamedTuple

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_core.motion.following import FASTEST_START
from bfm_training.algorithms.track.config import TaskConfig
from bfm_training.algorithms.track.references import Playheads, References
from bfm_training.algorithms.track.rewards import effort, tracking_errors
from bfm_training.algorithms.track.sampler import Sampler
from bfm_training.env.robots import Robots
from bfm_training.env.saving import Saveable
from bfm_training.env.state import lifted
from bfm_training.networks.actor import VELOCITY_FEATURES
from bfm_training.sim import quaternions
from bfm_training.sim.tables import LOWER, STAND_QPOS, UPPER

_CRITIC_AHEAD = (0, 12)
_DRIFT_STEPS = 20  # time constant of the velocity error's filter
_LEAD_STEPS = (25, 100)  # the controller's blends take from 0.5 s, mostly, to 2 s
_STAND_STEPS = 75  # at most, before a blend and after one
_START_NOISE = 0.02  # rad
# The errors past which a robot has lost its reference: m, about rad, and m.
_LOST = {"height": 0.2, "gravity": 0.6, "feet": 0.45}


def sense(robots: Robots) -> Tensor:
    """A new FRAME (N, 93): all that the real robot knows."""
    quat, gyro, q, dq = robots.sense()
    return torch.cat([gyro, quaternions.gravity(quat), q, dq, robots.targets], dim=1)


def place(robots: Robots, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
    """Starts robots near reference states, within their joints' ranges and above the floor."""
    angles = qpos[:, 7:] + _START_NOISE * robots.random.normal(len(env_ids), robot.NUM_JOINTS)
    angles = angles.clamp(LOWER.on(robots.device), UPPER.on(robots.device))
    qpos = torch.cat([torch.zeros_like(qpos[:, :2]), qpos[:, 2:7], angles], dim=1)
    robots.reset(env_ids, lifted(qpos), qvel.clamp(-FASTEST_START, FASTEST_START))


class Outcome(NamedTuple):
    """What a step did to each robot, before any was reset."""

    errors: Tensor  # (N, len(TERMS))
    effort: Tensor
    joint_error: Tensor
    features: Tensor
    frames: Tensor
    in_clip: Tensor
    fell: Tensor
    cut: Tensor  # the episode ended for no fault of the robot's


class TrackingTask(Saveable):
    saved = ("robots", "playheads", "senses", "_drift", "_end")

    def __init__(
        self, robots: Robots, references: References, sampler: Sampler, config: TaskConfig
    ) -> None:
        self.robots, self._references, self._sampler = robots, references, sampler
        self._config = config
        self.playheads = Playheads(references, robots.count)
        self._drift = torch.zeros(robots.count, 3, device=robots.device)
        self._end = torch.zeros_like(robots.all_env_ids)  # the playhead's last position
        self._reset(robots.all_env_ids)
        self.senses = sense(robots)

    def privileged(self) -> Tensor:
        robots = self.robots
        parts = [
            robots.state.features,
            self.playheads.features(_CRITIC_AHEAD).flatten(1),
            2 * (robots.targets - robots.state.q),
            4 * self._drift,
            robots.privileged_obs,
            self.playheads.in_clip[:, None],
        ]
        return torch.cat(parts, dim=1)

    def step(self, targets: Tensor) -> Outcome:
        robots, playheads, config = self.robots, self.playheads, self._config
        robots.step(targets)
        playheads.position += 1
        features, in_clip = robots.state.features, playheads.in_clip
        error = features - playheads.features((0,))[:, 0]
        self._drift = self._drift.lerp(error[:, VELOCITY_FEATURES], 1 / _DRIFT_STEPS)
        past = {term: error[:, FEATURES[term]].norm(dim=1) > most for term, most in _LOST.items()}
        # A blend asks for feet that no robot could keep there.
        fell = past["height"] | past["gravity"] | past["feet"] & in_clip
        outcome = Outcome(
            errors=tracking_errors(error, self._drift),
            effort=effort(robots),
            joint_error=error[:, FEATURES["joint_angles"]].abs().mean(dim=1),
            features=features,
            frames=playheads.frames,
            in_clip=in_clip,
            fell=fell,
            cut=(playheads.position >= self._end) & ~fell,
        )
        pushed = robots.random.chance(1 / config.push_steps, robots.count)
        robots.shove(robots.all_env_ids[pushed], (0.0, config.push_speed))
        self._reset(robots.all_env_ids[fell | outcome.cut])
        self.senses = sense(robots)
        return outcome

    def _reset(self, env_ids: Tensor) -> None:
        count, references, random = len(env_ids), self._references, self.robots.random
        if not count:
            return
        frames = self._sampler.draw(count, random)
        first, last = references.first[frames], references.last[frames]
        from_stand, to_stand = random.chance(self._config.stand_share, 2, count)
        from_stand, to_stand = (
            from_stand & references.upright[first],
            to_stand & references.upright[last],
        )
        shortest, longest = _LEAD_STEPS
        lead = (shortest + (longest - shortest) * random.uniform(0, 1, count) ** 3).long()
        early = from_stand * (lead + random.integers(0, _STAND_STEPS // 3, count))
        frames = torch.where(from_stand, first, frames)
        self.playheads.jump(env_ids, frames, early, lead)
        end = last + to_stand * (lead + _STAND_STEPS)
        self._end[env_ids] = end.minimum(frames + self._config.episode_steps)
        self._drift[env_ids] = 0.0

        standing = from_stand[:, None]
        qpos = torch.where(standing, STAND_QPOS.on(env_ids.device), references.qpos[frames])
        place(self.robots, env_ids, qpos, references.qvel[frames] * ~standing)
