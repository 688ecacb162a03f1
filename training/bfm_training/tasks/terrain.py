"""All of `rough-prompts` with loads, a crooked IMU and long delays, and walks over terrain."""

from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_training import mirror
from bfm_training.bounds import Amount
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.task import ObservationTerm as Obs
from bfm_training.env.task import RewardTerm as Reward
from bfm_training.env.task import TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import events, observations
from bfm_training.mdp.prompts import PromptCommand
from bfm_training.motion_lib.library import PromptKind
from bfm_training.motion_lib.prompts import STAND
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table
from bfm_training.tasks import course
from bfm_training.tasks.prompts import ROUGH_PROMPTS

_WALKER_SHARE = 0.55  # of the robots
_STOP_SHARE, _ANY_WAY_SHARE = 0.1, 0.1  # of their prompts; the others lead forward
_WALKER_PUSHES = 0.35  # of the others'
_BLIND_SHARE = 0.5  # of the episodes on level or gentle ground, and of the stops on any
_UNTRIED, _FORGETTING, _LEAST_ODDS = 0.2, 0.1, 0.04  # a success; an episode's share in it
_TOE_ROOM, _BEFORE_A_TOE = 0.02, Table([[[0.05, 0.0], [0.13, 0.0]]])  # m


class TerrainCommand(PromptCommand):
    """The `walkers` walk and stop on the course. The other robots get any prompt, far from it.

    `camera` (N, 4) is each episode's shift of the map along x and y and its offset, in standard
    deviations, and a number from 0 to 1 that says when it is lost. The curriculum draws most often
    the spawns whose `success` is near a half.
    """

    saved = (*PromptCommand.saved, "camera", "success", "_spawn")

    @cached_property
    def walkers(self) -> Tensor:
        return self.env.robots.all_env_ids < _WALKER_SHARE * self.env.count

    @property
    def on_level_ground(self) -> Tensor:
        return ~self.walkers

    @property
    def push_scale(self) -> Tensor:
        return super().push_scale * (1 - (1 - _WALKER_PUSHES) * self.walkers)

    @property
    def blind(self) -> Tensor:
        on_steep = self.walkers & (self.env.state.qpos[:, 1] > course.GENTLE_UP_TO)
        return (self.camera[:, 3] < _BLIND_SHARE) & (~on_steep | (self.kind == PromptKind.POSE))

    def prepare(self) -> None:
        library, self.camera = self.library, self.drift.new_zeros(self.env.count, 4)
        self.success = torch.full_like(self.env.robots.ground.spawns[:, 0], _UNTRIED)
        self._spawn = torch.zeros_like(self.frames)
        forward, left, turning = library.clip_means(library.features[:, mirror.VELOCITY_FEATURES]).T
        upright = (library.kind == PromptKind.GAIT) & (library.features[library.first, 0] > 0.68)
        straight = (left.abs() < 0.15) & (turning.abs() < 0.3)
        self.sampler.set_pool("forward", upright & straight & (forward > 0.25) & (forward < 0.95))
        self.sampler.set_pool("any way", upright & (forward.hypot(left) + turning.abs() / 2 < 0.6))

    def reset(self, ids: EnvIds) -> tuple[Tensor, Tensor]:
        (qpos, qvel), rng, count = super().reset(ids), self.rng, ids.count
        ids.assign(self, camera=torch.cat([rng.normal(count, 3), rng.uniform(0, 1, count, 1)], 1))
        on_course, walks = (qpos.clone(), qvel.clone()), ids.take(self.walkers)[:, None]
        odds = self.success * (1 - self.success) + _LEAST_ODDS * (0.3 + self.success)
        ids.assign(self, _spawn=(spawn := rng.choice(odds.cumsum(0), count)))
        events.place(self.env, *on_course, spawn, scatter=0.15, askew=0.4)
        qpos[:, 0] = course.LEVEL_GROUND
        return on_course[0].where(walks, qpos), on_course[1].where(walks, qvel)

    def resample(self, terminated: Tensor, truncated: Tensor) -> tuple[Tensor, Tensor]:
        ended, cut = super().resample(terminated, truncated)
        change = (ended & self.walkers) * (crossed(self.env).float() - self.success[self._spawn])
        self.success = self.success.index_add(0, self._spawn, _FORGETTING * change).clamp(0, 1)
        return ended, cut

    def _drawn(self, ids: EnvIds, frames: Tensor) -> Tensor:
        luck = self.rng.uniform(0, 1, ids.count)
        any_way, on = (self.sampler.sample(ids.count, self.rng, p) for p in ("any way", "forward"))
        walks = torch.where(luck < _STOP_SHARE + _ANY_WAY_SHARE, any_way, on)
        return walks.masked_fill(luck < _STOP_SHARE, STAND).where(ids.take(self.walkers), frames)


def mapped_scan(env: VecEnv, *, noise: Amount = 0.012, shift: Amount = 0.02) -> Tensor:
    """As an elevation map would give it, or zeros with no camera. Both errors are in m."""
    state, camera = env.state, env.command.camera
    scan = state.scan_from(state.qpos[:, :2] + shift * camera[:, :2])
    errors = camera[:, 2:3] + env.rng.normal(*scan.shape)
    return (scan + noise * errors) * ~env.command.blind[:, None]


def role(env: VecEnv) -> Tensor:
    return 2.0 * torch.stack([env.command.walkers, env.command.blind], dim=1)


def progress(env: VecEnv) -> Tensor:
    """The share of its speed that a walker keeps. Without this it pays to stay before a step."""
    command = env.command
    wanted = command.features()[:, FEATURES["linear_velocity"]][:, :1].abs()
    return (1 - command.drift[:, :2].norm(dim=1) / (wanted[:, 0] + 0.15)).relu() * command.walkers


def stumble(env: VecEnv) -> Tensor:
    """How far the toe of a swinging foot is below the ground just ahead of it, in m."""
    state, swinging = env.state, env.command.features()[:, SOLE_HEIGHTS] > 0.03
    ahead = quaternions.yawed(_BEFORE_A_TOE.on(env.device).expand(env.count, 2, 2), state.heading)
    x, y = (state.toes[:, :, None, :2] + ahead[:, None]).unbind(-1)
    lacking = env.robots.ground.heights(x, y).amax(dim=-1) + _TOE_ROOM - state.toes[..., 2]
    return (lacking.clamp(0, 0.2) * swinging).sum(dim=1) * env.command.walkers


def crossed(env: VecEnv) -> Tensor:
    state = env.state
    is_level = ~state.height_scan.any(dim=1) & (state.ground_level == 0)
    return env.command.walkers & is_level & (state.qpos[:, 0] > 1.0)


def left_the_lane(env: VecEnv) -> Tensor:
    aside = (env.state.qpos[:, 1] + course.APART / 2) % course.APART - course.APART / 2
    return env.command.walkers & (aside.abs() > course.WIDTH / 2 - 0.5)


_GROUPS = ROUGH_PROMPTS.observations
TERRAIN = replace(
    ROUGH_PROMPTS,
    name="terrain",
    world=course.COURSE,
    command=TermCfg(TerrainCommand, **ROUGH_PROMPTS.command.settings),
    randomisation=Randomisation(hand_load=2.2, imu_error=0.08, long_delay_share=0.08),
    observations=_GROUPS
    | {
        "policy": _GROUPS["policy"] | {"height_scan": Obs(mapped_scan, mirror.SCAN, std=0.2)},
        "critic": _GROUPS["critic"]
        | {
            "height_scan": Obs(observations.height_scan, mirror.SCAN, noise=0.0, scale=8.0),
            "role": Obs(role, mirror.Mirror.signs(1, 1)),
        },
    },
    rewards=ROUGH_PROMPTS.rewards
    | {"progress": Reward(progress, 0.5), "stumble": Reward(stumble, -2.0)},
    truncations=ROUGH_PROMPTS.truncations
    | {"crossed": TermCfg(crossed), "aside": TermCfg(left_the_lane)},
)
