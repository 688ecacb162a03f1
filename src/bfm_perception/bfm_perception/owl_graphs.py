"""Turns OWL-ViT's published weights into two ONNX graphs with 8-bit matrices, without torch.

A region's logit for a name is the dot product of a row of the image graph's `features` with the
text graph's `features`, so a region can be kept and asked about any name later.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bfm_core.arrays import Array

_MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_BLOCK = 128  # weights, and activations, that share a scale: CLIP's have large outliers


def image_graph(weights: Mapping[str, Array], config: dict[str, Any]) -> bytes:
    """`patches` (1, N, 3 * side^2), the first N of the square in reading order, to each one's
    `features` (1, N, D + 1) and `boxes` (1, N, 4) before their bias and sigmoid."""
    graph, part = _Graph(weights), "owlvit.vision_model"
    kernel = weights[f"{part}.embeddings.patch_embedding.weight"]
    x = graph.add("MatMul", "patches", kernel.reshape(len(kernel), -1).T)
    x = graph.add("Concat", weights[f"{part}.embeddings.class_embedding"][None, None], x, axis=1)
    x = graph.norm(graph.with_positions(x, part), f"{part}.pre_layernorm")
    x = graph.norm(graph.encoder(x, part, config, causal=False), f"{part}.post_layernorm")
    x = graph.norm(graph.add("Mul", graph.rows(x, 1, 2**31), graph.rows(x, 0, 1)), "layer_norm")

    direction = graph.add("LpNormalization", graph.dense(x, "class_head.dense0"), axis=-1)
    features = graph.add("Concat", direction, graph.dense(x, "class_head.logit_shift"), axis=-1)
    scale = graph.add("Elu", graph.dense(x, "class_head.logit_scale"))
    features = graph.add("Mul", features, graph.add("Add", scale, np.ones(1, "f4")))
    for layer in ("box_head.dense0", "box_head.dense1"):
        x = graph.add("Gelu", graph.dense(x, layer))
    patches = helper.make_tensor_value_info("patches", TensorProto.FLOAT, [1, "N", kernel[0].size])
    return graph.finish(patches, features=features, boxes=graph.dense(x, "box_head.dense2"))


def text_graph(weights: Mapping[str, Array], config: dict[str, Any]) -> bytes:
    """`tokens` (1, N) of one text, to its `features` (1, 1, D + 1)."""
    graph, part = _Graph(weights), "owlvit.text_model"
    table = weights[f"{part}.embeddings.token_embedding.weight"].astype("f2")
    x = graph.add("Cast", graph.add("Gather", table, "tokens"), to=TensorProto.FLOAT)
    x = graph.encoder(graph.with_positions(x, part), part, config, causal=True)
    x = graph.norm(graph.rows(x, -1, 2**31), f"{part}.final_layer_norm")
    x = graph.add("MatMul", x, weights["owlvit.text_projection.weight"].T)
    x = graph.add(
        "Concat", graph.add("LpNormalization", x, axis=-1), np.ones((1, 1, 1), "f4"), axis=-1
    )
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "N"])
    return graph.finish(tokens, features=x)


class _Graph:
    """Values are known by name; an array that is given in place of one becomes a constant."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        output = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def rows(self, x: str, start: int, end: int) -> str:
        return self.add("Slice", x, np.array([start]), np.array([end]), np.array([1]))

    def with_positions(self, x: str, part: str) -> str:
        table = self._weights[f"{part}.embeddings.position_embedding.weight"]
        count = self.add("Shape", x, start=1, end=2)
        return self.add("Add", x, self.add("Slice", table, np.array([0]), count))

    def norm(self, x: str, name: str) -> str:
        gain, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, gain, bias, epsilon=1e-5)

    def dense(self, x: str, name: str) -> str:
        product = self.add("MatMul", x, self._weights[f"{name}.weight"].T)
        return self.add("Add", product, self._weights[f"{name}.bias"])

    def coarse_dense(self, x: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"]
        blocks = matrix.reshape(len(matrix), -1, _BLOCK)
        scales = np.abs(blocks).max(axis=2, keepdims=True) / 127 + 1e-12
        levels = (np.rint(blocks / scales) + 128).astype(np.uint8)
        inputs = x, levels, scales[..., 0], "", "", self._weights[f"{name}.bias"]
        sizes = {"N": len(matrix), "K": matrix.shape[1], "block_size": _BLOCK}
        return self.add(
            "MatMulNBits", *inputs, **sizes, bits=8, accuracy_level=4, domain=_MICROSOFT
        )

    def encoder(self, x: str, part: str, config: dict[str, Any], causal: bool) -> str:
        options = {"num_heads": config["num_attention_heads"], "unidirectional": int(causal)}
        for number in range(config["num_hidden_layers"]):
            layer = f"{part}.encoder.layers.{number}"
            y = self.norm(x, f"{layer}.layer_norm1")
            q, k, v = (self.coarse_dense(y, f"{layer}.self_attn.{each}_proj") for each in "qkv")
            y = self.add("MultiHeadAttention", q, k, v, **options, domain=_MICROSOFT)
            x = self.add("Add", x, self.coarse_dense(y, f"{layer}.self_attn.out_proj"))
            y = self.coarse_dense(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
            y = self.add("QuickGelu", y, alpha=1.702, domain=_MICROSOFT)
            x = self.add("Add", x, self.coarse_dense(y, f"{layer}.mlp.fc2"))
        return x

    def finish(self, port: Any, **outputs: str) -> bytes:
        self._nodes += [helper.make_node("Identity", [x], [name]) for name, x in outputs.items()]
        ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "owl", [port], ports, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()
