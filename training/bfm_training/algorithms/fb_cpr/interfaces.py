"""How the robots are joined to the networks: what they see, and what an action means."""

from collections.abc import Callable
from dataclasses import dataclass, replace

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
from bfm_training.env.state import State
from bfm_training.env.task import HISTORY_LAGS, ObservationTerm, TaskCfg, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import observations
from bfm_training.mirror import VELOCITY_FEATURES
from bfm_training.networks.actor import OBSERVATION
from bfm_training.sim.tables import Table

DEFAULT_POSE = Table(robot.STAND_POSE)
BFM_ZERO_SCALE = 0.25 * robot.TORQUE_LIMIT / robot.KP
_ZERO_FRAME = (robot.NUM_JOINTS, robot.NUM_JOINTS, 3, 3, robot.NUM_JOINTS)


@dataclass(frozen=True)
class PolicyInterface:
    spaces: Spaces
    span: Table  # rad from the default pose at an action of 1
    lags: tuple[int, ...] = (0,)
    observation: Callable[[VecEnv], Tensor] = observations.proprio
    features: Callable[[State], Tensor] = lambda state: state.features  # what B sees

    def targets(self, action: Tensor) -> Tensor:
        return DEFAULT_POSE.on(action.device) + self.span.on(action.device) * action

    def act(self, env: VecEnv, action: Tensor, cadence: Tensor) -> None:
        env.memory |= {"action": action, "action_change": action - env.memory.get("action", 0.0)}
        env.actuate(self.targets(action), cadence)

    def completed(self, task: TaskCfg) -> TaskCfg:
        seen = {"policy": {"proprio": ObservationTerm(self.observation)}}
        return replace(task, action=TermCfg(self.act), observations=seen, history_lags=self.lags)


def _zero_features(state: State) -> Tensor:
    pose = DEFAULT_POSE.on(state.device)
    sensed = zero.state(state.gravity, state.qvel[:, 3:6], state.q, state.dq, pose, xp=torch)
    bodies = state.positions, state.rotations, state.linear_velocities, state.angular_velocities
    return torch.cat([sensed, zero.privileged_state(*bodies, xp=torch)], dim=1)


def _zero_observation(env: VecEnv) -> Tensor:
    """Its history is of raw actions, and begins as zeros."""
    gyro, gravity, q, dq, _ = observations.newest_frame(env).split([*FRAME.sizes.values()], dim=1)
    sensed = zero.state(gravity, gyro, q, dq, DEFAULT_POSE.on(env.device), xp=torch)
    frame = torch.cat([sensed, ACTION_GAIN * env.memory.get("action", 0 * q)], dim=1)
    past = env.memory.get("past", 0 * frame[:, None].expand(-1, HISTORY_FRAMES, -1))
    env.memory["past"] = torch.cat([frame[:, None], past[:, :-1]], dim=1)
    angles, speeds, gravity, spin, actions = past.split(_ZERO_FRAME, dim=2)
    return torch.cat([frame, *(t.flatten(1) for t in (actions, spin, angles, speeds, gravity))], 1)


# bfm's own inputs: the latest readings with their running mean, and 77 features.
COMPACT = PolicyInterface(
    Spaces(
        observation=2 * FRAME.size + CLOCK_SIZE,
        features=FEATURES.size,
        described=FEATURES["joint_angles"].stop,
        action=robot.NUM_JOINTS,
        remembered=range(FRAME["joint_speeds"].start, FRAME["previous_targets"].stop),
        velocity=tuple(VELOCITY_FEATURES),
    ),
    Table(
        robot.per_joint(
            2.0, hip_roll=1.0, hip_yaw=1.0, ankle_pitch=1.5, ankle_roll=0.75, waist=1.0, wrist=0.5
        )
    ),
)
# The shipped model's, with actions that reach every target that it can ask for.
CLOCKED = PolicyInterface(
    replace(COMPACT.spaces, observation=len(OBSERVATION), remembered=range(len(OBSERVATION))),
    Table(np.maximum(TARGET_UPPER - robot.STAND_POSE, robot.STAND_POSE - TARGET_LOWER)),
    HISTORY_LAGS,
)
# BFM-Zero's: 465 for the actor, 527 for B, and 928 for F and the critics.
BFM_ZERO = PolicyInterface(
    Spaces(465, features=527, described=527, action=robot.NUM_JOINTS, remembered=range(64, 465)),
    Table(ACTION_GAIN * BFM_ZERO_SCALE),
    observation=_zero_observation,
    features=_zero_features,
)
