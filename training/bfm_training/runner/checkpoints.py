"""A run's checkpoints: one file a process, replaced so that a kill always leaves a whole set.

Each process writes NAME.partial and renames it NAME.next. Only once all have one do they rename
it NAME. So the newest step that every process has, under either name, is a whole checkpoint, and
the processes need no common file system.
"""

import os
from pathlib import Path
from typing import Any

import torch

from bfm_core import BfmError, InputError
from bfm_training.runner.distributed import DistributedContext

FORMAT_VERSION = 3
_NONE = -1  # the step of a checkpoint that is not there


def checkpoint_path(folder: Path, rank: int = 0) -> Path:
    return folder / (f"checkpoint.rank{rank}.pt" if rank else "checkpoint.pt")


class Checkpoints:
    def __init__(self, folder: Path, dist: DistributedContext) -> None:
        self._dist = dist
        self.path = checkpoint_path(folder, dist.rank)
        self._next = self.path.with_name(f"{self.path.name}.next")

    def load(self) -> dict[str, Any]:
        """This process's part of the last whole checkpoint, or nothing in a new run."""
        current, upcoming = self._read(self.path), self._read(self._next)
        held = self._dist.gather(current.get("steps", _NONE), upcoming.get("steps", _NONE))
        newest = max(set.intersection(*map(set, held)), default=_NONE)
        if newest == _NONE and any(steps != _NONE for steps, _ in held):
            raise InputError(
                f"the processes have no checkpoint of one step in common in {self.path.parent}. "
                "Give each machine the folder and the rank that it had"
            )
        if upcoming and upcoming["steps"] == newest:
            self._next.replace(self.path)
            return upcoming
        self._next.unlink(missing_ok=True)
        return current

    def save(self, content: dict[str, Any]) -> None:
        partial = self.path.with_name(f"{self.path.name}.partial")
        header = {"format_version": FORMAT_VERSION, "processes": self._dist.size}
        try:
            with partial.open("wb") as stream:
                torch.save(header | content, stream)
                stream.flush()
                os.fsync(stream.fileno())
        except (OSError, RuntimeError) as error:
            partial.unlink(missing_ok=True)
            raise BfmError(
                f"cannot write {partial} ({error}). Make room, and run again to resume"
            ) from error
        partial.replace(self._next)
        self._dist.gather(content["steps"])  # returns once all have come this far
        self._next.replace(self.path)

    def _read(self, path: Path) -> dict[str, Any]:
        if not path.exists():
            return {}
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
            version, _ = content["format_version"], content["steps"]
        except Exception as error:  # torch reports a bad file in many ways
            raise InputError(
                f"{path} is damaged ({type(error).__name__}): remove it to start again"
            ) from error
        if version not in (2, FORMAT_VERSION):
            raise InputError(f"{path} has format_version {version}: if that is newer, update bfm")
        if content["processes"] != self._dist.size:
            raise InputError(
                f"{path} was made with {content['processes']} processes, not {self._dist.size}. "
                "Resume it with as many, or start a new run --from its bundle"
            )
        return content
