"""A clip as a file holds it, before its orders and units are settled."""

from dataclasses import dataclass, field, replace

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.options import Note

MAX_SECONDS = 4 * 3600
USUAL_FPS = 30.0  # assumed where a file stores no rate


@dataclass
class RawClip:
    """What a reader found. None marks what the file does not state.

    `rotation` is (T, 4) quaternions, or (T, 3) extrinsic xyz Euler angles in the joints' unit.
    `times` (s) is set when the frames are unevenly spaced. `bodies` (T, B, 3) are world positions
    of links. `quat_order` is what the file states, and `usual_quat_order` what its tool mostly
    writes. An `exact` clip is ours, in our units and axes. `unremarked` lists the subjects on
    which a note would mislead.
    """

    format: str
    position: Array
    rotation: Array
    joints: Array
    fps: float | None = None
    usual_fps: float = USUAL_FPS
    times: Array | None = None
    quat_order: str | None = None
    usual_quat_order: str | None = None
    joint_names: list[str] | None = None
    joint_order: str | None = None
    bodies: Array | None = None
    exact: bool = False
    is_table: bool = False  # so `joints` is all that follows the root's pose
    unremarked: tuple[str, ...] = ()
    notes: list[Note] = field(default_factory=list)

    def with_made_quaternions(self, stored: str) -> "RawClip":
        """For a clip whose `rotation` is wxyz, made from the `stored` kind of rotation."""
        notes = [*self.notes, Note("root_rotation", stored, "detected")]
        unremarked = (*self.unremarked, "quat_order")
        return replace(self, quat_order="wxyz", notes=notes, unremarked=unremarked)


def check_magnitude(values: Array) -> None:
    """Refuse frames (T, N) with numbers so large that arithmetic on them would overflow."""
    if (huge := np.abs(values).max(axis=1) > 1e9).any():
        raise InputError(f"frame {huge.argmax() + 1} holds a number over 1e9. Correct it.")


def check_duration(seconds: float) -> None:
    """Refuse a clip past the length limit, before anything is resampled."""
    if seconds > MAX_SECONDS:
        raise InputError(
            f"it lasts {seconds / 3600:.1f} hours, over the limit of {MAX_SECONDS // 3600}. "
            "Split it, or pass the right --fps."
        )
