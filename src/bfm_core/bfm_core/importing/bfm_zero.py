"""Imports one of BFM-Zero's released checkpoints."""

from dataclasses import replace
from pathlib import Path

from bfm_core.importing.download import Checkpoint
from bfm_core.importing.networks import actor_graph, encoder_graph
from bfm_core.importing.tensors import Tensors
from bfm_core.model.bfm_zero import write_bundle
from bfm_core.model.bfm_zero.releases import RELEASES

LICENCE = "CC BY-NC 4.0, for non-commercial use only"
_CARD = """# {name}

BFM-Zero (github.com/LeCAR-Lab/BFM-Zero), by its authors at the LeCAR Lab and Meta. `bfm import
bfm-zero` converted its actor and its backward encoder to ONNX, and changed no weight.

Licence: {licence}. That is the licence of the authors' repository; see also the terms where you
downloaded the weights. They were trained on LAFAN1 (Ubisoft, CC BY-NC-ND 4.0).

It has the gains of the {checkpoint.release} checkpoint, chosen by {checkpoint.basis}.

bfm's importer was tested on random weights of the released shape. The released weights themselves
were not run. Measure this bundle with `bfm eval --model FOLDER` before you use it.
"""


def bundle_name(checkpoint: Checkpoint) -> str:
    return f"bfm-zero-{checkpoint.release}"


def import_bfm_zero(checkpoint: Checkpoint, folder: Path, history_lag: int | None = None) -> int:
    """Returns the bytes of tensors that it read."""
    conventions = RELEASES[checkpoint.release]
    if history_lag is not None:
        conventions = replace(conventions, history_lag=history_lag)
    encoder, actor, bytes_read = _graphs(checkpoint.path)
    name = bundle_name(checkpoint)
    card = _CARD.format(name=name, licence=LICENCE, checkpoint=checkpoint)
    write_bundle(folder, actor, encoder, conventions, name=name, licence=LICENCE, card=card)
    return bytes_read


def _graphs(path: Path) -> tuple[bytes, bytes, int]:
    tensors = Tensors(path)
    return encoder_graph(tensors), actor_graph(tensors), tensors.bytes_read
