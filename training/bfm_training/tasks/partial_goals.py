"""The task of `inpainting`: references, with all of each hidden but what a user might give."""

from enum import IntEnum

import numpy as np
import torch
from torch import Tensor

from bfm_core import Model, robot
from bfm_core.generative.inpainting.contract import GOAL, LEAD, LONGEST_WAIT, PROPRIO, walking_share
from bfm_core.generative.inpainting.points import BODIES, LEFT_FOOT, PELVIS
from bfm_core.model.features import FEATURES
from bfm_training.bounds import Positive
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.task import ObservationTerm as Obs
from bfm_training.env.task import TaskCfg, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.generative.vocabulary import ACTIVITIES
from bfm_training.mdp import actions, events, terminations
from bfm_training.mdp.commands import MotionCommand
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.motion_lib.partial_goals import GoalSource as Source
from bfm_training.motion_lib.sampler import MotionSampler
from bfm_training.sim.tables import Table, as_tensor


class Given(IntEnum):
    STREAM = 0  # points that move at every step
    POINTS = 1  # points at a time to come
    KEYFRAME = 2
    TEXT = 3  # and nothing else


_SOURCE_SHARES = (0.39, 0.2, 0.38, 0.03)
_GIVEN_SHARES = Table(  # a row for each source
    [[0.08, 0.12, 0.45, 0.35], [0.55, 0.1, 0.1, 0.25], [0.4, 0.5, 0.1, 0], [0.3, 0.5, 0.2, 0]]
)
_THREE_POINTS = Table([1, 0, 1, 1, 0, 0])
_LEAD = round(LEAD * robot.CONTROL_RATE)
_SPACINGS = (12, round(LONGEST_WAIT * robot.CONTROL_RATE))  # frames between a clip's targets
_EPISODE = (100, 300)  # frames
_TARGET_NOISE = 0.003  # m at most, as a tracker has
_WALKS, _WALKING_SHARE = 64, 0.3  # velocities to choose from, and of the steered episodes
_GUIDED_SHARE = 0.3  # of the clips whose latents come from the encoder, and not from the prior


class PartialGoalCommand(MotionCommand):
    """`frames` are those whose latents should come next. `last` and `before` are the two that came.

    `scales` are the mean and the scale of the features that a latent begins with.
    """

    saved = (
        *MotionCommand.saved,
        *("given", "steered", "guided", "last", "before", "_walk", "_start", "_spacing"),
        *("_shown", "_pointed", "_mentioned", "_jitter"),
    )

    def __init__(
        self, env: VecEnv, library: MotionLibrary, model: Model, scales: tuple[Tensor, Tensor]
    ) -> None:
        super().__init__(env, library, MotionSampler(library, _EPISODE[1], shares=_SOURCE_SHARES))
        self.sampler.set_pool("all", library.last - library.frames > _EPISODE[0] // 4)
        self._columns, self._scales, count = library.columns, scales, env.count
        self.given = self._walk = self._start = self._spacing = self.frames
        self.steered = self.guided = self._pointed = self.frames > 0
        self._shown = self.steered.new_zeros(count, len(BODIES), 2)
        self._mentioned = self._columns["labels"][self.frames]
        self.last = self.before = self._columns["z"][self.frames]
        self._jitter = self.last.new_zeros(count, 1, 1)
        velocities = np.random.default_rng(0).uniform([-0.5, -0.3, -1], [0.9, 0.3, 1], (_WALKS, 3))
        velocities[0] = 0
        walks = np.array([model.velocity(*each) for each in velocities]) - model.stand
        self._velocities, self._walks = (as_tensor(v, env.device) for v in (velocities, walks))

    @property
    def answer(self) -> Tensor:
        return self._columns["z"][self.frames]

    def feature(self, z: Tensor, name: str) -> Tensor:
        part, (mean, scale) = FEATURES[name], self._scales
        return z[:, part] * scale[part] + mean[part]

    def take(self, z: Tensor) -> Tensor:
        """Takes the network's latents, and returns those before, which are followed now."""
        followed = self.last + self._walking_share() * self._walks[self._walk]
        self.before, self.last = self.last, z
        return followed

    def advance(self) -> None:
        super().advance()
        self.frames = self.frames + 1

    def reset(self, ids: EnvIds) -> tuple[Tensor, Tensor]:
        library, rng, count, device = self.library, self.rng, ids.count, self.env.device
        frames = self.sampler.sample(count, rng)
        source, z = library.kind[frames], self._columns["z"][frames]
        shares = _GIVEN_SHARES.on(device)[source].cumsum(1)
        given = (rng.uniform(0, 1, count, 1) > shares[:, :-1]).sum(1)
        planted, keyed = (source == Source.MIME) | (source == Source.REACH), given == Given.KEYFRAME
        steered = planted & ~(keyed & (source == Source.REACH) & rng.chance(0.6, count))
        # Without a foot among them, points are met from where the robot stands.
        some = rng.chance(0.5, count, len(BODIES))
        some[:, LEFT_FOOT] |= ~some[:, LEFT_FOOT + 1]
        spoken = (given == Given.TEXT) | rng.chance(0.2, count)
        upper = _THREE_POINTS.on(device) * (some | ~(spoken | keyed)[:, None]) > 0
        shown = torch.where(planted[:, None], upper, some)[..., None].repeat(1, 1, 2)
        shown[:, PELVIS, 0] = False
        mentioned = rng.chance(0.6, count, self._mentioned.shape[1]) & rng.chance(0.5, count, 1)
        mentioned[:, : len(ACTIVITIES)] = True
        captured = (source == Source.CLIP) & rng.chance(_GUIDED_SHARE, count)
        ids.assign(
            self,
            frames=frames + 1,
            steps_left=rng.integers(*_EPISODE, count).minimum(library.last[frames] - frames) - 1,
            given=given,
            steered=steered,
            guided=captured | (given == Given.TEXT),
            last=z,
            before=z,
            _walk=rng.integers(1, _WALKS, count) * (steered & rng.chance(_WALKING_SHARE, count)),
            _start=frames,
            _spacing=rng.integers(*_SPACINGS, 2, count).float().mean(0).long(),
            _shown=shown,
            _pointed=(given <= Given.POINTS) | (keyed & rng.chance(0.2, count)),
            _mentioned=mentioned & spoken[:, None],
            _jitter=rng.uniform(-_TARGET_NOISE, _TARGET_NOISE, count, 1, 1).relu(),
        )
        return self.states(frames)

    def text(self) -> Tensor:
        return (self._columns["labels"][self.frames] & self._mentioned).float()

    def goal(self) -> Tensor:
        """(N, GOAL.size)."""
        library, columns, frames = self.library, self._columns, self.frames
        source, last = library.kind[frames], library.last[frames]
        scripted, soon = source >= Source.REACH, (frames + _LEAD).minimum(last)
        passed = (soon - 1 - self._start).div(self._spacing, rounding_mode="floor").clamp(min=0)
        before, stop = self._start + passed * self._spacing, library.first[frames]
        stop = stop + columns["due"][frames]
        due = torch.where(scripted, stop, (before + self._spacing).minimum(last))
        streams = self.given == Given.STREAM
        due = torch.where(streams, soon, due)
        wait = ((due - frames) / robot.CONTROL_RATE).clamp(LEAD, LONGEST_WAIT)[:, None]

        shown = torch.where(scripted[:, None, None], columns["shown"][frames], self._shown)
        points = columns["targets"][due]
        speeds = (points - columns["targets"][due - 1]) * robot.CONTROL_RATE
        noise = self._jitter * self.rng.normal(*points.shape) * streams[:, None, None]
        keyed = (self.given == Given.KEYFRAME)[:, None]
        parts = {
            "points": points + noise,
            "point_speeds": speeds * streams[:, None, None] + 20 * noise,
            "shown": (shown & self._pointed[:, None, None]).float(),
            "waits": wait.expand(-1, len(BODIES)),
            "keyframe": columns["keyframes"][due],
            "travel": self._travel(before, due) * (keyed & (source == Source.CLIP)[:, None]),
            "key_wait": wait * keyed,
            "velocity": self._walking_share() * self._velocities[self._walk],
            "steered": self.steered[:, None].float(),
        }
        return torch.cat([parts[name].flatten(1) for name in GOAL.sizes], dim=1)

    def _walking_share(self) -> Tensor:
        return walking_share(self.feature(self.last, "height"))

    def _travel(self, start: Tensor, end: Tensor) -> Tensor:
        """`contract.travel_between` two frames."""
        places = self._columns["places"]
        x, y, turn = (places[end] - places[start]).unbind(1)
        turn = (turn + torch.pi) % (2 * torch.pi) - torch.pi
        heading = places[start, 2] + turn / 2
        cos, sin = heading.cos(), heading.sin()
        moved = torch.stack([cos * x + sin * y, cos * y - sin * x, turn], dim=1)
        return moved * robot.CONTROL_RATE / (end - start).clamp(min=1)[:, None]


def delayed_latent(env: VecEnv, z: Tensor) -> None:
    """As in the controller, which answers a state before it runs the network."""
    actions.latents(env, env.command.take(z)[:, None])


def proprio(env: VecEnv) -> Tensor:
    return env.proprio[:, : PROPRIO.size]  # a frame begins so, and the legs' speeds come first


def goal(env: VecEnv) -> Tensor:
    return env.command.goal()


def text(env: VecEnv) -> Tensor:
    return env.command.text()


def strayed(env: VecEnv, *, joint_error: Positive = 0.5) -> Tensor:
    """The latent's own angles are this far from the answer's on average, in rad."""
    command = env.command
    wanted, given = (command.feature(z, "joint_angles") for z in (command.answer, command.last))
    return (given - wanted).abs().mean(dim=1) > joint_error


PARTIAL_GOALS = TaskCfg(
    name="partial-goals",
    command=TermCfg(PartialGoalCommand),
    action=TermCfg(delayed_latent),
    observations={each.__name__: {each.__name__: Obs(each)} for each in (proprio, goal, text)},
    terminations={"fallen": TermCfg(terminations.fallen)},
    truncations={"time_out": TermCfg(terminations.time_out), "strayed": TermCfg(strayed)},
    events={"push": TermCfg(events.push, interval=300, speed=(0.0, 0.6))},
)
