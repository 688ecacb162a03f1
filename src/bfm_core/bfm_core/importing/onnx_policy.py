"""Imports a tracker or a velocity policy from an ONNX file and its contract."""

import os
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import InferenceSession

from bfm_core.errors import InputError, about
from bfm_core.importing.files import check_downloaded
from bfm_core.importing.translation import Translation, from_deploy_yaml, from_metadata
from bfm_core.model.contract import Contract
from bfm_core.model.contract.files import contract_path, example_names, read_content
from bfm_core.model.graphs import open_graph, port_width, run_rows
from bfm_core.model.wrapping import write_bundle

MAX_BYTES = 2**30


def find_contract(path: Path, source: str | None = None) -> tuple[Translation, Path]:
    """The contract of the graph at `path`, and the file that gave it.

    That is `source`, or else a deploy.yaml where Unitree keeps it, or else the graph itself.
    """
    home = Path(os.path.abspath(path)).parent
    home = home.parent if home.name == "exported" else home
    name = path.stem if path.stem != "policy" else home.name or path.stem
    nearby = filter(Path.is_file, (path.with_name("deploy.yaml"), home / "params/deploy.yaml"))
    if file := contract_path(source) if source else next(nearby, None):
        with about(file):
            content = read_content(file)
            if not (isinstance(content, dict) and "joint_ids_map" in content):
                return Translation(Contract(content)), file
            found = from_deploy_yaml(content, name)
        graph = read_graph(path)
    else:
        graph = read_graph(path)
        metadata = {entry.key: entry.value for entry in graph.metadata_props}
        advice = (
            f"{path} {_ports(graph)}. Say what they mean with --contract FILE, as "
            f"docs/contracts.md describes, or name an example: {', '.join(example_names())}"
        )
        if "observation_names" not in metadata:
            raise InputError(advice)
        try:
            found = from_metadata(metadata, name)
        except InputError as error:
            raise InputError(f"the metadata of {path}: {error}\n{advice}") from None
    # A tracker's export also plays its clip back, by an input that the actions do not depend on.
    if any(port.name == "time_step" for port in graph.graph.input):
        content = found.contract.content
        content["inputs"]["time_step"] = [{"term": "constant", "values": [0]}]
        found = found._replace(contract=Contract(content))
    return found, file or path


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


def _ports(model: onnx.ModelProto) -> str:
    """The graph's inputs and outputs in words, for someone who is to write its contract."""
    graph = open_graph(model.SerializeToString())
    inputs = ", ".join(f"{port.name} ({port_width(port)} values)" for port in graph.get_inputs())
    return f"takes {inputs}, and gives {', '.join(port.name for port in graph.get_outputs())}"


def batched(model: onnx.ModelProto) -> bytes:
    """The graph, freed of the batch size that its ports declare."""
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    del model.graph.value_info[:]
    return model.SerializeToString()
