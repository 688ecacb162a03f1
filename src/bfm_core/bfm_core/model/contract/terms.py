"""The terms that a graph's inputs are made of, and how each is read at a control step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.contract.references import REFERENCES, ReferenceLayout, torso_orientation
from bfm_core.model.contract.values import Value

MAX_STEPS = 250  # of history and of look-ahead
MAX_WIDTH = 2**14  # of all terms together, a history counting as one frame


class TermInputs(NamedTuple):
    """All that terms are read from. Arrays share their leading axes; joints are in motor order."""

    quat: Array
    gyro: Array
    q: Array
    dq: Array
    z: Array
    action: Array  # the last one, unclipped, in the policy's joint order
    targets: Array  # the last ones
    outputs: Mapping[str, Array]  # the graph's last; empty at the first step
    steps: int  # taken since the reset
    heading: Array | None  # the reference's, in rad about the IMU's vertical, if a term needs it


Reader = Callable[[TermInputs], Array]


@dataclass(frozen=True)
class Term:
    name: str
    width: int
    read: Reader


_SENSED: dict[str, tuple[int, Reader]] = {
    "gyro": (3, lambda now: now.gyro),
    "gravity": (3, lambda now: rotations.gravity(now.quat)),
    "roll_pitch": (2, lambda now: rotations.to_rpy(now.quat)[..., :2]),
    "joint_angles": (robot.NUM_JOINTS, lambda now: now.q),
    "joint_speeds": (robot.NUM_JOINTS, lambda now: now.dq),
    "previous_targets": (robot.NUM_JOINTS, lambda now: now.targets),
}
_ACTIONS = ("previous_action", "previous_clipped_action")
_COMMANDS = ("command_vx", "command_vy", "command_yaw_rate")
_GAITS = {"gait_sin": np.sin, "gait_cos": np.cos}
_ERRORS = {"pelvis_orientation_error": "pelvis_lean", "torso_orientation_error": "torso_lean"}
_ANGLES = ("joint_angles", "previous_targets", "reference_joint_angles")
_SHARED = (*_SENSED, *_ACTIONS, "constant", "recurrent")
# The terms of each kind of policy.
KINDS = {
    "tracker": (*_SHARED, *REFERENCES, *_ERRORS),
    "velocity": (*_SHARED, *_COMMANDS, *_GAITS),
    "bfm-zero": (*_SHARED, "latent"),
}


class Terms:
    """Makes the terms of one policy, and notes what they need of its latent and its outputs."""

    def __init__(self, kind: str, motors: list[int], action_clip: float) -> None:
        self.reference_layout = ReferenceLayout()
        self.latent_size = len(_COMMANDS) if kind == "velocity" else 0
        self.recurrent: dict[str, int] = {}  # the widths of the outputs that are fed back
        self.turn: int | None = None  # the place in the latent of the reference's next turn
        self._kind, self._motors, self._clip = kind, motors, action_clip
        self._width = 0

    def parse(self, entry: Value) -> Term:
        term = self._term(entry)
        self._width += term.width
        if self._width > MAX_WIDTH:
            entry.refuse(f"takes the terms past their limit of {MAX_WIDTH} values")
        return term

    def _term(self, entry: Value) -> Term:
        name = entry["term"].choice(KINDS[self._kind])
        if name == "constant":
            entry.allow("term", "values")
            values = np.array([item.number() for item in entry["values"].items()])
            return Term(name, len(values), lambda now: _for_each(now, values))
        if name == "recurrent":
            return self._recurrent(entry)
        if name == "latent":
            entry.allow("term", "size")
            self.latent_size = entry["size"].integer(1, MAX_WIDTH)
            return Term(name, self.latent_size, lambda now: now.z)
        if name in _ERRORS:
            return self._orientation_error(name, entry)
        if name in _GAITS:
            return _gait(name, entry)
        if name in _COMMANDS:
            entry.allow("term", "scale")
            scale, at = entry["scale"].number(), _COMMANDS.index(name)
            return Term(name, 1, lambda now: scale * now.z[..., at : at + 1])
        if name in _ACTIONS:
            entry.allow("term", "scale")
            scales = entry["scale"].per_joint(self._motors)
            limit = np.inf if name == "previous_action" else self._clip
            return Term(name, len(scales), lambda now: scales * np.clip(now.action, -limit, limit))
        return self._measured(name, entry)

    def _recurrent(self, entry: Value) -> Term:
        entry.allow("term", "output", "size")
        output, size = entry["output"].text(), entry["size"].integer(1, MAX_WIDTH)
        self.recurrent[output] = size
        return Term(
            "recurrent",
            size,
            lambda now: now.outputs[output] if now.outputs else _for_each(now, np.zeros(size)),
        )

    def _orientation_error(self, name: str, entry: Value) -> Term:
        """The first two columns, row by row, of the reference's rotation in the robot's frame."""
        entry.allow("term", "scale")
        scale, lean = entry["scale"].numbers(6), self.reference_layout.slot(_ERRORS[name], 0)
        self.turn = self.reference_layout.slot("turn", 0).start

        def read(now: TermInputs) -> Array:
            assert now.heading is not None
            own = torso_orientation(now.quat, now.q) if name.startswith("torso") else now.quat
            wanted = rotations.multiply(rotations.from_yaw(now.heading), now.z[..., lean])
            error = rotations.multiply(rotations.conjugate(own), wanted)
            error /= np.maximum(np.linalg.norm(error, axis=-1, keepdims=True), 1e-9)
            return scale * rotations.to_matrix(error)[..., :2].reshape(*own.shape[:-1], 6)

        return Term(name, 6, read)

    def _measured(self, name: str, entry: Value) -> Term:
        """A quantity of the robot or of the reference: chosen from, offset, then scaled."""
        width = (REFERENCES if name in REFERENCES else _SENSED)[name][0]
        optional = {"minus": name in _ANGLES, "ahead": name in REFERENCES, "axes": width == 3}
        entry.allow("term", "scale", *(key for key, applies in optional.items() if applies))
        if width == robot.NUM_JOINTS:
            columns, scale = self._motors, entry["scale"].per_joint(self._motors)
        else:
            columns = _axes(entry["axes"]) if "axes" in entry else list(range(width))
            scale = entry["scale"].numbers(len(columns))
        minus = entry["minus"].per_joint(self._motors) if name in _ANGLES else np.zeros(len(scale))
        if name in _SENSED:
            read = _SENSED[name][1]
        else:
            starts = [
                self.reference_layout.slot(name, ahead).start for ahead in steps_of(entry["ahead"])
            ]
            columns = [start + column for start in starts for column in columns]
            scale, minus, read = np.tile(scale, len(starts)), np.tile(minus, len(starts)), _latent
        return Term(name, len(columns), _adjusted(read, columns, minus, scale))


def steps_of(value: Value) -> list[int]:
    """A number of control steps, or a list of them."""
    items = value.items() if isinstance(value.content, list) else [value]
    return [item.integer(0, MAX_STEPS) for item in items]


def _latent(now: TermInputs) -> Array:
    return now.z


def _for_each(now: TermInputs, values: Array) -> Array:
    return np.broadcast_to(values, (*now.q.shape[:-1], len(values)))


def _axes(value: Value) -> list[int]:
    if set(value.text()) - set("xyz") or len(set(value.content)) < len(value.content):
        value.expect("some of the letters x, y and z")
    return ["xyz".index(axis) for axis in value.content]


def _adjusted(read: Reader, columns: list[int], minus: Array, scale: Array) -> Reader:
    """Most terms need no copy and no arithmetic, which counts in large batches."""
    in_order = columns == list(range(columns[0], columns[-1] + 1))
    chosen = slice(columns[0], columns[-1] + 1) if in_order else np.array(columns)
    if minus.any():
        return lambda now: scale * (read(now)[..., chosen] - minus)
    if (scale != 1).any():
        return lambda now: scale * read(now)[..., chosen]
    return lambda now: read(now)[..., chosen]


def _gait(name: str, entry: Value) -> Term:
    key, order = ("rest_within", 2) if "rest_within" in entry else ("rest_below", np.inf)
    entry.allow("term", "period", "phases", key, "at_rest")
    steps = entry["period"].number(0.1, 10) * robot.CONTROL_RATE
    phases = np.array([item.number() for item in entry["phases"].items()])
    threshold, at_rest = entry[key].number(0), entry["at_rest"].numbers(len(phases))

    def read(now: TermInputs) -> Array:
        resting = np.linalg.norm(now.z, order, axis=-1, keepdims=True) < threshold
        return np.where(resting, at_rest, _GAITS[name](2 * np.pi * (phases + now.steps / steps)))

    return Term(name, len(phases), read)
