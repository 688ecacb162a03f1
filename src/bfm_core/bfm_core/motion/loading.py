"""Reading a motion file, with how it was understood."""

from dataclasses import dataclass
from pathlib import Path

from bfm_core.motion.motion import Motion, read_by_plugin
from bfm_core.motion.options import Note, ReadOptions


@dataclass(frozen=True)
class Reading:
    """A motion, with the format it was read from and how it was understood."""

    motion: Motion
    format: str
    notes: list[Note]

    def describe(self) -> str:
        """One line for the format, and one for each note."""
        return "\n".join([f"format: {self.format}", *map(str, self.notes)])


def read_motion(path: str | Path, options: ReadOptions | None = None) -> Reading:
    """Read a motion file or a recorded bag. Every `InputError` names the file."""
    return read_by_plugin(path, options or ReadOptions())
