"""Files of pretrained models, from the Hugging Face hub or a folder."""

import sys
from pathlib import Path

from bfm_core.errors import BfmError

_HUB_TIMEOUT = 10.0  # s to wait for the hub's first answer


def model_file(model: str, name: str, *other_names: str) -> Path:
    """A file of `model`, which is a folder or a hub name. It is fetched once, with progress.

    A folder may hold the file under one of `other_names`.
    """
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        for path in (folder / each for each in (name, *other_names)):
            if path.is_file():
                return path
        raise BfmError(f"there is no {name} in the folder {folder}")
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(model, name)
        if isinstance(cached, str):
            return Path(cached)
        if not hub.constants.HF_HUB_OFFLINE:
            print(f"bfm: fetching {name} of {model}, once", file=sys.stderr, flush=True)
        return Path(hub.hf_hub_download(model, name, etag_timeout=_HUB_TIMEOUT))
    except Exception as error:  # the hub's, the HTTP library's and the disk's share no base
        raise BfmError(f"cannot fetch {name} of {model} ({type(error).__name__})") from None
