"""Between motions, tokens and latents, and tokens in files."""

import hashlib
import json
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError, about
from bfm_core.generative.parts import Part, read_part
from bfm_core.generative.tokens import layout
from bfm_core.generative.tokens.layout import DECODED_FRAMES, FRAME_STEPS, VOCABULARY_SIZE
from bfm_core.model import Model
from bfm_core.motion import Motion
from bfm_core.prompts.saved import read_document, write_document

FORMAT = "bfm-tokens"
FORMAT_VERSION = 1


def read_tokens_part(model: Model) -> Part:
    part = read_part(model, layout.PART)
    graphs = {layout.ENCODER, layout.DECODER, layout.TRANSFORMER}
    if part.settings.get("layout") != layout.LAYOUT or not graphs <= part.graphs.keys():
        raise InputError(f"{part.folder} has a layout that this bfm cannot run: update bfm")
    return part


class Tokeniser:
    """Tokens are (frames, `frame_size`) whole numbers below 256, at ten frames a second.

    They mean something only to the tokeniser with the same `hash`.
    """

    def __init__(self, model: Model) -> None:
        self._model, part = model, read_tokens_part(model)
        self._encoder, self._decoder = part.graphs[layout.ENCODER], part.graphs[layout.DECODER]
        self.frame_size: int = self._decoder.get_inputs()[0].shape[-1] // 2
        identity = [model.latent_space, part.files[layout.ENCODER], part.files[layout.DECODER]]
        self.hash = hashlib.sha256(json.dumps(identity).encode()).hexdigest()

    def tokenise(self, motion: Motion) -> Array:
        """The last latent is held until its frame is full."""
        latents = self._model.track(motion)
        latents = np.pad(latents, ((0, -len(latents) % FRAME_STEPS), (0, 0)), mode="edge")
        return layout.to_tokens(self.encode(latents.reshape(-1, FRAME_STEPS, latents.shape[1])))

    def latents(self, tokens: ArrayLike) -> Array:
        """One for every 20 ms, to be followed as those of `Model.track` are."""
        codes = layout.to_codes(self.checked(tokens))
        frames = np.arange(len(codes))[:, None] + np.arange(1 - DECODED_FRAMES, 1)
        return np.concatenate(self.decode(codes[frames.clip(min=0)]))

    def checked(self, tokens: ArrayLike) -> Array:
        """Tokens from outside, in frames or end to end."""
        size = self.frame_size
        in_frames = isinstance(tokens, list | tuple | np.ndarray) and len(tokens) > 0
        in_frames = in_frames and not np.isscalar(tokens[0])  # type: ignore[index]
        values = finite_array(tokens, (None, size) if in_frames else (None,), "the tokens")
        if not values.size or values.size % size:
            raise InputError(f"the tokens must fill frames of {size}, but there are {values.size}")
        if np.any((values < 0) | (values >= VOCABULARY_SIZE) | (values % 1 != 0)):
            raise InputError(f"a token must be a whole number from 0 to {VOCABULARY_SIZE - 1}")
        return values.reshape(-1, size).astype(np.uint8)

    def save(self, path: str | Path, tokens: ArrayLike, replace: bool = False) -> None:
        """As JSON."""
        content = {"tokeniser_hash": self.hash, "tokens": self.checked(tokens).tolist()}
        write_document(path, FORMAT, FORMAT_VERSION, content, replace)

    def load(self, path: str | Path) -> Array:
        with about(path):
            content = read_document(path, FORMAT, FORMAT_VERSION, "Tokeniser.save")
            if (theirs := content.get("tokeniser_hash")) != self.hash:
                raise InputError(
                    f"it was saved for tokeniser {str(theirs)[:12]}, and this is {self.hash[:12]}. "
                    "Load that bundle, or tokenise the motion again"
                )
            return self.checked(content.get("tokens", ()))

    def encode(self, latents: Array) -> Array:
        """Unchecked: frames (N, FRAME_STEPS, latent) to codes."""
        return self._encoder.run(None, {"latents": latents.astype(np.float32)})[0]

    def decode(self, codes: Array) -> Array:
        """Unchecked: codes (N, DECODED_FRAMES, scalars) to the last frame's latents."""
        return self._decoder.run(None, {"codes": codes})[0]
