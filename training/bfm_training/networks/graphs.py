"""From torch networks to ONNX graphs, and back again so that training can resume from a bundle."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from bfm_core import InputError, Model
from bfm_core.model import bundle
from bfm_training.env.task import ObservationTerm
from bfm_training.networks.actor import ActorNetwork
from bfm_training.networks.encoder import EncoderNetwork

Further = Mapping[str, ObservationTerm] | None


def to_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    outputs: list[str],
    open_axes: dict[str, dict[int, str]] | None = None,
) -> bytes:
    """A graph whose weights keep their torch names. By default the batch's size is left open."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore", DeprecationWarning)  # the tracing exporter needs no extras
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=open_axes or {name: {0: "batch"} for name in (*inputs, *outputs)},
            do_constant_folding=False,
            opset_version=17,
            dynamo=False,
        )
    return buffer.getvalue()


def load_networks(folder: Path, further: Further = None) -> tuple[ActorNetwork, EncoderNetwork]:
    Model.load(folder)  # refuses a damaged bundle
    try:
        return networks_from(
            graph_weights(folder / bundle.POLICY), graph_weights(folder / bundle.ENCODER), further
        )
    except (OSError, KeyError, IndexError, RuntimeError) as error:
        raise InputError(
            f"{folder} holds networks that `bfm train distill` did not make"
        ) from error


def networks_from(
    policy: dict[str, Tensor], backward: dict[str, Tensor], further: Further = None
) -> tuple[ActorNetwork, EncoderNetwork]:
    """Networks of the sizes that the weights have. Inputs that they lack start at zero."""
    biases = sorted(name for name in policy if name.startswith("net.even.") and "bias" in name)
    actor, encoder = (
        ActorNetwork([2 * len(policy[name]) for name in biases], further),
        EncoderNetwork(),
    )
    policy = {k: v for k, v in actor.state_dict().items() if k.startswith("further.")} | policy
    for network, weights in ((actor, policy), (encoder, backward)):
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return actor, encoder.requires_grad_(False)


def graph_weights(path: Path) -> dict[str, Tensor]:
    graph = onnx.load(path).graph
    weights = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    for node in graph.node:  # the exporter stores equal weights once
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    return weights


class OnnxMlp:
    """Runs on a device the graph of an MLP, as rsl_rl exports it."""

    def __init__(self, path: Path, device: torch.device) -> None:
        weights, self._layers = graph_weights(path), []
        operations = {
            "Sub": torch.sub,
            "Div": torch.div,
            "Gemm": nn.functional.linear,
            "Elu": lambda x: x.maximum(x.clamp(max=0).exp_().sub_(1)),  # quicker than torch's
        }
        for node in onnx.load(path).graph.node:
            if node.op_type not in operations or not weights.keys() >= set(node.input[1:]):
                raise InputError(
                    f"{path} is not a plain MLP: training cannot run its {node.op_type}"
                )
            arguments = [weights[name].to(device) for name in node.input[1:]]
            self._layers.append((operations[node.op_type], arguments))

    def __call__(self, values: Tensor) -> Tensor:
        for operation, arguments in self._layers:
            values = operation(values, *arguments)  # type: ignore[operator]
        return values
