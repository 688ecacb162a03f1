"""Where bfm's files are, however it was installed. The launcher imports this on any Python 3."""

import os
import sys
from pathlib import Path

from bfm_core.errors import InputError

_PACKAGE = Path(__file__).resolve().parent
IN_WHEEL = _PACKAGE / "share"


def share_folder() -> Path:
    """Holds models/, config/ and launch/: in the wheel, the checkout, or a colcon install."""
    prefixes = [*filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(":")), sys.prefix]
    by_colcon = [Path(prefix) / "share" / "bfm_bringup" for prefix in prefixes]
    for folder in (IN_WHEEL, _PACKAGE.parent.parent.parent, *by_colcon):
        if (folder / "config" / "g1.yaml").is_file():
            return folder
    raise InputError("bfm's models and parameters were not found: source the workspace")


def home_folder() -> Path:
    """Where bfm writes its own files."""
    return Path(os.environ.get("BFM_HOME") or Path.home() / ".cache" / "bfm").absolute()


def cache_folder() -> Path:
    """Holds only what can be made again."""
    return home_folder() / "cache"


def main_arguments(module: str, is_python_3_10: bool = sys.version_info < (3, 11)) -> "list[str]":
    """Make a Python run a module's `main`, without the current folder among its imports."""
    run = f"from {module} import main; exit(main())"
    if is_python_3_10:  # which has no -P
        return ["-c", f"import sys; del sys.path[0]; {run}"]
    return ["-P", "-c", run]
