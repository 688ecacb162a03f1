"""Some of a batch's robots, chosen without making a GPU wait for the host."""

import torch
from torch import Tensor

INDEXED_DEVICES = {"cpu"}  # where counting the chosen costs nothing, and saves work


class EnvIds:
    """Work for them has `count` rows: theirs alone on a CPU, and everyone's on a GPU.

    There `put` throws the others away, so one piece of code serves both. It is false only if
    there is known to be nothing to do.
    """

    def __init__(self, mask: Tensor, rows: Tensor | None = None) -> None:
        if rows is None and mask.device.type in INDEXED_DEVICES:
            rows = mask.nonzero()[:, 0]
        self.mask, self._rows = mask, rows
        self.count = len(mask if rows is None else rows)

    @classmethod
    def of(cls, env_ids: "EnvIds | Tensor", total: int) -> "EnvIds":
        """From indices, in their order."""
        if isinstance(env_ids, EnvIds):
            return env_ids
        none = torch.zeros(total, dtype=torch.bool, device=env_ids.device)
        return cls(none.index_fill(0, env_ids, True), env_ids)

    def __bool__(self) -> bool:
        return self.count > 0

    def take(self, values: Tensor) -> Tensor:
        """Rows of a tensor that has one for each robot. Do not write into them."""
        return values if self._rows is None else values.index_select(0, self._rows)

    def put(self, values: Tensor, rows: Tensor | float) -> Tensor:
        """A copy of `values` with new rows, or one number, for these robots."""
        mask = self.mask.view(-1, *[1] * (values.dim() - 1))
        if not isinstance(rows, Tensor):
            return values.masked_fill(mask, rows)
        if self._rows is None:
            return torch.where(mask, rows, values)
        return values.index_copy(0, self._rows, rows)

    def assign(self, owner: object, **rows: Tensor | float) -> None:
        """`put`s into attributes. Whoever holds the old tensors sees no change."""
        for name, new in rows.items():
            setattr(owner, name, self.put(getattr(owner, name), new))
