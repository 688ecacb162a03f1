"""A batch of robots that follow random prompts, through switches, pushes and falls."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_core.model.observation import CLOCK_SIZE
from bfm_core.robot.kinematics import FEET
from bfm_training import mirror
from bfm_training.algorithms.student.task.frames import Frames
from bfm_training.algorithms.student.task.playheads import Playheads
from bfm_training.algorithms.student.task.recovery import GetUpIndex
from bfm_training.algorithms.student.task.regimen import Regimen
from bfm_training.algorithms.student.task.rewards import Outcome, reward_terms
from bfm_training.algorithms.student.task.sampler import FrameSampler
from bfm_training.env.history import History
from bfm_training.env.robots import Robots
from bfm_training.env.saving import Saveable
from bfm_training.env.state import lifted
from bfm_training.motion_lib.gaits import PHASES
from bfm_training.motion_lib.library import RAISED_FOOT, Kind, Library
from bfm_training.motion_lib.variety import random_sprawls
from bfm_training.networks.actor import HISTORY_FADING, HISTORY_LAGS, VELOCITY_FEATURES
from bfm_training.sim.tables import LOWER, UPPER, Table, as_tensor

# What the critic sees after the features of the state, its reference and the coming reference.
PRIVILEGED_EXTRAS = mirror.Mirror.join(
    mirror.JOINTS, mirror.VELOCITY, mirror.CLOCK, *[mirror.SCALAR] * (4 + len(Kind))
)

EPISODE_STEPS = 450
_FADE_STEPS = (-15, 40)  # below 1 is at once
_MIXTURE_SHARE = 0.35  # of switches between gaits, which stop part-way as reward latents do
_DRIFT_STEPS = 20  # time constant of the velocity error's filter
_RISING_SHARE = 0.12  # of falls, which go on as a get-up
_LYING_SHARE = 0.5  # of get-up episodes, which start sprawled rather than on the clip
_SPRAWLS = 2000
_VELOCITIES, _FEET = Table(VELOCITY_FEATURES), Table(FEET)

# In standard deviations. What a steady latent commands is left exact; its by-products are not.
_STEADY_LATENT_NOISE = np.full(FEATURES.size, 0.25)
_STEADY_LATENT_NOISE[[*VELOCITY_FEATURES, 0]] = 0.0
_STEADY_LATENT_NOISE[FEATURES["joint_angles"]][robot.LEGS.stop :] = 0.0


@dataclass(frozen=True)
class Transition:
    reward: Tensor
    fell: Tensor
    cut: Tensor  # the episode or its prompt changed for a reason that the robot cannot foresee
    terms: dict[str, Tensor]


def _indices(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]


class Environment(Saveable):
    """`observation`, `z` and `privileged` always describe the state that is to be acted on."""

    saved = (
        *("robots", "sampler", "playheads", "history", "drift", "observation", "z"),
        *("_steps_left", "_prompt_steps", "_prompt_steps_left", "_calm", "_latent_noise"),
    )

    def __init__(self, robots: Robots, library: Library, latents: Array, regimen: Regimen) -> None:
        self.robots, self._regimen, self._random = robots, regimen, robots.random
        self.count, self.device = count, device = robots.count, robots.device
        self.library, self._latents = Frames(library, device), as_tensor(latents, device)
        self.sampler = FrameSampler(self.library, self._random, regimen.shares)
        self.playheads = Playheads(self.library, count)
        self.history = History(count, HISTORY_LAGS, HISTORY_FADING, device)
        self._get_ups = GetUpIndex(self.library)
        self._sprawls = as_tensor(random_sprawls(_SPRAWLS, np.random.default_rng(0)), device)
        self._steady_noise = as_tensor(_STEADY_LATENT_NOISE, device)

        self.drift = torch.zeros(count, 3, device=device)
        self._steps_left = torch.zeros(count, dtype=torch.long, device=device)
        self._prompt_steps = torch.zeros_like(self._steps_left)
        self._prompt_steps_left = torch.zeros_like(self._steps_left)
        self._calm = torch.zeros(count, dtype=torch.bool, device=device)
        self._latent_noise = torch.zeros(count, latents.shape[1], device=device)
        self.restart()

    @property
    def resting(self) -> Tensor:
        """Which robots hold a pose that is on one leg, or in which they will not be pushed."""
        left_sole = self.library.features[self.playheads.frames, SOLE_HEIGHTS][:, 0]
        return (self._calm | (left_sole > RAISED_FOOT)) & (self.playheads.kind == Kind.POSE)

    def restart(self) -> None:
        """New episodes for all, of lengths that do not end together."""
        self._reset(self.robots.all_env_ids)
        self._steps_left = self._random.integers(1, EPISODE_STEPS, self.count)
        self._observe()

    def step(self, targets: Tensor, cadence: Tensor) -> Transition:
        """For joint targets (N, 29) in radians, and each clock's rate (N,) in strides a second."""
        self.robots.step(targets)
        return self.after_step(cadence)

    def after_step(self, cadence: Tensor) -> Transition:
        """Rewards the step that the robots have taken, and prepares the next."""
        robots, before = self.robots, self.robots.previous_state
        self.history.advance(robots.targets, cadence)
        self.playheads.advance(self.history.phase)

        features = robots.state.features
        self.playheads.frames = self._get_ups.keep_pace(self.playheads.frames, features)
        reference, kind = self.playheads.mix(self.library.features), self.playheads.kind
        error = features - reference
        self.drift = self.drift.lerp(error[:, _VELOCITIES.on(self.device)], 1 / _DRIFT_STEPS)
        foot_moves = (robots.state.positions - before.positions)[:, _FEET.on(self.device), :2]
        foot_speed = foot_moves.norm(dim=-1) * robot.CONTROL_RATE
        terms = reward_terms(
            Outcome(
                kind,
                features,
                reference,
                self.drift,
                robots.target_change,
                robots.torque,
                foot_speed,
            )
        )

        lost = self._has_lost_reference(error)
        fell = lost & (kind != Kind.GET_UP)
        self.sampler.report_falls(self.playheads.frames[fell])
        self._find_get_up(_indices(lost & ~fell))
        cut = self._continue_episodes(fell)
        self._push()
        self._observe()
        return Transition(torch.stack(list(terms.values())).sum(dim=0), fell, cut, terms)

    def privileged(self) -> Tensor:
        parts = [
            self.robots.state.features,
            self.playheads.mix(self.library.features),
            self.playheads.mix(self.library.features, steps_ahead=12),
            2 * (self.history.previous_targets - self.robots.state.q),
            4 * self.drift,
            self.observation[:, -CLOCK_SIZE:],
            self.robots.privileged_obs,
            2 * self._calm[:, None],
            2 * torch.nn.functional.one_hot(self.playheads.kind, len(Kind)),
        ]
        return torch.cat(parts, dim=1)

    def _observe(self) -> None:
        self.observation = self.history.observe(*self.robots.sense())
        self.z = self.playheads.mix(self._latents) + self._latent_noise

    def _has_lost_reference(self, error: Tensor) -> Tensor:
        height = error[:, FEATURES["height"]][:, 0]
        # Right after a switch the robot may rightly be far above or below its new reference.
        settled = self._prompt_steps_left < self._prompt_steps - 60
        tilt = error[:, FEATURES["gravity"]].norm(dim=1)
        return (tilt > 1.15) | settled & ((tilt > 0.9) | (height.abs() > 0.25))

    def _continue_episodes(self, fell: Tensor) -> Tensor:
        """Resets, or switches the prompt of, the robots that are due. Returns which were."""
        self._steps_left -= 1
        self._prompt_steps_left -= 1
        kind, ended = self.playheads.kind, self.playheads.ended
        reachable = self.sampler.reachable[self.playheads.frames]
        due = ended | (self._prompt_steps_left <= 0) & (kind != Kind.GET_UP)
        over = fell | ended & ~reachable | (self._steps_left <= 0)
        switching = due & ~over & reachable
        self._switch(_indices(switching))
        # Some of the robots that fell or sit are told to stand, from wherever they are.
        rising = due & ~over & ~switching & (kind == Kind.POSE)
        rising |= fell & self._random.chance(_RISING_SHARE, self.count)
        rising &= self._get_ups.available
        self._rise(_indices(rising))
        self._reset(_indices(over & ~rising))
        return (over | switching | rising) & ~fell

    def _switch(self, env_ids: Tensor) -> None:
        random, sampler, count = self._random, self.sampler, len(env_ids)
        if not count:
            return
        kind = self.playheads.kind[env_ids]
        mixing = (kind == Kind.GAIT) & random.chance(_MIXTURE_SHARE, count)
        steady = (kind != Kind.MOTION) & random.chance(self._regimen.steady_switches, count)
        frames = torch.where(steady, sampler.steady_entries(count), sampler.entries(count))
        frames = torch.where(mixing, sampler.gaits(count), frames)
        frames = frames.masked_fill(kind == Kind.GET_UP, Library.STAND)
        final_share = random.uniform(0.1, 0.9, count).masked_fill(~mixing, 1.0)
        steps = random.integers(*_FADE_STEPS, count).clamp(min=1)
        self.playheads.fade_to(env_ids, frames, steps, final_share)
        self._start_prompts(env_ids)

    def _rise(self, env_ids: Tensor) -> None:
        if len(env_ids):
            self._find_get_up(env_ids)
            self._start_prompts(env_ids)
            self._steps_left[env_ids] = EPISODE_STEPS

    def _start_prompts(self, env_ids: Tensor) -> None:
        """Steady latents get an offset: users' are averages and sums, never exactly ours."""
        random, count = self._random, len(env_ids)
        steps = random.integers(*self._regimen.prompt_steps, count)
        self._prompt_steps[env_ids] = self._prompt_steps_left[env_ids] = steps
        self._calm[env_ids] = random.chance(self._regimen.calm_share, count)
        noise = random.normal(count, self._latents.shape[1]) * random.uniform(0, 1, count, 1) ** 2
        steady = self.playheads.kind[env_ids, None] != Kind.MOTION
        noise[:, : FEATURES.size] *= steady * self._steady_noise
        self._latent_noise[env_ids] = noise

    def _reset(self, env_ids: Tensor) -> None:
        random, count, library = self._random, len(env_ids), self.library
        if not count:
            return
        frames = self.sampler.starts(count)
        qpos, qvel, kind = library.qpos[frames], library.qvel[frames], library.kind[frames]
        angles = qpos[:, 7:] + 0.03 * random.normal(count, robot.NUM_JOINTS)
        qpos[:, 7:] = angles.clamp(LOWER.on(self.device), UPPER.on(self.device))
        lying = (kind == Kind.GET_UP) & random.chance(_LYING_SHARE, count)
        sprawls = self._sprawls[random.integers(0, _SPRAWLS, count)]
        qpos = torch.where(lying[:, None], sprawls, lifted(qpos))

        self.robots.reset(env_ids, qpos, qvel * ~lying[:, None])
        self.playheads.jump(env_ids, frames)
        self._find_get_up(env_ids[lying])
        self.history.reset(env_ids)
        in_stride, anywhere = (frames - library.first[frames]) / PHASES, random.uniform(0, 1, count)
        self.history.phase[env_ids] = torch.where(kind == Kind.GAIT, in_stride, anywhere)
        self.drift[env_ids] = 0.0
        self._steps_left[env_ids] = EPISODE_STEPS
        self._start_prompts(env_ids)

    def _find_get_up(self, env_ids: Tensor) -> None:
        if len(env_ids):
            self.playheads.jump(env_ids, self._get_ups.nearest(self.robots.state.features[env_ids]))

    def _push(self) -> None:
        random, regimen = self._random, self._regimen
        env_ids = _indices(random.chance(1 / regimen.push_steps, self.count) & ~self._calm)
        speed = random.uniform(*regimen.push_speed, len(env_ids))
        speed *= 1 - 0.4 * (self.playheads.kind[env_ids] == Kind.MOTION)
        self.robots.push(env_ids, speed[:, None] * self.robots.directions(len(env_ids)))
