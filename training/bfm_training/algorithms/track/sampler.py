"""Adaptive sampling, after GMT (Chen et al., 2025).

Clips are cut into stretches. Episodes start more often in those where robots fall and, once none
does, in those that are tracked worst.
"""

import torch
from torch import Tensor

from bfm_training.algorithms.track.references import References
from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.runner.distributed import DistributedContext

STRETCH = 50  # frames
_CAUSE = 25  # frames by which the cause of a fall comes before it
_MEMORY = 40 * STRETCH  # steps in a stretch that weigh as much as all earlier ones
_POOR_ERROR = 0.15  # rad, mean over the joints
_LEAST = 0.1  # the weight of a mastered stretch, beside 1 for one that always fails


class Sampler(Saveable):
    saved = ("falls", "error")

    def __init__(self, references: References, adaptive: bool, dist: DistributedContext) -> None:
        self._references, self._adaptive, self._dist = references, adaptive, dist
        frames = torch.arange(len(references), device=references.device)
        self._stretch = ((frames - references.first) % STRETCH == 0).cumsum(0) - 1
        # What has not been tried counts as hard.
        self.falls = torch.ones(int(self._stretch[-1]) + 1, device=references.device)  # a pass
        self.error = torch.full_like(self.falls, _POOR_ERROR)
        self._refresh()

    @property
    def weight(self) -> Tensor:
        """How likely an episode is to start in each frame, up to a factor."""
        if not self._adaptive:
            return self._references.weight
        imprecision = (self.error / _POOR_ERROR).clamp(max=1) ** 5
        difficulty = _LEAST + self.falls.clamp(max=1) + 2 * _LEAST * imprecision
        return self._references.weight * difficulty[self._stretch]

    def draw(self, count: int, random: Draws) -> Tensor:
        return random.choice(self._cumulative, count)

    def learn(self, frames: Tensor, fell: Tensor, joint_error: Tensor) -> None:
        """Takes in the steps of all processes, so that all its samplers stay alike."""
        causes = (frames[fell] - _CAUSE).maximum(self._references.first[frames[fell]])
        tally = self.falls.new_zeros(3, len(self.falls))
        tally[0].index_add_(0, self._stretch[frames], torch.ones_like(joint_error))
        tally[1].index_add_(0, self._stretch[causes], torch.full_like(joint_error[fell], STRETCH))
        tally[2].index_add_(0, self._stretch[frames], joint_error)
        steps, falls, error = self._dist.sum(tally)
        self.falls = (_MEMORY * self.falls + falls) / (_MEMORY + steps)
        self.error = (_MEMORY * self.error + error) / (_MEMORY + steps)
        self._refresh()

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        super().load_state_dict(state)
        self._refresh()

    def _refresh(self) -> None:
        self._cumulative = self.weight.cumsum(0)
