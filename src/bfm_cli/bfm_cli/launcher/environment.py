"""Where the launcher's environment lies, and the variables that lead into it."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bfm_core.folders import IN_WHEEL, home_folder, share_folder

OLDEST_PYTHON = "3.10"
INTERFACES = ("src/bfm_interfaces", "fallback/tf2_msgs", "fallback/unitree")


def digest(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def requirements(group: str) -> Path:
    return share_folder() / "requirements" / f"{group}.txt"


def interface_sources() -> list[Path]:
    files = [path for folder in INTERFACES for path in (share_folder() / folder).rglob("*")]
    return [requirements("ros"), *sorted(path for path in files if path.is_file())]


@dataclass(frozen=True)
class Environment:
    """A virtual environment with the pinned packages, and the interfaces built against them."""

    folder: Path
    sources: list[Path]  # the folders from which bfm's own packages are imported
    home: Path
    pythons: tuple[str, ...] = ("3.11", "3.12", OLDEST_PYTHON)  # those that the ROS wheels are for

    @classmethod
    def of_checkout(cls) -> Environment:
        root = share_folder()
        packages = sorted(path.parent for path in root.glob("src/*/setup.py"))
        home = home_folder() if os.environ.get("BFM_HOME") else root / ".bfm"
        return cls(root / ".bfm", [*packages, root / "training"], home)

    @classmethod
    def of_wheel(cls) -> Environment:
        """Installs with the same pins and interfaces share one, and others leave it alone."""
        name = digest([requirements("base"), *interface_sources()])[:12]
        folder = home_folder() / "environments" / name
        # Links to our packages alone: the rest of their site-packages would shadow the pins.
        site = IN_WHEEL.parents[1]
        links = folder / "packages" / hashlib.sha256(os.fsencode(site)).hexdigest()[:12]
        links.mkdir(parents=True, exist_ok=True)
        for module in [*site.glob("bfm_*/__init__.py"), *site.glob("bfm-*/entry_points.txt")]:
            with suppress(FileExistsError):
                (links / module.parent.name).symlink_to(module.parent)
        return cls(folder, [links], home_folder())

    @property
    def venv(self) -> Path:
        return self.folder / "venv"

    @property
    def python(self) -> Path:
        return self.venv / "bin" / "python"

    @property
    def has_oldest_python(self) -> bool:
        return (self.venv / "lib" / f"python{OLDEST_PYTHON}").exists()

    @property
    def install(self) -> Path:
        return self.folder / "install"

    def stamp(self, step: str) -> Path:
        """Holds the digest of the inputs on which a step of the set-up last succeeded."""
        return self.venv / f"{step}.done"

    def variables(self) -> dict[str, str]:
        """The caller's variables with ours in front, and without any native ROS install."""
        front = {
            "PATH": [self.venv / "bin"],
            "PYTHONPATH": [*self.sources, *self.install.glob("lib/python*/site-packages")],
            "LD_LIBRARY_PATH": [self.install / "lib"],
            "AMENT_PREFIX_PATH": [self.install, self.venv],
            "CMAKE_PREFIX_PATH": [self.install, self.venv],
        }
        variables = dict(os.environ, VIRTUAL_ENV=str(self.venv), BFM_HOME=str(self.home))
        variables.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)  # lets the wheels add their libraries
        variables.pop("ROS_DISTRO", None)  # the wheels are Jazzy, whatever is sourced
        variables.setdefault("WARP_CACHE_PATH", str(self.home / "warp"))  # Isaac Lab's kernels
        for name, ours in front.items():
            theirs = variables.get(name, "").split(os.pathsep)
            kept = [entry for entry in theirs if entry and not entry.startswith("/opt/ros/")]
            variables[name] = os.pathsep.join(dict.fromkeys([*map(str, ours), *kept]))
        return variables
