"""Open-vocabulary detection with OWL-ViT, on one thread."""

import hashlib
import json
import sys
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from bfm_core.arrays import Array
from bfm_core.downloads import model_file
from bfm_core.errors import BfmError
from bfm_core.folders import cache_folder
from bfm_core.writing import write_file
from bfm_perception.settings import DEFAULT_MODEL

_GRAPH_VERSION = 1
_MEAN, _DEVIATION = np.array([[122.77, 116.75, 104.09], [68.5, 66.63, 70.32]], np.float32)  # CLIP's
_PADDING = (128, 128, 128)  # as in training


class Regions(NamedTuple):
    """`boxes` (N, 4) are left, top, right and bottom, in pixels."""

    boxes: Array
    features: Array


def prepare(model: str) -> Path:
    """Fetches and converts a hub model or a folder, unless that is done. Returns where it lies."""
    config = _config(model)
    for name in ("vocab.json", "merges.txt"):
        model_file(model, name)
    source = model_file(model, "model.safetensors").resolve()
    identity = f"{_GRAPH_VERSION} {source} {source.stat().st_size} {source.stat().st_mtime}"
    folder = cache_folder() / "detectors" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if not all((folder / name).exists() for name in ("image.onnx", "text.onnx")):
        from safetensors.numpy import load_file

        from bfm_perception.owl_graphs import image_graph, text_graph

        print(f"bfm: converting {model} for the CPU, once", file=sys.stderr, flush=True)
        try:
            weights = {name: w.astype("f4", copy=False) for name, w in load_file(source).items()}
            image = image_graph(weights, config["vision_config"])
            text = text_graph(weights, config["text_config"])
        except Exception as error:  # the reader's errors have no narrower base
            raise BfmError(f"{source} holds no OWL-ViT detector: {error!r}") from None
        write_file(folder / "image.onnx", image, replace=True)
        write_file(folder / "text.onnx", text, replace=True)
    return folder


def _config(model: str) -> dict[str, Any]:
    path = model_file(model, "config.json")
    try:
        config = json.loads(path.read_bytes())
        if config["model_type"] != "owlvit":
            raise BfmError(f"{model} is a {config['model_type']!r} model, not an OWL-ViT one")
        # A saved configuration leaves out what is at its default.
        shared = {"num_hidden_layers": 12}
        vision = shared | {"num_attention_heads": 12, "image_size": 768, "patch_size": 32}
        text = shared | {"num_attention_heads": 8, "max_position_embeddings": 16}
        return {
            "vision_config": vision | config["vision_config"],
            "text_config": text | config["text_config"],
        }
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise BfmError(f"cannot read {path}: {error!r}") from None


class Detector:
    """`model` is a name on the Hugging Face hub, or a folder. Raises BfmError without it."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        import onnxruntime

        folder, config = prepare(model), _config(model)
        self._side = config["vision_config"]["image_size"]
        self._patch = config["vision_config"]["patch_size"]
        self._most_tokens = config["text_config"]["max_position_embeddings"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._tokenizer = _Tokenizer(model)
            self._image, self._text = (
                onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
                for name in ("image.onnx", "text.onnx")
            )
        except Exception as error:  # neither library's errors share a narrower base
            raise BfmError(f"cannot run {model}: {error}. Delete {folder} to retry") from None
        self._describe = lru_cache(maxsize=1024)(self._run_text)

    def describe(self, names: Sequence[str]) -> Array:
        """(N, D); `regions.features @ this.T` are the logits of each region for each name."""
        return np.array([self._describe(name) for name in names])

    def regions(self, image: Array) -> Regions:
        """One for each patch of an RGB image. The padding below a wide image is not computed."""
        height, width = image.shape[:2]
        longest, patch, columns = max(height, width), self._patch, self._side // self._patch
        size = [max(round(side * self._side / longest), 1) for side in (width, height)]
        rows = -(-size[1] // patch)
        padded = Image.new("RGB", (self._side, rows * patch), _PADDING)
        padded.paste(Image.fromarray(image).resize((size[0], size[1]), Image.Resampling.BICUBIC))
        pixels = ((np.asarray(padded) - _MEAN) / _DEVIATION).reshape(rows, patch, columns, patch, 3)
        patches = pixels.transpose(0, 2, 4, 1, 3).reshape(1, rows * columns, -1)
        features, offsets = (each[0] for each in self._image.run(None, {"patches": patches}))

        row, column = np.divmod(np.arange(rows * columns), columns)
        usual = np.stack([column + 1, row + 1, *np.ones((2, len(row)))], axis=1) / columns
        boxes = longest / (1 + np.exp(-offsets) * (1 - usual + 1e-4) / (usual + 1e-4))
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
        return Regions(np.clip(corners, 0, [width, height] * 2), features)

    def _run_text(self, name: str) -> Array:
        article = "an" if name[:1] in "aeiou" else "a"
        tokens = self._tokenizer.encode(f"a photo of {article} {name}", self._most_tokens)
        return self._text.run(None, {"tokens": np.array([tokens])})[0][0, 0]


class _Tokenizer:
    """CLIP's, for plain words. Accents are dropped, since its other bytes are seldom trained."""

    def __init__(self, model: str) -> None:
        from tokenizers import Tokenizer, models, pre_tokenizers

        vocabulary = json.loads(model_file(model, "vocab.json").read_bytes())
        self._start, self._end = vocabulary["<|startoftext|>"], vocabulary["<|endoftext|>"]
        lines = model_file(model, "merges.txt").read_text("utf-8").splitlines()
        pairs = (line.split() for line in lines if line and not line.startswith("#version"))
        merges = [(first, second) for first, second in pairs]
        tokenizer = Tokenizer(models.BPE(vocabulary, merges, end_of_word_suffix="</w>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        # Python 3.10's version of the library has no such step.
        self._words: Any = getattr(tokenizer, "compile", lambda: tokenizer)()

    def encode(self, text: str, most: int) -> list[int]:
        plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
        return [self._start, *list(self._words.encode(plain).ids)[: most - 2], self._end]
