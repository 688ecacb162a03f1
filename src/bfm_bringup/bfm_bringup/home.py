"""Where bfm keeps its own files."""

import os
from pathlib import Path


def home_folder() -> Path:
    return Path(os.environ.get("BFM_HOME") or Path.home() / ".cache" / "bfm")
