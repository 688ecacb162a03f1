"""A policy's contract, checked. docs/contracts.md describes the format."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model.contract.terms import KINDS, Term, Terms, steps_of
from bfm_core.model.contract.values import Value
from bfm_core.motion.joint_orders import ORDERS
from bfm_core.robot.joint_names import joint_index
from bfm_core.robot.limiter import MAX_KD, MAX_KP, MIN_LEG_KP

FORMAT = "bfm-policy-contract"
FORMAT_VERSION = 1
PROMPT_KINDS = ("motion", "goal", "velocity", "reward")
_POSSIBLE = {"tracker": PROMPT_KINDS[:2], "velocity": ("velocity",), "bfm-zero": PROMPT_KINDS}
_KEYS = ("format", "format_version", "name", "licence", "kind", "prompts", "control_rate")
_POLICY_KEYS = ("mode_machines", "joint_order", "kp", "kd", "inputs", "action")
_VELOCITY = ("vx", "vy", "yaw_rate")


@dataclass(frozen=True)
class Block:
    """Terms side by side as a frame, given at each of `lags` control steps ago in turn."""

    terms: tuple[Term, ...]
    lags: tuple[int, ...] = (0,)
    starts_with_zeros: bool = False  # else the first frame stands for those before it

    @property
    def width(self) -> int:
        return len(self.lags) * sum(term.width for term in self.terms)


class Contract:
    """`kp`, `kd` and `rest` are in motor order; `action_scale` is in the order of `motors`."""

    def __init__(self, content: Any) -> None:
        self.content, top = content, Value(content)
        _check_format(top)
        self.kind = top["kind"].choice(KINDS)
        self.motors = read_motors(top["joint_order"])
        others = [motor for motor in range(robot.NUM_JOINTS) if motor not in self.motors]
        optional = {"velocity_limits": self.kind == "velocity", "other_joints": bool(others)}
        top.allow(*_KEYS, *_POLICY_KEYS, *(key for key, applies in optional.items() if applies))
        self.name, self.licence = top["name"].text(), top["licence"].text()
        prompts = {item.choice(_POSSIBLE[self.kind]) for item in top["prompts"].items()}
        self.prompts = tuple(prompt for prompt in PROMPT_KINDS if prompt in prompts)
        self.mode_machines = [item.integer(0, 255) for item in top["mode_machines"].items()]
        if top["control_rate"].number() != robot.CONTROL_RATE:
            top["control_rate"].expect(f"{robot.CONTROL_RATE:g}, the rate in Hz of the whole stack")
        self.velocity_limits = np.zeros((3, 2))
        if self.kind == "velocity":
            self.velocity_limits = _velocity_limits(top["velocity_limits"])

        self.kp, self.kd, self.rest = np.zeros((3, robot.NUM_JOINTS))
        self._read_gains(top, self.motors)
        if others:
            held = top["other_joints"]
            held.allow("angles", "kp", "kd")
            self._read_gains(held, others)
            self.rest[others] = held["angles"].per_joint(others, -np.pi, np.pi)

        action = top["action"]
        action.allow("output", "clip", "scale", "offset", "clip_to_range")
        self.output, self.clip_to_range = action["output"].text(), action["clip_to_range"].flag()
        self.action_clip = _clip(action["clip"])
        self.action_scale = action["scale"].per_joint(self.motors)

        terms, inputs = Terms(self.kind, self.motors, self.action_clip), top["inputs"]
        self.inputs = {
            port: [_block(entry, terms) for entry in inputs[port].items()]
            for port in inputs.names()
        }
        self.reference_angles: slice | None = None  # in the latent, if actions are added to them
        if action["offset"].content == "reference" and self.kind == "tracker":
            self.reference_angles = terms.reference_layout.slot("reference_joint_angles", 0)
        else:
            self.rest[self.motors] = action["offset"].per_joint(self.motors, -np.pi, np.pi)
        self.reference_layout = terms.reference_layout
        self.recurrent, self.turn = terms.recurrent, terms.turn
        self.latent_size = terms.latent_size or terms.reference_layout.size
        if not self.latent_size:
            inputs.refuse(f"hold nothing that tells a {self.kind} policy what to do")

    def _read_gains(self, gains: Value, motors: list[int]) -> None:
        """The safety monitor would refuse every command with gains outside these bounds."""
        self.kp[motors] = gains["kp"].per_joint(motors, 0.1, MAX_KP)
        self.kd[motors] = gains["kd"].per_joint(motors, 0, MAX_KD)
        if any(self.kp[motor] < MIN_LEG_KP for motor in motors if motor < robot.LEGS.stop):
            gains["kp"].refuse(f"must be at least {MIN_LEG_KP:g} for the legs")


def _check_format(top: Value) -> None:
    if "format" not in top or top["format"].content != FORMAT:
        top.refuse(f"must have `format: {FORMAT}`; start from an example in docs/contracts.md")
    if top["format_version"].number() != FORMAT_VERSION:
        top["format_version"].refuse(
            f"is not {FORMAT_VERSION}, which this bfm reads. If the contract is newer, update bfm"
        )


def read_motors(order: Value) -> list[int]:
    if isinstance(order.content, str):
        return ORDERS[order.choice(ORDERS)]
    motors: list[int] = []
    for item in order.items():
        name = item.text()
        try:
            motor = joint_index(name)
        except InputError as error:
            item.refuse(f"is wrong: {error}")
        if motor in motors:
            order.refuse(f"names {name} twice")
        motors.append(motor)
    return motors


def _clip(value: Value) -> float:
    if isinstance(value.content, int | float):
        return value.number(1e-3)
    if value.content != "none":
        value.expect("a number or `none`")
    return np.inf


def _velocity_limits(limits: Value) -> Array:
    limits.allow(*_VELOCITY)
    table = np.array([limits[part].numbers(2, -10, 10) for part in _VELOCITY])
    for part, (lowest, highest) in zip(_VELOCITY, table, strict=True):
        if not lowest <= 0 <= highest:
            limits[part].expect("[lowest, highest], with 0 between them")
    return table


def _block(entry: Value, terms: Terms) -> Block:
    if "history" not in entry:
        return Block((terms.parse(entry),))
    entry.allow("history", "lags", "fill")
    frame = tuple(terms.parse(item) for item in entry["history"].items())
    fill = entry["fill"].choice(("first", "zeros"))
    return Block(frame, tuple(steps_of(entry["lags"])), fill == "zeros")
