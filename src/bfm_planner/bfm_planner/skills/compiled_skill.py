"""A compiled skill is one model's latents for one side of a skill."""

from dataclasses import dataclass, replace

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE

_SEAM = 15  # control steps in which a repeated skill leads from its end back to its start
_LONG_ROUND = 3.0  # s; a longer round is broken off on time, and a shorter one is finished


@dataclass(frozen=True)
class CompiledSkill:
    """`latents` (T, D) has a row for every 20 ms. `blend` is the seconds to lead in and out.

    `loop` gives the rows that can be repeated without a seam.
    """

    latents: Array
    blend: float
    loop: tuple[int, int] | None = None

    @property
    def seconds(self) -> float:
        return len(self.latents) / CONTROL_RATE

    def lasting(self, seconds: float) -> "CompiledSkill":
        """Repeated, or cut short, to about this time. A single row needs neither."""
        rows, wanted = self.latents, max(round(seconds * CONTROL_RATE), 2)
        if len(rows) == 1:
            return self
        if self.loop:
            start, end = self.loop
            cycle = rows[start:end]
        else:
            end = len(rows)
            cycle = np.vstack([np.linspace(rows[-1], rows[0], _SEAM), rows])
        rounds = (wanted - len(rows)) / len(cycle)
        is_cut = rounds < -0.5 or len(cycle) > _LONG_ROUND * CONTROL_RATE
        count = max(int(np.ceil(rounds) if is_cut else round(rounds)), 0)
        longer = np.vstack([rows[:end], *[cycle] * count, rows[end:]])
        return replace(self, latents=longer[:wanted] if is_cut else longer, loop=None)

    def laid_over(self, other: "CompiledSkill", stand: Array) -> "CompiledSkill":
        """Both at once: latents are means of a state's features, so their differences add."""
        length = max(len(self.latents), len(other.latents))
        mine, theirs = (
            compiled.latents[np.minimum(np.arange(length), len(compiled.latents) - 1)]
            for compiled in (self, other)
        )
        return CompiledSkill(theirs + mine - stand, max(self.blend, other.blend))
