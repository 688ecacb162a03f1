"""An endless motion for each robot: bouts of one activity, spliced from the library's clips."""

import torch
from torch import Tensor

from bfm_core.generative.tokens.layout import FRAME_RATE, FRAME_STEPS
from bfm_core.rollout import steps_in
from bfm_training.algorithms.tokens.library import Library
from bfm_training.algorithms.tokens.tokeniser import IMPORTANCE
from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.sim.tables import Table

_BOUT = (4.0, 14.0)  # s
_CANDIDATES = 24  # a splice goes to the likest of so many steps
_AHEAD = steps_in(0.8)  # that must be playable after a splice
_FADE = steps_in(0.5)  # over which a splice's jump is spread
_BLAMED = steps_in(1.2)  # before a fall
_IMPORTANCE = Table(IMPORTANCE)


class Playlist(Saveable):
    """Splices teach the way from any state into any activity, which no clip shows."""

    saved = ("_random", "_at", "_group", "_left", "_jump", "_since", "_played")

    def __init__(self, library: Library, count: int, seed: int) -> None:
        self._library, device = library, library.latents.device
        self._random = Draws(seed, device)
        self._at, self._group, self._left, self._since = (
            torch.zeros(count, dtype=torch.long, device=device) for _ in range(4)
        )
        self._played = library.latents[self._at]
        self._jump = torch.zeros_like(self._played)
        self._order = library.group.argsort(stable=True)

    def restart(self, env_ids: Tensor) -> None:
        """From the stand."""
        self._played[env_ids], self._left[env_ids] = self._library.latents[0], 0

    def avoid(self, env_ids: Tensor) -> None:
        """Never again plays what these robots just did, unless a splice may be to blame."""
        for at in self._at[env_ids[self._since[env_ids] > _BLAMED + _FADE]].tolist():
            self._library.playable[at - _BLAMED : at] = False

    def next_frame(self) -> tuple[Tensor, Tensor]:
        """Latents (N, FRAME_STEPS, latent), and their captions (N, labels)."""
        library = self._library
        ending = ~library.playable[library.steps(self._at, FRAME_STEPS)].all(dim=1)
        self._splice((ending | (self._left <= 0)).nonzero()[:, 0])
        steps = library.steps(self._at, FRAME_STEPS + 1)
        since = self._since[:, None] + torch.arange(1, FRAME_STEPS + 1, device=steps.device)
        share = (since / _FADE).clamp(max=1)[..., None]
        latents = library.latents[steps[:, :-1]] + self._jump[:, None] * (
            1 - share**2 * (3 - 2 * share)
        )
        self._at, self._since, self._left = (
            steps[:, -1].clone(),
            since[:, -1].clone(),
            self._left - 1,
        )
        self._played = latents[:, -1].clone()
        return latents, library.captions[steps[:, 0]]

    def _splice(self, env_ids: Tensor) -> None:
        if not len(env_ids):
            return
        library, random = self._library, self._random
        starts = self._order[library.playable[self._order]]
        sizes = library.group[starts].bincount()
        new = env_ids[self._left[env_ids] <= 0]
        # As in a data set, an activity's share grows with the square root of its length.
        self._group[new] = random.choice(sizes.double().sqrt().cumsum(0), len(new))
        self._left[new] = (random.uniform(*_BOUT, len(new)) * FRAME_RATE).long()

        group = self._group[env_ids, None].clamp(max=len(sizes) - 1)
        within = (random.uniform(0, 1, len(env_ids), _CANDIDATES) * sizes[group]).long()
        candidates = starts[((sizes.cumsum(0) - sizes)[group] + within).clamp(max=len(starts) - 1)]
        jumps = self._played[env_ids, None] - library.latents[candidates]
        cost = jumps.square() @ _IMPORTANCE.on(jumps.device)
        cost += 1e4 * ~library.playable[library.steps(candidates, _AHEAD)].all(dim=-1)
        best = torch.arange(len(env_ids), device=env_ids.device), cost.argmin(dim=1)
        self._at[env_ids], self._jump[env_ids], self._since[env_ids] = (
            candidates[best],
            jumps[best],
            0,
        )
