"""Finds, on a CPU, the mistakes that would stop code or slow it on a GPU."""

import inspect
from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from bfm_training.env import env_ids

_TO_HOST = {"numpy", "__array__", "cpu"}
# These wait for a value or a size from the device, or send one there.
_SYNCS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "nonzero", "unique"}
_SYNCS |= {"bincount", "masked_select", "one_hot", "multinomial", "repeat_interleave"}
_SYNCS |= {"tensor", "as_tensor", "new_tensor"}
# MuJoCo, a generator's state, and Warp, which reads a CPU tensor as an array. So is a Table, once.
_BY_NATURE = ("mujoco_simulator.py", "draws.py", "warp/_src/context.py")


def _is_on_host_by_nature():
    return any(f.filename.endswith(_BY_NATURE) or f.function == "on" for f in inspect.stack(0))


class _Watch(TorchFunctionMode):
    def __init__(self, barred):
        super().__init__()
        self._barred = barred

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name in ("__getitem__", "__setitem__") and "item" in self._barred:
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            masked = any(torch.is_tensor(each) and each.dtype == torch.bool for each in indices)
            assert not masked and list not in map(type, indices), "a mask or a list as an index"
        assert name not in self._barred or _is_on_host_by_nature(), f"{name}() in a step"
        result = function(*args, **(kwargs or {}))
        stray = any(isinstance(leaf, Tensor) and leaf.is_meta for leaf in tree_leaves(result))
        assert not stray, f"{name}() made a tensor without being told the device"
        return result


@contextmanager
def nothing_leaves_the_device(barred=_TO_HOST):
    """The CPU plays the GPU: tensors made without a device go elsewhere, and numpy is barred."""
    with torch.device("meta"), _Watch(barred), patch.object(env_ids, "INDEXED_DEVICES", ()):
        yield


def nothing_waits_for_the_device():
    return nothing_leaves_the_device(_TO_HOST | _SYNCS)
