"""Finds, on a CPU, the mistakes that would stop code or slow it on a GPU."""

import inspect
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

_TO_HOST = {"numpy", "__array__", "cpu"}
# MuJoCo, the teacher, a generator's state, and Warp, which reads a CPU tensor as an array.
_ON_HOST_BY_NATURE = ("mujoco_simulator.py", "coach.py", "draws.py", "warp/_src/context.py")


class _Watch(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name in _TO_HOST:
            callers = [frame.filename for frame in inspect.stack(0)]
            assert any(file.endswith(_ON_HOST_BY_NATURE) for file in callers), f"{name}() in a step"
        result = function(*args, **(kwargs or {}))
        stray = any(isinstance(leaf, Tensor) and leaf.is_meta for leaf in tree_leaves(result))
        assert not stray, f"{name}() made a tensor without being told the device"
        return result


@contextmanager
def nothing_leaves_the_device():
    """The CPU plays the GPU: tensors made without a device go elsewhere, and numpy is barred."""
    with torch.device("meta"), _Watch():
        yield
