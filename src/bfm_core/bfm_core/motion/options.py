"""What a user may state about a motion file, and what reading it found out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bfm_core.errors import InputError
from bfm_core.motion.rates import checked_fps

CHOICES = {
    "quat_order": ("xyzw", "wxyz"),
    "joint_order": ("unitree", "isaaclab", "no-wrists", "unitree-23"),
    "length_unit": ("m", "cm", "mm"),
    "angle_unit": ("rad", "deg"),
    "up_axis": ("y", "z"),
}


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for reading a file; None leaves the matter to detection."""

    fps: float | None = None
    quat_order: str | None = None
    joint_order: str | None = None
    length_unit: str | None = None
    angle_unit: str | None = None
    clip: str | None = None
    skeleton: str | Path | None = None
    up_axis: str | None = None

    def __post_init__(self) -> None:
        if self.fps is not None:
            checked_fps(self.fps)
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}.")


@dataclass(frozen=True)
class Note:
    """One fact about a file, and where it came from."""

    subject: str
    value: str
    basis: Literal["given", "stored", "detected", "assumed"]

    def __str__(self) -> str:
        text = f"{self.subject.replace('_', ' ')}: {self.value} ({self.basis}"
        if self.basis == "assumed" and hasattr(ReadOptions, self.subject):
            text += f"; {flag_of(self.subject)} overrides"
        return text + ")"


def flag_of(option: str) -> str:
    """The command-line flag of a `ReadOptions` field."""
    return "--" + option.replace("_", "-")
