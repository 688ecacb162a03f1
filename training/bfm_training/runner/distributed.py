"""The processes of one run, as torchrun starts them. One may be alone."""

import atexit
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor, nn

from bfm_core import InputError


@dataclass(frozen=True)
class DistributedContext:
    """Every process must make the same calls in the same order, from one thread."""

    rank: int = 0
    size: int = 1
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))

    @classmethod
    def join(cls, device_name: str) -> "DistributedContext":
        rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        device = _device(device_name, int(os.environ.get("LOCAL_RANK", 0)))
        if device.type == "cuda":
            torch.cuda.set_device(device)
        if size > 1 and not distributed.is_initialized():
            if os.environ.get("MASTER_ADDR") in ("127.0.0.1", "localhost"):
                loopback = "lo0" if sys.platform == "darwin" else "lo"
                for variable in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
                    os.environ.setdefault(variable, loopback)
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
            atexit.register(distributed.destroy_process_group)
        return cls(rank, size, device)

    @property
    def cores(self) -> int:
        """This process's share of those that the run may use on this machine."""
        given = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return max(given // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)

    def seed(self, run_seed: int) -> int:
        """A seed of this process's own."""
        return int(np.random.SeedSequence([run_seed, self.rank]).generate_state(1)[0])

    def autocast(self, wanted: bool = True) -> torch.autocast:
        """A context for bfloat16 arithmetic, if this device is quick at it."""
        if self.device.type == "cuda":
            quick = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            quick = torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=wanted and quick)

    def sum(self, values: Tensor) -> Tensor:
        """The sum over all processes, which is the same in each to the last bit."""
        if self.size == 1:
            return values
        total = values.detach().to(self.device, copy=True).contiguous()
        distributed.all_reduce(total)
        return total.to(values.device)

    def mean(self, values: Tensor) -> Tensor:
        return values if self.size == 1 else self.sum(values) / self.size

    def gather(self, *numbers: int) -> list[list[int]]:
        """The whole numbers of each process, by rank."""
        table = torch.zeros(self.size, len(numbers), dtype=torch.int64)
        table[self.rank] = torch.tensor(numbers)
        return self.sum(table).tolist()

    def average_gradients(self, parameters: Iterable[Tensor]) -> None:
        """Call it between `backward` and the optimiser's step."""
        gradients = [each.grad for each in parameters if each.grad is not None]
        if self.size > 1 and gradients:
            means = self.mean(torch.cat([gradient.flatten() for gradient in gradients]))
            for gradient, mean in zip(
                gradients, means.split([each.numel() for each in gradients]), strict=True
            ):
                gradient.copy_(mean.view(gradient.shape))

    def broadcast(self, module: nn.Module) -> None:
        """Gives every process the weights and buffers of the first."""
        if self.size > 1:
            for tensor in module.state_dict().values():
                first = tensor.to(self.device).contiguous()
                distributed.broadcast(first, 0)
                tensor.copy_(first)


def _device(name: str, local_rank: int) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index, found = int(name.partition(":")[2] or 0) + local_rank, torch.cuda.device_count()
    if index >= found:
        raise InputError(
            f"this process needs GPU {index}, and torch finds {found} GPUs. Start one process "
            "for each GPU, or pass --device cpu"
        )
    return torch.device("cuda", index)
