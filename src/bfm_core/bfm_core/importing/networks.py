"""Builds BFM-Zero's actor and backward encoder as ONNX graphs, from a checkpoint's tensors."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.importing.tensors import Tensors
from bfm_core.model.bfm_zero.conventions import HISTORY_FRAMES
from bfm_core.model.bfm_zero.features import PRIVILEGED_STATE, STATE

_OPSET, _IR_VERSION = 18, 8
_EPSILON = 1e-5  # of both kinds of normalisation
_RESIDUAL_BLOCKS = 6
_ACTOR_GROUPS = {
    "state": STATE.size,
    "last_action": robot.NUM_JOINTS,
    "history_actor": HISTORY_FRAMES * (STATE.size + robot.NUM_JOINTS),
}
_ENCODER_GROUPS = {"state": STATE.size, "privileged_state": PRIVILEGED_STATE.size}


def encoder_graph(tensors: Tensors) -> bytes:
    graph, name = _Graph(tensors, "features", sum(_ENCODER_GROUPS.values())), "_backward_map.net"
    x = graph.linear(graph.normalised(graph.input, _ENCODER_GROUPS), f"{name}.0")
    x = graph.linear(graph.apply("Tanh", graph.layer_norm(x, f"{name}.1")), f"{name}.3")
    radius = graph.constant(np.float32(graph.widths[x] ** 0.5))
    tensors.check_all_read("_backward_map.")
    return graph.finished(graph.apply("Mul", graph.apply("LpNormalization", x), radius), "z")


def actor_graph(tensors: Tensors) -> bytes:
    sensed, latent = sum(_ACTOR_GROUPS.values()), tensors.shape("_backward_map.net.3.weight")[0]
    graph = _Graph(tensors, "actor_obs", sensed + latent)

    def block(x: str, name: str, width: int = -1) -> str:
        return graph.linear(graph.layer_norm(x, f"{name}.mlp.0"), f"{name}.mlp.1", width)

    def embedded(x: str, name: str) -> str:
        for layer in range(2):
            x = graph.apply("Mish", block(x, f"{name}.{layer}"))
        return x

    proprio = graph.normalised(graph.columns(0, sensed), _ACTOR_GROUPS)
    prompted = graph.joined(proprio, graph.columns(sensed, sensed + latent))
    x = graph.joined(embedded(proprio, "_actor.embed_s"), embedded(prompted, "_actor.embed_z"))
    for layer in range(_RESIDUAL_BLOCKS):
        change = block(x, f"_actor.policy.{layer}", graph.widths[x])
        x = graph.apply("Add", x, graph.apply("Mish", change))
    x = block(x, f"_actor.policy.{_RESIDUAL_BLOCKS}", robot.NUM_JOINTS)
    tensors.check_all_read("_actor.")
    return graph.finished(graph.apply("Tanh", x), "action")


class _Graph:
    """Values are rows, known by name. Each layer's tensors must fit the width that reaches it."""

    def __init__(self, tensors: Tensors, input_name: str, width: int) -> None:
        self.input, self.widths, self._tensors = input_name, {input_name: width}, tensors
        self._model = helper.make_model(
            helper.make_graph([], "bfm-zero", [self._port(input_name, width)], []),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )

    def constant(self, values: Any) -> str:
        name = f"constant_{len(self._model.graph.initializer)}"
        self._model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def apply(self, operator: str, *inputs: str, width: int = 0, **attributes: Any) -> str:
        output = f"{operator}_{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(operator, inputs, [output], **attributes))
        self.widths[output] = width or self.widths[inputs[0]]
        return output

    def columns(self, start: int, stop: int) -> str:
        bounds = (self.constant([value]) for value in (start, stop, 1))
        return self.apply("Slice", self.input, *bounds, width=stop - start)

    def joined(self, *parts: str) -> str:
        return self.apply("Concat", *parts, width=sum(self.widths[part] for part in parts), axis=1)

    def normalised(self, x: str, groups: dict[str, int]) -> str:
        mean, variance = (self._statistic(f"running_{name}", groups) for name in ("mean", "var"))
        if variance.min() < 0 or not variance.any():
            raise InputError(f"{self._tensors.path}: a running_var is damaged. Download it again")
        centred = self.apply("Sub", x, self.constant(mean))
        return self.apply("Div", centred, self.constant(np.sqrt(variance + _EPSILON)))

    def layer_norm(self, x: str, name: str) -> str:
        tensors = (
            self._tensors.read(f"{name}.{part}", self.widths[x]) for part in ("weight", "bias")
        )
        return self.apply("LayerNormalization", x, *map(self.constant, tensors), epsilon=_EPSILON)

    def linear(self, x: str, name: str, width: int = -1) -> str:
        weight = self._tensors.read(f"{name}.weight", width, self.widths[x])
        tensors = weight, self._tensors.read(f"{name}.bias", len(weight))
        return self.apply("Gemm", x, *map(self.constant, tensors), width=len(weight), transB=1)

    def finished(self, x: str, output_name: str) -> bytes:
        self._model.graph.node[-1].output[0] = output_name
        self._model.graph.output.append(self._port(output_name, self.widths[x]))
        return self._model.SerializeToString()

    def _statistic(self, name: str, groups: dict[str, int]) -> Array:
        place = "_obs_normalizer._normalizers.{}._normalizer." + name
        return np.concatenate([self._tensors.read(place.format(g), n) for g, n in groups.items()])

    @staticmethod
    def _port(name: str, width: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
