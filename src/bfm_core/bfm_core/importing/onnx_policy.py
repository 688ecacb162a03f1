"""Imports a tracker or a velocity policy from an ONNX file and its contract."""

from pathlib import Path

import numpy as np
import onnx
from onnxruntime import InferenceSession

from bfm_core.errors import InputError
from bfm_core.importing.files import check_downloaded
from bfm_core.model.contract import Contract
from bfm_core.model.graphs import open_graph, port_width, run_rows
from bfm_core.model.wrapping import write_bundle

MAX_BYTES = 2**30


def import_onnx(path: Path, contract: Contract, folder: Path) -> None:
    card = (
        f"# {contract.name}\n\nImported from `{path.name}` by `bfm import onnx`. The manifest "
        f"holds its contract.\n\nLicence: {contract.licence}\n"
    )
    write_bundle(folder, read_graph(path).SerializeToString(), contract.content, card)


def read_graph(path: Path) -> onnx.ModelProto:
    """With its weights inside, even if they were in a file beside it."""
    check_downloaded(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 2**30} GiB")
    try:
        model = onnx.load(path, format="protobuf")
        graph = open_graph(model.SerializeToString())
    except onnx.checker.ValidationError as error:
        raise InputError(f"{path} keeps its weights in another file: {error}") from None
    except Exception as error:  # protobuf's and onnxruntime's errors share no narrower base
        raise InputError(
            f"{path} is not an ONNX graph that can be run, or it is cut short ({error}). "
            "Export a torch checkpoint with torch.onnx.export first"
        ) from None
    _check_runs(path, graph)
    return model


def _check_runs(path: Path, graph: InferenceSession) -> None:
    for port in graph.get_inputs():
        if port.type != "tensor(float)":
            raise InputError(f"{path}: its input {port.name} is not float32. Export it as that")
    zeros = {port.name: np.zeros(port_width(port)) for port in graph.get_inputs()}
    try:
        first, second = (np.concatenate([*run_rows(graph, zeros).values()]) for _ in range(2))
    except Exception as error:
        raise InputError(
            f"{path} does not run on inputs of its own shapes ({error}). "
            "Export it with only the batch's axis left open"
        ) from None
    if not np.allclose(first, second, atol=1e-5, equal_nan=True):
        raise InputError(f"{path} draws its actions at random. Export the policy's mean action")


def ports_of(path: Path) -> str:
    """The graph's inputs and outputs in words, for someone who is to write its contract."""
    graph = open_graph(read_graph(path).SerializeToString())
    inputs = ", ".join(f"{port.name} ({port_width(port)} values)" for port in graph.get_inputs())
    return f"takes {inputs}, and gives {', '.join(port.name for port in graph.get_outputs())}"


def batched(model: onnx.ModelProto) -> bytes:
    """The graph, freed of the batch size that its ports declare."""
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    del model.graph.value_info[:]
    return model.SerializeToString()
