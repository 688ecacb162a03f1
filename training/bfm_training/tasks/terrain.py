"""All of `rough-prompts` with loads, a crooked IMU and long delays, and walks over terrain."""

from dataclasses import replace

import torch
from torch import Tensor

from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_core.world import SCAN_POINTS
from bfm_training import mirror
from bfm_training.bounds import Count, Share, StepRange
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.foot_scan import FootScan
from bfm_training.env.inputs import HEIGHT_SCAN
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.task import ObservationTerm as Obs
from bfm_training.env.task import RewardTerm as Reward
from bfm_training.env.task import TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import events, observations, rewards, terminations
from bfm_training.mdp.prompts import PromptCommand
from bfm_training.motion_lib.library import MotionLibrary, PromptKind
from bfm_training.motion_lib.prompts import STAND
from bfm_training.networks.encoder import LATENT
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table, as_tensor
from bfm_training.tasks import course
from bfm_training.tasks.prompts import ROUGH_PROMPTS

_STOP, _ANY_WAY, _ANY_PROMPT = 0.11, 0.18, 0.21  # cumulative shares; the rest lead forward
_STEERING, _MOST_TURNING = 1.8, 0.5  # 1/s and rad/s, as the planner steers
_MOST_ASKEW, _SWERVED, _SIDEWAYS = 0.45, 0.9, 1.3  # rad
_WALKER_PUSHES = 0.25  # of the others'
_UNTRIED, _FORGETTING, _LEAST_ODDS = 0.2, 0.1, 0.06  # a success; an episode's share in it
_TOE_ROOM, _BEFORE_A_TOE = 0.025, Table([[[-0.03, 0.0], [0.06, 0.0], [0.2, 0.0]]])  # m
_IN_A_STRIDE = Table((SCAN_POINTS[:, 0] < 0.41) * 1.0)
_ARCH = Table([[0.85, 0.15], [0.25, 0.75]])  # two points between heel and toe
_UNEVEN = 0.04  # m


class TerrainCommand(PromptCommand):
    """The `walkers` mostly walk and stop, on the course. The others get any prompt, far from it.

    Those that go forward are steered to their `course`, in rad.
    The curriculum draws most often the spawns whose `success` is near a half.
    """

    saved = (*PromptCommand.saved, "success", "course", "_spawn")

    def __init__(
        self,
        env: VecEnv,
        library: MotionLibrary,
        latents: Tensor,
        *,
        walker_share: Share = 0.4,
        episode_steps: Count = 450,
        prompt_steps: StepRange = (75, 250),
    ) -> None:
        settings = ROUGH_PROMPTS.command.settings
        settings = settings | {"episode_steps": episode_steps, "prompt_steps": prompt_steps}
        super().__init__(env, library, latents, **settings)
        self.walkers = env.robots.all_env_ids < walker_share * env.count
        self.success = torch.full_like(env.robots.ground.spawns[:, 0], _UNTRIED)
        self._spawn = torch.zeros_like(self.frames)
        forward, left, turning = library.clip_means(library.features[:, mirror.VELOCITY_FEATURES]).T
        upright = (library.kind == PromptKind.GAIT) & (library.features[library.first, 0] > 0.71)
        straight = upright & (left.abs() < 0.15) & (turning.abs() < 0.15)
        self._is_forward = straight & (forward > 0.25) & (forward < 0.8)
        self.sampler.set_pool("forward", self._is_forward)
        self.sampler.set_pool("any way", upright & (forward.hypot(left) + turning.abs() / 2 < 0.6))
        self.foot_scan = FootScan().to(env.device)
        self.course = torch.zeros_like(self.share)
        gentle = upright & (turning.abs() < 2 * _MOST_TURNING)
        turn = turning[gentle] @ latents[gentle] / turning[gentle].square().sum().clamp(min=1e-6)
        mirrored = turn[as_tensor(LATENT.source, env.device)] * as_tensor(LATENT.sign, env.device)
        self._turn = (turn - mirrored) / 2  # what 1 rad/s adds to a latent

    @property
    def on_level_ground(self) -> Tensor:
        return ~self.walkers

    @property
    def is_steered(self) -> Tensor:
        return self.walkers & self._is_forward[self.frames]

    @property
    def swerve(self) -> Tensor:
        """To the left of the course, in rad."""
        return (self.env.state.heading - self.course) * self.is_steered

    @property
    def latent(self) -> Tensor:
        return super().latent + self._steering[:, None] * self._turn

    @property
    def _steering(self) -> Tensor:
        return (-_STEERING * self.swerve).clamp(-_MOST_TURNING, _MOST_TURNING)

    def features(self, ahead: int = 0, window: int = 1) -> Tensor:
        features = super().features(ahead, window)
        features[:, mirror.VELOCITY_FEATURES[2]] += self._steering
        return features

    def play(self) -> None:
        super().play()
        holds = self.is_steered & (self.env.episode_length > 1)
        self.course = self.course.where(
            holds, self.env.state.heading.clamp(-_MOST_ASKEW, _MOST_ASKEW)
        )

    @property
    def push_scale(self) -> Tensor:
        return super().push_scale * (1 - (1 - _WALKER_PUSHES) * self.walkers)

    def reset(self, ids: EnvIds) -> tuple[Tensor, Tensor]:
        (qpos, qvel), rng, count = super().reset(ids), self.rng, ids.count
        on_course, walks = (qpos.clone(), qvel.clone()), ids.take(self.walkers)[:, None]
        odds = self.success * (1 - self.success) + _LEAST_ODDS * (0.2 + self.success)
        ids.assign(self, _spawn=(spawn := rng.choice(odds.cumsum(0), count)))
        events.place(self.env, *on_course, spawn, scatter=0.15, askew=_MOST_ASKEW)
        qpos[:, 0] = course.LEVEL_GROUND
        return on_course[0].where(walks, qpos), on_course[1].where(walks, qvel)

    def resample(self, terminated: Tensor, truncated: Tensor) -> tuple[Tensor, Tensor]:
        went_well = ~terminated & (progress(self.env) > 0.4)
        ended, cut = super().resample(terminated, truncated)
        change = (ended & self.walkers) * (went_well.float() - self.success[self._spawn])
        self.success = self.success.index_add(0, self._spawn, _FORGETTING * change).clamp(0, 1)
        return ended, cut

    def _drawn(self, ids: EnvIds, frames: Tensor) -> Tensor:
        luck = self.rng.uniform(0, 1, ids.count)
        walks = self.sampler.sample(ids.count, self.rng, "forward")
        for below, pool in ((_ANY_PROMPT, "entries"), (_ANY_WAY, "any way")):
            walks = self.sampler.sample(ids.count, self.rng, pool).where(luck < below, walks)
        return walks.masked_fill(luck < _STOP, STAND).where(ids.take(self.walkers), frames)


def _leeway(env: VecEnv) -> Tensor:
    """A factor on the errors of the legs, whose reference walks on a level floor."""
    uneven = (env.state.height_scan.abs() * _IN_A_STRIDE.on(env.device)).amax(dim=1)
    return 1 - 0.6 * (uneven / (2 * _UNEVEN)).clamp(max=1)


def leg_error(env: VecEnv) -> Tensor:
    return rewards.leg_error(env) * _leeway(env)


def feet_error(env: VecEnv) -> Tensor:
    return rewards.feet_error(env) * _leeway(env)


def mean_velocity_error(env: VecEnv) -> Tensor:
    return rewards.mean_velocity_error(env) * _leeway(env)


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


_GROUPS, _REWARDS = ROUGH_PROMPTS.observations, ROUGH_PROMPTS.rewards
TERRAIN = replace(
    ROUGH_PROMPTS,
    name="terrain",
    world=course.COURSE,
    command=TermCfg(TerrainCommand),
    randomisation=Randomisation(hand_load=2.2, imu_error=0.08, long_delay_share=0.08),
    observations=_GROUPS
    | {
        "policy": _GROUPS["policy"]
        | {"height_scan": Obs(observations.mapped_scan, *HEIGHT_SCAN, blind_share=0.3)},
        "critic": _GROUPS["critic"]
        | {
            "height_scan": Obs(observations.height_scan, mirror.SCAN),
            "is_walker": Obs(is_walker, mirror.SCALAR),
            "foot_scan": Obs(foot_scan, FootScan.mirror),
            "heading": Obs(heading, mirror.Mirror.signs(-1, -1)),
        },
    },
    rewards=_REWARDS
    | {
        "legs": Reward(leg_error, **_REWARDS["legs"].settings),
        "feet": Reward(feet_error, **_REWARDS["feet"].settings),
        "mean_velocity": Reward(mean_velocity_error, **_REWARDS["mean_velocity"].settings),
        "mean_yaw_rate": _REWARDS["mean_yaw_rate"].replace(weight=(0.06, 0.2, 0.1, 0)),
        "action_rate": _REWARDS["action_rate"].replace(weight=-1.2),
        "progress": Reward(progress, 0.7),
        "haste": Reward(haste, -0.8),
        "swerve": Reward(swerve, -0.6),
        "fell": Reward(fell, -60.0),
        "stumble": Reward(stumble, -5.0),
        "clearance": Reward(clearance, 0.25),
        "overhang": Reward(overhang, -0.15),
    },
    terminations=ROUGH_PROMPTS.terminations
    | {"stalled": TermCfg(stalled), "swerved": TermCfg(swerved)},
    truncations=ROUGH_PROMPTS.truncations
    | {"crossed": TermCfg(crossed), "aside": TermCfg(left_the_lane)},
)
