"""BFM-Zero's networks in torch, and checkpoint files with random weights under its tensor names."""

import json
import math
import struct

import torch
from torch import nn

GROUPS = {"state": 64, "privileged_state": 463, "last_action": 29, "history_actor": 372}
SOFT_FILE = "model/checkpoint/model/model.safetensors"
HARD_FILE = "new_model_for_training_code_inference/checkpoint/model/model.safetensors"


class Layer(nn.Module):
    def __init__(self, inputs, outputs, last=nn.Mish, skip=False):
        super().__init__()
        self.mlp = nn.Sequential(nn.LayerNorm(inputs), nn.Linear(inputs, outputs), last())
        self.skip = skip

    def forward(self, x):
        return x + self.mlp(x) if self.skip else self.mlp(x)


def module(**children):
    parent = nn.Module()
    for name, child in children.items():
        parent.add_module(name, child)
    return parent


class Networks(nn.Module):
    """The parts that run on the robot. The released width is 2048."""

    def __init__(self, width, latent=256):
        super().__init__()
        torch.manual_seed(width)
        trunk = [Layer(width, width, skip=True) for _ in range(6)]
        self._actor = module(
            embed_s=nn.Sequential(Layer(465, width), Layer(width, width // 2)),
            embed_z=nn.Sequential(Layer(465 + latent, width), Layer(width, width // 2)),
            policy=nn.Sequential(*trunk, Layer(width, 29, nn.Tanh)),
        )
        layers = nn.Linear(527, 256), nn.LayerNorm(256), nn.Tanh(), nn.Linear(256, latent)
        self._backward_map = module(net=nn.Sequential(*layers))
        norms = {g: module(_normalizer=nn.BatchNorm1d(n, affine=False)) for g, n in GROUPS.items()}
        self._obs_normalizer = module(_normalizers=nn.ModuleDict(norms))
        self.eval().requires_grad_(False)
        for part in self.modules():  # none may keep a value at which leaving it out would not show
            if isinstance(part, nn.LayerNorm):
                part.weight.uniform_(0.5, 1.5)
                part.bias.normal_(0, 0.1)
            elif isinstance(part, nn.BatchNorm1d):
                part.running_mean.normal_(0, 0.2)
                part.running_var.uniform_(0.05, 2.0)

    def _normalised(self, **groups):
        norms = self._obs_normalizer._normalizers
        rows = {name: torch.tensor(values, dtype=torch.float32) for name, values in groups.items()}
        return torch.cat([norms[name]._normalizer(rows[name]) for name in rows], dim=1)

    def action(self, state, last_action, history, z):
        seen = self._normalised(state=state, last_action=last_action, history_actor=history)
        prompted = torch.cat([seen, torch.tensor(z, dtype=torch.float32)], dim=1)
        joined = torch.cat([self._actor.embed_s(seen), self._actor.embed_z(prompted)], dim=1)
        return self._actor.policy(joined).numpy()

    def backward(self, features):
        seen = self._normalised(state=features[:, :64], privileged_state=features[:, 64:])
        z = self._backward_map.net(seen)
        return (z.shape[1] ** 0.5 * nn.functional.normalize(z, dim=1)).numpy()


def training_shapes():
    """Of the released file's other tensors, which only training uses."""
    shapes = {f"_aux_reward_normalizer.{name}": (1,) for name in ("mean", "mean_square")}

    def ensemble(prefix, widths):
        for at, (inputs, outputs) in enumerate(widths):
            for part in ("weight", "bias"):
                shapes[f"{prefix}.{at}.mlp.0.{part}"] = (2, 1, inputs)
            shapes[f"{prefix}.{at}.mlp.1.weight"] = (2, inputs, outputs)
            shapes[f"{prefix}.{at}.mlp.1.bias"] = (2, 1, outputs)

    def plain(prefix, layers):
        for at, weight in layers.items():
            shapes[f"{prefix}.{at}.weight"], shapes[f"{prefix}.{at}.bias"] = weight, weight[:1]

    for name, outputs in {"forward_map": 256, "critic": 1, "aux_critic": 1}.items():
        for prefix in (f"_{name}", f"_target_{name}"):
            for branch, inputs in {"embed_z": 928 + 256, "embed_sa": 928 + 29}.items():
                ensemble(f"{prefix}.{branch}", [(inputs, 2048), *[(2048, 2048)] * 4, (2048, 1024)])
            ensemble(f"{prefix}.Fs", [*[(2048, 2048)] * 6, (2048, outputs)])
    plain("_target_backward_map.net", {0: (256, 527), 1: (256,), 3: (256, 256)})
    square = (1024, 1024)
    plain("_discriminator.trunk", {0: (1024, 783), 1: (1024,), 3: square, 5: square, 7: (1, 1024)})
    return shapes


def save(path, tensors, holes=None):
    """A safetensors file. `holes` are the shapes of further tensors, which take no disk space."""
    kinds = {torch.float32: "F32", torch.int64: "I64"}
    entries = {name: ("F32", shape, 4 * math.prod(shape)) for name, shape in (holes or {}).items()}
    entries |= {"_aux_reward_normalizer.counter": ("I64", (1,), 8)} if holes else {}
    entries |= {name: (kinds[t.dtype], t.shape, t.nbytes) for name, t in tensors.items()}
    index, end = {}, 0
    for name in sorted(entries, key=lambda name: (entries[name][0] != "I64", name)):
        kind, shape, size = entries[name]
        index[name] = {"dtype": kind, "shape": list(shape), "data_offsets": [end, end + size]}
        end += size
    header = json.dumps(index, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for name, tensor in tensors.items():
            file.seek(8 + len(header) + index[name]["data_offsets"][0])
            file.write(tensor.numpy().tobytes())
        file.truncate(8 + len(header) + end)
    return path
