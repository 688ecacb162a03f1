"""Deals references to the robots, and hides all of each but what a user might have given."""

from enum import IntEnum

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.generative.inpainting.contract import GOAL, LEAD, LONGEST_WAIT
from bfm_core.generative.inpainting.points import BODIES, LEFT_FOOT, PELVIS
from bfm_training.algorithms.cvae.references import Kind, References
from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.generative.vocabulary import ACTIVITIES
from bfm_training.sim.tables import Table


class Given(IntEnum):
    STREAM = 0  # points that move at every step
    POINTS = 1  # points at a time to come
    KEYFRAME = 2
    TEXT = 3  # and nothing else


_KIND_SHARES = Table([0.39, 0.2, 0.38, 0.03])
_GIVEN_SHARES = Table(  # a row for each Kind
    [[0.08, 0.12, 0.45, 0.35], [0.55, 0.1, 0.1, 0.25], [0.4, 0.5, 0.1, 0], [0.3, 0.5, 0.2, 0]]
)
_THREE_POINTS = Table([1, 0, 1, 1, 0, 0])
_LEAD = round(LEAD * robot.CONTROL_RATE)
_SPACINGS = (12, round(LONGEST_WAIT * robot.CONTROL_RATE))  # frames between a clip's targets
_EPISODE = (100, 300)  # frames
_TARGET_NOISE = 0.003  # m at most, as a tracker has


class Masks(Saveable):
    """`frame` is the row of the references that each robot's next latent should be."""

    saved = (
        *("frame", "given", "steered", "_start", "_end", "_spacing"),
        *("_shown", "_pointed", "_mentioned", "_jitter"),
    )

    def __init__(self, references: References, count: int, random: Draws) -> None:
        self._references, self._random, device = references, random, random.device
        weight, kind = references.weight, references.kind
        room = references.last - torch.arange(len(references), device=device) > _EPISODE[0] // 4
        totals = weight.new_zeros(len(Kind)).index_add_(0, kind, weight * room)
        self._odds = (weight * room * (_KIND_SHARES.on(device) / totals)[kind]).cumsum(0)
        self.frame, self.given, self._start, self._end, self._spacing = torch.zeros(
            5, count, dtype=torch.long, device=device
        ).unbind()
        self.steered = torch.zeros(count, dtype=torch.bool, device=device)
        self._pointed = self.steered.clone()
        self._shown = torch.zeros(count, len(BODIES), 2, dtype=torch.bool, device=device)
        self._mentioned = torch.zeros_like(references.labels[:1]).repeat(count, 1)
        self._jitter = torch.zeros(count, 1, 1, device=device)

    @property
    def kind(self) -> Tensor:
        return self._references.kind[self.frame]

    @property
    def over(self) -> Tensor:
        return self.frame >= self._end

    def deal(self, env_ids: Tensor) -> None:
        references, random, count = self._references, self._random, len(env_ids)
        frame = random.choice(self._odds, count)
        kind = references.kind[frame]
        shares = _GIVEN_SHARES.on(random.device)[kind].cumsum(1)
        given = (random.uniform(0, 1, count, 1) > shares[:, :-1]).sum(1)
        self.frame[env_ids], self._start[env_ids], self.given[env_ids] = frame, frame, given
        self._end[env_ids] = (frame + random.integers(*_EPISODE, count)).minimum(
            references.last[frame]
        )
        self._spacing[env_ids] = random.integers(*_SPACINGS, 2, count).float().mean(0).long()
        planted = (kind == Kind.MIME) | (kind == Kind.REACH)
        keyed = given == Given.KEYFRAME
        free_to_step = keyed & (kind == Kind.REACH) & random.chance(0.6, count)
        self.steered[env_ids] = planted & ~free_to_step

        # Without a foot among them, points are met from where the robot stands.
        some = random.chance(0.5, count, len(BODIES))
        some[:, LEFT_FOOT] |= ~some[:, LEFT_FOOT + 1]
        spoken = (given == Given.TEXT) | random.chance(0.2, count)
        upper = _THREE_POINTS.on(random.device) * (some | ~(spoken | keyed)[:, None]) > 0
        shown = torch.where(planted[:, None], upper, some)[..., None].repeat(1, 1, 2)
        shown[:, PELVIS, 0] = False
        self._shown[env_ids] = shown
        self._pointed[env_ids] = (given <= Given.POINTS) | (keyed & random.chance(0.2, count))

        mentioned = random.chance(0.6, count, self._mentioned.shape[1])
        mentioned &= random.chance(0.5, count, 1)
        mentioned[:, : len(ACTIVITIES)] = True
        self._mentioned[env_ids] = mentioned & spoken[:, None]
        self._jitter[env_ids] = random.uniform(-_TARGET_NOISE, _TARGET_NOISE, count, 1, 1).relu()

    def text(self) -> Tensor:
        return (self._references.labels[self.frame] & self._mentioned).float()

    def goal(self, velocity: Tensor) -> Tensor:
        """(N, GOAL.size), given the walk (N, 3) that each robot is to add."""
        references, frame = self._references, self.frame
        scripted, last = self.kind >= Kind.REACH, references.last[frame]
        soon = (frame + _LEAD).minimum(last)
        passed = (soon - 1 - self._start).div(self._spacing, rounding_mode="floor").clamp(min=0)
        before = self._start + passed * self._spacing
        due = torch.where(scripted, references.due[frame], (before + self._spacing).minimum(last))
        streams = self.given == Given.STREAM
        due = torch.where(streams, soon, due)
        wait = ((due - frame) / robot.CONTROL_RATE).clamp(LEAD, LONGEST_WAIT)[:, None]

        shown = torch.where(scripted[:, None, None], references.shown[frame], self._shown)
        shown = shown & self._pointed[:, None, None]
        points = references.targets[due]
        speeds = (points - references.targets[due - 1]) * robot.CONTROL_RATE
        noise = self._jitter * self._random.normal(*points.shape) * streams[:, None, None]
        keyed = (self.given == Given.KEYFRAME)[:, None]
        travels = keyed & (self.kind == Kind.CLIP)[:, None]
        parts = {
            "points": points + noise,
            "point_speeds": speeds * streams[:, None, None] + 20 * noise,
            "shown": shown.float(),
            "waits": wait.expand(-1, len(BODIES)),
            "keyframe": references.keyframes[due],
            "travel": self._travel(before, due) * travels,
            "key_wait": wait * keyed,
            "velocity": velocity,
            "steered": self.steered[:, None].float(),
        }
        return torch.cat([parts[name].flatten(1) for name in GOAL.sizes], dim=1)

    def _travel(self, start: Tensor, end: Tensor) -> Tensor:
        """`contract.travel_between` two frames."""
        places = self._references.places
        x, y, turn = (places[end] - places[start]).unbind(1)
        turn = (turn + torch.pi) % (2 * torch.pi) - torch.pi
        heading = places[start, 2] + turn / 2
        cos, sin = heading.cos(), heading.sin()
        moved = torch.stack([cos * x + sin * y, cos * y - sin * x, turn], dim=1)
        return moved * robot.CONTROL_RATE / (end - start).clamp(min=1)[:, None]
