"""How a batch of robots is joined to the networks: what they see, and what an action means."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.bfm_zero import features as zero
from bfm_core.model.bfm_zero.conventions import ACTION_GAIN, HISTORY_FRAMES
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import CLOCK_SIZE, FRAME
from bfm_core.robot.limiter import TARGET_LOWER, TARGET_UPPER
from bfm_training.algorithms.fb_cpr.behaviour import Spaces
from bfm_training.env.history import History
from bfm_training.env.robots import Robots
from bfm_training.env.saving import Saveable
from bfm_training.env.state import State
from bfm_training.networks.actor import HISTORY_FADING, HISTORY_LAGS, OBSERVATION
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table

DEFAULT_POSE = Table(robot.STAND_POSE)
_REACH = np.maximum(TARGET_UPPER - robot.STAND_POSE, robot.STAND_POSE - TARGET_LOWER)  # rad


class Wiring(Saveable, ABC):
    SPACES: ClassVar[Spaces]
    SPAN: ClassVar[Table]  # rad from the default pose at an action of 1

    def __init__(self, robots: Robots) -> None:
        self.robots = robots

    @classmethod
    def targets(cls, action: Tensor) -> Tensor:
        return DEFAULT_POSE.on(action.device) + cls.SPAN.on(action.device) * action

    @staticmethod
    @abstractmethod
    def features(state: State) -> Tensor:
        """What B sees, alike for robots and for frames of a motion."""

    @abstractmethod
    def forget(self, env_ids: Tensor) -> None:
        """Clears the history of robots that start a new episode."""

    @abstractmethod
    def observe(self) -> Tensor:
        """What the actor sees: noisy readings and their history. Call it once a step."""

    @abstractmethod
    def step(self, action: Tensor, cadence: Tensor) -> None: ...


class CompactWiring(Wiring):
    """bfm's own inputs: the latest readings with their fading mean, and 77 features."""

    LAGS: ClassVar[tuple[int, ...]] = (0,)
    SPACES = Spaces(
        observation=2 * FRAME.size + CLOCK_SIZE,
        features=FEATURES.size,
        described=FEATURES["joint_angles"].stop,
        action=robot.NUM_JOINTS,
        remembered=range(FRAME["joint_speeds"].start, FRAME["previous_targets"].stop),
    )
    SPAN = Table(
        robot.per_joint(
            2.0, hip_roll=1.0, hip_yaw=1.0, ankle_pitch=1.5, ankle_roll=0.75, waist=1.0, wrist=0.5
        )
    )
    saved = ("_history",)

    def __init__(self, robots: Robots) -> None:
        super().__init__(robots)
        self._history = History(robots.count, self.LAGS, HISTORY_FADING, robots.device)

    @staticmethod
    def features(state: State) -> Tensor:
        return state.features

    def forget(self, env_ids: Tensor) -> None:
        self._history.reset(env_ids)

    def observe(self) -> Tensor:
        return self._history.observe(*self.robots.sense())

    def step(self, action: Tensor, cadence: Tensor) -> None:
        self.robots.step(self.targets(action))
        self._history.advance(self.robots.targets, cadence)


class ClockedWiring(CompactWiring):
    """The shipped model's inputs, with actions that reach every target that it can ask for."""

    LAGS = HISTORY_LAGS
    SPACES = replace(
        CompactWiring.SPACES, observation=len(OBSERVATION), remembered=range(len(OBSERVATION))
    )
    SPAN = Table(_REACH)


class BfmZeroWiring(Wiring):
    """BFM-Zero's inputs: 465 for the actor, 527 for B, and 928 for F and the critics."""

    SPACES = Spaces(
        observation=465,
        features=527,
        described=527,
        action=robot.NUM_JOINTS,
        remembered=range(64, 465),
    )
    ACTION_SCALE = 0.25 * robot.TORQUE_LIMIT / robot.KP
    SPAN = Table(ACTION_GAIN * ACTION_SCALE)
    saved = ("_action", "_frames")

    _FRAME = (robot.NUM_JOINTS, robot.NUM_JOINTS, 3, 3, robot.NUM_JOINTS)

    def __init__(self, robots: Robots) -> None:
        super().__init__(robots)
        count, device = robots.count, robots.device
        self._action = torch.zeros(count, robot.NUM_JOINTS, device=device)
        self._frames = torch.zeros(count, HISTORY_FRAMES, sum(self._FRAME), device=device)

    @staticmethod
    def features(state: State) -> Tensor:
        pose = DEFAULT_POSE.on(state.device)
        sensed = zero.state(state.gravity, state.qvel[:, 3:6], state.q, state.dq, pose, xp=torch)
        bodies = state.positions, state.rotations, state.linear_velocities, state.angular_velocities
        return torch.cat([sensed, zero.privileged_state(*bodies, xp=torch)], dim=1)

    def forget(self, env_ids: Tensor) -> None:
        self._action[env_ids], self._frames[env_ids] = 0.0, 0.0

    def observe(self) -> Tensor:
        quat, gyro, q, dq = self.robots.sense()
        sensed = zero.state(
            quaternions.gravity(quat), gyro, q, dq, DEFAULT_POSE.on(q.device), xp=torch
        )
        frame = torch.cat([sensed, self._action], dim=1)
        angles, speeds, gravity, spin, actions = self._frames.split(self._FRAME, dim=2)
        history = [term.flatten(1) for term in (actions, spin, angles, speeds, gravity)]
        self._frames = torch.cat([frame[:, None], self._frames[:, :-1]], dim=1)
        return torch.cat([frame, *history], dim=1)

    def step(self, action: Tensor, cadence: Tensor) -> None:
        self.robots.step(self.targets(action))
        self._action = ACTION_GAIN * action
