"""The task of the shipped adapter: to walk along paths on the floor."""

import numpy as np
import torch
from torch import Tensor

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.generative.route import (
    PATIENCE,
    SEARCHED,
    SPACING,
    Route,
    placed_at,
    random_waypoints,
)
from bfm_core.generative.tokens import FollowPath, path
from bfm_core.generative.tokens.layout import FRAME_RATE
from bfm_training.env.task import ObservationTerm, RewardTerm, TaskCfg, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp import actions, conditions, events, observations, terminations
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table, as_tensor

_AHEAD = Table(path.AHEAD)
_KNOTS = (10, 5, 27)  # of the grid of velocity prompts that a demonstration picks from
_FASTEST = np.array([[0.0, -0.2, -1.3], [path.SPEEDS[1], 0.2, 1.3]])


def random_path(rng: np.random.Generator) -> tuple[Array, float]:
    """Waypoints and a speed. Curves, and some with corners; some set off to the side or behind."""
    waypoints = random_waypoints(rng, rng.uniform(2.5, 9), rng.uniform(0.5, 1.2))
    if rng.random() < 0.25:
        headings = np.cumsum(rng.uniform(-2, 2, 4) * [0, 1, 1, 1])
        legs = rng.uniform(0.8, 2.2, (4, 1)) * np.c_[np.cos(headings), np.sin(headings)]
        waypoints = np.cumsum(legs, axis=0)
    heading = rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 else 0.0
    return placed_at(np.array([0, 0, heading]), waypoints), rng.uniform(*path.SPEEDS)


class PathCommand(conditions.ConditionCommand):
    """`FollowPath` for all robots at once. `ahead` (N, 4, 2) are points of each one's path."""

    TASK = FollowPath
    EMPHASIS = (1.4,) * 5 + (1.0,) * 5  # on the way to the path, and on its bearings

    def __init__(self, env: VecEnv, model: Model) -> None:
        super().__init__(env, model)
        grid = np.stack(np.meshgrid(*map(np.linspace, *_FASTEST, _KNOTS), indexing="ij"), axis=-1)
        velocities = grid.reshape(-1, 3)
        self._velocities = as_tensor(velocities, env.device)
        self._walks = as_tensor([model.velocity(*each) for each in velocities], env.device)

    def draw(self, rng: np.random.Generator) -> None:
        waypoints, speeds = zip(*(random_path(rng) for _ in range(self.env.count)), strict=True)
        routes = [Route.starting_at(np.zeros(3), each, False) for each in waypoints]
        ends = np.array([len(route.points) - 1 for route in routes])
        rows = np.arange(ends.max() + 1).clip(max=ends[:, None])
        points = [route.points[each] for route, each in zip(routes, rows, strict=True)]
        spacing = np.array([route.length for route in routes]) / ends
        self._points, self._ends, self._spacing, self._cruise = (
            as_tensor(each, self.env.device) for each in (points, ends, spacing, speeds)
        )
        self._at, self.done = torch.zeros_like(self._ends), self._ends < 0
        self._mark = self._waited = self._pace = torch.zeros_like(self._cruise)
        self._heed = 0.0

    def update(self, position: Tensor, heading: Tensor) -> None:
        searched = torch.linspace(
            0, SEARCHED, round(2 * SEARCHED / SPACING), device=position.device
        )
        indices, points = self._beyond(searched)
        away, nearest = (points - position[:, None]).norm(dim=2).min(dim=1)
        before, self._at = self._at, indices.gather(1, nearest[:, None])[:, 0]
        pace = (self._at - before) * self._spacing * FRAME_RATE
        self._pace = self._pace.lerp(pace, path.PACE_WEIGHT)
        progress, remaining = self._at * self._spacing, (self._ends - self._at) * self._spacing
        self.done = self.done | (remaining < path.ARRIVED + path.COASTING * self._pace)
        headway = progress > self._mark + path.HEADWAY
        self._mark = torch.where(headway, progress, self._mark)
        self._waited = (self._waited + 1 / FRAME_RATE) * ~headway
        self.failed = ((away > path.LOST) | (self._waited > PATIENCE)) & ~self.done

        points = self._beyond(_AHEAD.on(position.device))[1]
        self.ahead = quaternions.yawed(points - position[:, None], -heading)
        braked = (2 * path.BRAKING * remaining).sqrt().clamp(min=path.SPEEDS[0])
        self.speed = self._cruise.minimum(braked)
        bearings = self.ahead[:, 1:, 1].atan2(self.ahead[:, 1:, 0])
        self._heed = min(self._heed + 1 / (FRAME_RATE * path.SETTING_OFF), 1.0)
        self.condition = path.encoded(self.ahead[:, 0], bearings, self.speed, self._heed, torch)

    def demonstrate(self) -> Tensor:
        """Pure pursuit, by the nearest velocity prompt."""
        bearing = self.ahead[:, 1, 1].atan2(self.ahead[:, 1, 0])
        forward = self.speed * bearing.cos().clamp(min=0) ** 2
        wanted = torch.stack([forward, self.ahead[:, 0, 1], 2 * bearing], dim=1)
        return self._walks[torch.cdist(wanted, self._velocities).argmin(dim=1)]

    def _beyond(self, metres: Tensor) -> tuple[Tensor, Tensor]:
        steps = (metres / self._spacing[:, None]).ceil().long()
        indices = (self._at[:, None] + steps).minimum(self._ends[:, None])
        return indices, self._points.gather(1, indices[..., None].expand(-1, -1, 2))


def _direction(env: VecEnv) -> Tensor:
    return torch.nn.functional.normalize(env.command.ahead[:, 1], dim=1)


def paced(env: VecEnv) -> Tensor:
    """For going along the path at the speed."""
    speed = (env.state.to_heading_frame(env.state.qvel[:, :2]) * _direction(env)).sum(dim=1)
    return (-((speed - env.command.speed) / 0.35).square()).exp()


def on_path(env: VecEnv) -> Tensor:
    return (0.3 + 0.7 * paced(env)) / (1 + (env.command.ahead[:, 0].norm(dim=1) / 0.12).square())


def facing(env: VecEnv) -> Tensor:
    return (1 + _direction(env)[:, 0]) / 2


PATH = TaskCfg(
    name="path",
    command=TermCfg(PathCommand),
    action=TermCfg(actions.latents),
    observations={
        "proprio": {"proprio": ObservationTerm(observations.last_readings)},
        "features": {"features": ObservationTerm(observations.features)},
    },
    rewards={
        "on_path": RewardTerm(on_path, 0.5),
        "paced": RewardTerm(paced, 0.3),
        "facing": RewardTerm(facing, 0.2),
    },
    terminations={"fallen": TermCfg(terminations.fallen), "failed": TermCfg(conditions.failed)},
    truncations={"done": TermCfg(conditions.done)},
    events={"push": TermCfg(events.push, interval=10 * FRAME_RATE, speed=(0.17, 0.5))},
)
