"""Files of pretrained models, from the Hugging Face hub or a folder."""

import sys
from pathlib import Path

from bfm_core.errors import BfmError

_HUB_TIMEOUT = 10.0  # s to wait for the hub's first answer
# The commits of the default models that the manual's figures were measured with.
_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
}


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
    return _from_hub(model, name, _REVISIONS.get(model))


def _from_hub(model: str, name: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(model, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        if not hub.constants.HF_HUB_OFFLINE:
            print(f"bfm: fetching {name} of {model}, once", file=sys.stderr, flush=True)
        return Path(hub.hf_hub_download(model, name, revision=revision, etag_timeout=_HUB_TIMEOUT))
    except Exception as error:  # the hub's, the HTTP library's and the disk's share no base
        answers = (getattr(each, "response", None) for each in (error, error.__cause__))
        if not revision or not any(getattr(a, "status_code", 0) in (403, 404) for a in answers):
            raise BfmError(f"cannot fetch {name} of {model} ({type(error).__name__})") from None
    # A mirror may serve only the main branch.
    print(f"bfm: the hub lacks {model} at {revision[:7]}: using its main branch", file=sys.stderr)
    return _from_hub(model, name, None)
