"""Imports a tracker or a velocity policy from an ONNX file and its contract."""

from pathlib import Path

import onnx

from bfm_core.errors import InputError
from bfm_core.importing.files import check_downloaded
from bfm_core.model.contract import Contract
from bfm_core.model.graphs import open_graph, port_width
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
        open_graph(model.SerializeToString())
    except onnx.checker.ValidationError as error:
        raise InputError(f"{path} keeps its weights in another file: {error}") from None
    except Exception as error:  # protobuf's and onnxruntime's errors share no narrower base
        raise InputError(
            f"{path} is not an ONNX graph that can be run, or it is cut short ({error}). "
            "Export a torch checkpoint with torch.onnx.export first"
        ) from None
    weights = {tensor.name for tensor in model.graph.initializer}
    for port in model.graph.input:
        if port.name not in weights and port.type.tensor_type.elem_type != onnx.TensorProto.FLOAT:
            raise InputError(f"{path}: its input {port.name} is not float32. Export it as that")
    return model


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
