"""Opens ONNX graphs, and feeds them whatever the shape of their ports."""

import math
import os
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from onnxruntime import InferenceSession, NodeArg, SessionOptions

from bfm_core.arrays import Array

_LARGE = 2**25  # bytes of weights, from which one core cannot read them in time
_MOST_THREADS = 4


def open_graph(content: bytes) -> InferenceSession:
    """A small graph gets one thread. No worker spins, which would starve the other nodes."""
    options = SessionOptions()
    spare = min((os.cpu_count() or 1) // 2, _MOST_THREADS) if len(content) > _LARGE else 1
    options.intra_op_num_threads = max(spare, 1)
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return InferenceSession(content, options, ["CPUExecutionProvider"])


def port_width(port: NodeArg) -> int:
    """The number of values that it takes for one robot."""
    return math.prod(_lengths(port))


def port_shape(port: NodeArg) -> tuple[int, ...]:
    """What to reshape its values to, with the first axis left open."""
    return (-1, *_lengths(port)[1:])


def run_rows(graph: InferenceSession, rows: Mapping[str, ArrayLike]) -> dict[str, Array]:
    """Every output, flat, for a row of values for each input."""
    feed = {
        port.name: np.array(rows[port.name], np.float32).reshape(port_shape(port))
        for port in graph.get_inputs()
    }
    answers = zip(graph.get_outputs(), graph.run(None, feed), strict=True)
    return {port.name: np.ravel(answer) for port, answer in answers}


def _lengths(port: NodeArg) -> list[int]:
    return [length if isinstance(length, int) else 1 for length in port.shape]
