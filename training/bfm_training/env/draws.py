"""Random numbers on a device, from a stream of their own that can be saved."""

import torch
from torch import Tensor


class Draws:
    def __init__(self, seed: int, device: torch.device | str = "cpu") -> None:
        self.device = torch.device(device)
        self.generator = torch.Generator(self.device).manual_seed(seed)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        values = torch.empty(shape, device=self.device)
        return values.uniform_(low, high, generator=self.generator)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.device)

    def integers(self, low: int, high: int, *shape: int) -> Tensor:
        """From `low` up to but without `high`."""
        return torch.randint(low, high, shape, generator=self.generator, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0.0, 1.0, *shape) < probability

    def choice(self, cumulative_weights: Tensor, count: int) -> Tensor:
        """Indices, each as likely as its weight. Long tables of weights need float64."""
        shares = cumulative_weights.new_empty(count).uniform_(generator=self.generator)
        total = cumulative_weights[-1]
        chosen = torch.searchsorted(cumulative_weights, shares * total, right=True)
        return chosen.clamp(max=len(cumulative_weights) - 1)

    def state_dict(self) -> dict[str, Tensor]:
        return {"generator": self.generator.get_state()}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Each kind of device has its own generator: another's state can only seed this one."""
        saved = state["generator"].cpu()
        if saved.shape == self.generator.get_state().shape:
            self.generator.set_state(saved)
        else:
            self.generator.manual_seed(hash(tuple(saved.tolist())))
