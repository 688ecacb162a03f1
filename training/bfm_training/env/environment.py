"""A batch of robots that follow random prompts, through switches, pushes and falls."""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES, state_features
from bfm_core.model.observation import CLOCK_SIZE
from bfm_core.robot.colliders import collider_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.robot.limiter import limit_targets
from bfm_training import mirror
from bfm_training.env.physics import Randomisation, RobotBatch
from bfm_training.env.playheads import Playheads
from bfm_training.env.recovery import GetUpIndex
from bfm_training.env.regimen import Regimen
from bfm_training.env.rewards import Outcome, reward_terms
from bfm_training.env.sampler import FrameSampler
from bfm_training.networks.actor import VELOCITY_FEATURES, new_history
from bfm_training.references.gaits import PHASES
from bfm_training.references.library import RAISED_FOOT, Kind, Library
from bfm_training.references.variety import random_sprawls

# What the critic sees after the features of the state, its reference and the coming reference.
PRIVILEGED_EXTRAS = mirror.Mirror.join(
    mirror.JOINTS, mirror.VELOCITY, mirror.CLOCK, *[mirror.SCALAR] * (4 + len(Kind))
)

_EPISODE_STEPS = 450
_FADE_STEPS = (-15, 40)  # below 1 is at once
_MIXTURE_SHARE = 0.35  # of switches between gaits, which stop part-way as reward latents do
_DRIFT_STEPS = 20  # time constant of the velocity error's filter
_RISING_SHARE = 0.12  # of falls, which go on as a get-up
_LYING_SHARE = 0.5  # of get-up episodes, which start sprawled rather than on the clip

# In standard deviations. What a steady latent commands is left exact; its by-products are not.
_STEADY_LATENT_NOISE = np.full(FEATURES.size, 0.25)
_STEADY_LATENT_NOISE[[*VELOCITY_FEATURES, 0]] = 0.0
_STEADY_LATENT_NOISE[FEATURES["joint_angles"]][robot.LEGS.stop :] = 0.0


@dataclass(frozen=True)
class Transition:
    reward: Array
    fell: Array
    cut: Array  # the episode or its prompt changed for a reason that the robot cannot foresee
    terms: dict[str, Array]


class Environment:
    """`observation`, `z` and `privileged` always describe the state that is to be acted on."""

    def __init__(
        self, library: Library, latents: Array, count: int, regimen: Regimen, seed: int
    ) -> None:
        self._regimen = regimen
        self.library, self._latents, self.count = library, latents, count
        self._rng = rng = np.random.default_rng(seed)
        self.robots = RobotBatch(count, Randomisation(), rng)
        self.sampler = FrameSampler(library, rng, regimen.shares)
        self.playheads = Playheads(library, count)
        self.history = new_history(count)
        self._get_ups = GetUpIndex(library)
        self.features = np.zeros((count, FEATURES.size), np.float32)
        self.drift = np.zeros((count, 3))
        self._steps_left = np.zeros(count, int)
        self._prompt_steps = np.zeros(count, int)
        self._prompt_steps_left = np.zeros(count, int)
        self._calm = np.zeros(count, bool)
        self._latent_noise = np.zeros((count, latents.shape[1]), np.float32)
        self._reset(np.arange(count))
        self._steps_left = rng.integers(1, _EPISODE_STEPS, count)
        self._observe()

    @property
    def resting(self) -> Array:
        """Which robots hold a pose that is on one leg, or in which they will not be pushed."""
        left_sole = self.library.features[self.playheads.frames, FEATURES["feet"]][:, 2]
        return (self._calm | (left_sole > RAISED_FOOT)) & (self.playheads.kind == Kind.POSE)

    def step(self, targets: Array, cadence: Array) -> Transition:
        limited = limit_targets(targets, self._sensors.q, self._sensors.dq, robot.KP, robot.KD)
        target_change = limited - self.history.previous_targets
        feet_before = self._foot_positions()
        self.history.advance(limited, cadence)
        self.robots.step(limited)
        self.playheads.advance(self.history.phase)

        self.features = state_features(self.robots.qpos, self.robots.qvel)
        self.playheads.frames = self._get_ups.keep_pace(self.playheads.frames, self.features)
        reference = self.playheads.mix(self.library.features)
        error = self.features - reference
        self.drift += (error[:, VELOCITY_FEATURES] - self.drift) / _DRIFT_STEPS
        foot_speed = np.abs(self._foot_positions() - feet_before) * robot.CONTROL_RATE
        kind = self.playheads.kind
        terms = reward_terms(
            Outcome(
                kind,
                self.features,
                reference,
                self.drift,
                target_change,
                self.robots.torque,
                foot_speed,
            )
        )

        lost = self._has_lost_reference(error)
        fell = lost & (kind != Kind.GET_UP)
        self.sampler.report_falls(self.playheads.frames[fell])
        self._find_get_up(np.flatnonzero(lost & ~fell))
        cut = self._continue_episodes(fell)
        self._push()
        self._observe()
        return Transition(np.sum(list(terms.values()), axis=0), fell, cut, terms)

    def privileged(self) -> Array:
        parts = [
            self.features,
            self.playheads.mix(self.library.features),
            self.playheads.mix(self.library.features, steps_ahead=12),
            2 * (self.history.previous_targets - self.robots.qpos[:, 7:]),
            4 * self.drift,
            self.observation[:, -CLOCK_SIZE:],
            self.robots.hidden,
            2 * self._calm[:, None],
            2 * np.eye(len(Kind))[self.playheads.kind],
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _observe(self) -> None:
        self._sensors = self.robots.sense()
        self.observation = self.history.observe(*self._sensors)
        self.z = self.playheads.mix(self._latents) + self._latent_noise

    def _foot_positions(self) -> Array:
        """(N, 2) on the floor, as complex numbers."""
        qpos, feet = self.robots.qpos, self.features[:, FEATURES["feet"]].reshape(-1, 2, 3)
        heading = np.exp(1j * rotations.twist(qpos[:, None, 3:7]))
        return qpos[:, None, :2] @ [1, 1j] + heading * (feet[..., :2] @ [1, 1j])

    def _has_lost_reference(self, error: Array) -> Array:
        height = error[:, FEATURES["height"]][:, 0]
        # Right after a switch the robot may rightly be far above or below its new reference.
        settled = self._prompt_steps_left < self._prompt_steps - 60
        tipped = np.linalg.norm(error[:, FEATURES["gravity"]], axis=1) > np.where(
            settled, 0.9, 1.15
        )
        return tipped | settled & (np.abs(height) > 0.25)

    def _continue_episodes(self, fell: Array) -> Array:
        """Resets, or switches the prompt of, the robots that are due. Returns which were."""
        self._steps_left -= 1
        self._prompt_steps_left -= 1
        frames, kind = self.playheads.frames, self.playheads.kind
        due = self.playheads.ended | (self._prompt_steps_left <= 0) & (kind != Kind.GET_UP)
        stuck = self.playheads.ended & ~self.sampler.reachable[frames]
        over = fell | stuck | (self._steps_left <= 0)
        switching = due & ~over & self.sampler.reachable[frames]
        self._switch(np.flatnonzero(switching))
        # Some of the robots that fell or sit are told to stand, from wherever they are.
        rising = due & ~over & ~switching & (kind == Kind.POSE)
        rising |= fell & (self._rng.random(self.count) < _RISING_SHARE)
        rising &= self._get_ups.available
        self._find_get_up(np.flatnonzero(rising))
        self._start_prompts(np.flatnonzero(rising))
        self._steps_left[rising] = _EPISODE_STEPS
        self._reset(np.flatnonzero(over & ~rising))
        return (over | switching | rising) & ~fell

    def _switch(self, which: Array) -> None:
        rng, count = self._rng, len(which)
        kind = self.playheads.kind[which]
        mixing = (kind == Kind.GAIT) & (rng.random(count) < _MIXTURE_SHARE)
        steady = (kind != Kind.MOTION) & (rng.random(count) < self._regimen.steady_switches)
        frames = np.where(steady, self.sampler.steady_entries(count), self.sampler.entries(count))
        frames = np.where(mixing, self.sampler.gaits(count), frames)
        frames[kind == Kind.GET_UP] = Library.STAND
        final_share = np.where(mixing, rng.uniform(0.1, 0.9, count), 1.0)
        steps = np.maximum(rng.integers(*_FADE_STEPS, count), 1)
        self.playheads.fade_to(which, frames, steps, final_share)
        self._start_prompts(which)

    def _start_prompts(self, which: Array) -> None:
        """Steady latents get an offset: users' are averages and sums, never exactly ours."""
        rng, count = self._rng, len(which)
        self._prompt_steps[which] = rng.integers(*self._regimen.prompt_steps, count)
        self._prompt_steps_left[which] = self._prompt_steps[which]
        self._calm[which] = rng.random(count) < self._regimen.calm_share
        steady = self.playheads.kind[which, None] != Kind.MOTION
        spread = np.where(steady, _STEADY_LATENT_NOISE, 0.0)
        learned = np.full((count, self._latents.shape[1] - FEATURES.size), 1.0)
        spread = np.concatenate([spread, learned], axis=1) * rng.random((count, 1)) ** 2
        self._latent_noise[which] = rng.normal(0, spread)

    def _reset(self, which: Array) -> None:
        rng, count, library = self._rng, len(which), self.library
        if not count:
            return
        frames = self.sampler.starts(count)
        qpos, qvel = library.qpos[frames].astype(float), library.qvel[frames].astype(float)
        qpos[:, 7:] += rng.normal(0, 0.03, (count, robot.NUM_JOINTS))
        qpos[:, 7:] = np.clip(qpos[:, 7:], robot.LOWER, robot.UPPER)
        qpos[:, 2] -= np.minimum(collider_heights(forward_kinematics(qpos)).min(axis=1), 0.0)
        lying = (library.kind[frames] == Kind.GET_UP) & (rng.random(count) < _LYING_SHARE)
        if lying.any():
            qpos[lying], qvel[lying] = random_sprawls(lying.sum(), rng), 0.0

        self.robots.reset(which, qpos, qvel)
        self.features[which] = state_features(qpos, qvel)
        self.playheads.jump(which, frames)
        self._find_get_up(which[lying])
        self.history.reset(which)
        clocked = library.kind[frames] == Kind.GAIT
        in_stride = (frames - library.first[frames]) / PHASES
        self.history.phase[which] = np.where(clocked, in_stride, rng.random(count))
        self.drift[which] = 0.0
        self._steps_left[which] = _EPISODE_STEPS
        self._start_prompts(which)

    def _find_get_up(self, which: Array) -> None:
        if len(which):
            self.playheads.jump(which, self._get_ups.nearest(self.features[which]))

    def _push(self) -> None:
        rng, regimen = self._rng, self._regimen
        which = np.flatnonzero((rng.random(self.count) < 1 / regimen.push_steps) & ~self._calm)
        speed = rng.uniform(*regimen.push_speed, len(which))
        speed[self.playheads.kind[which] == Kind.MOTION] *= 0.6
        direction = rng.uniform(0, 2 * np.pi, len(which))
        self.robots.qvel[which, :2] += (speed * [np.cos(direction), np.sin(direction)]).T
