"""Runs a graph as its contract says, on one robot or on many at once."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model.contract.schema import Block, Contract
from bfm_core.model.contract.terms import TermInputs
from bfm_core.model.graphs import port_shape, port_width, run_rows


class ActorMemory(NamedTuple):
    """What one step leaves for the next. `Memory()` is that of a policy that was just reset."""

    action: Array | None = None  # unclipped, in the policy's joint order; zeros at first
    targets: Array | None = None  # in motor order; the joint angles at first
    frames: tuple[tuple[Array, ...], ...] = ()  # each block's, newest first
    outputs: Mapping[str, Array] = MappingProxyType({})
    steps: int = 0
    heading: Array | None = None  # the reference's, if it matters; the robot's own at first


class Actor:
    """Keeps no state. Arrays may have leading axes, if the graph takes more than one row."""

    def __init__(self, contract: Contract, graph: InferenceSession) -> None:
        _check_ports(contract, graph)
        self.contract, self._graph = contract, graph
        self._shapes = {port.name: port_shape(port) for port in graph.get_inputs()}
        self._outputs = list(dict.fromkeys([contract.output, *contract.recurrent]))
        self._in_motor_order = contract.motors == list(range(robot.NUM_JOINTS))

    def step(
        self, sensors: Sequence[Array], z: Array, memory: ActorMemory
    ) -> tuple[Array, ActorMemory]:
        """Joint targets, not yet limited, for the readings quat, gyro, q and dq."""
        inputs, memory = self.observe(sensors, z, memory)
        feed = {name: values.reshape(self._shapes[name]) for name, values in inputs.items()}
        results = zip(self._outputs, self._graph.run(self._outputs, feed), strict=True)
        outputs = {name: values.reshape(*z.shape[:-1], -1) for name, values in results}
        action = outputs[self.contract.output]
        targets = self._targets(action, z)
        return targets, memory._replace(action=action, targets=targets, outputs=outputs)

    def observe(
        self, sensors: Sequence[Array], z: Array, memory: ActorMemory
    ) -> tuple[dict[str, Array], ActorMemory]:
        """The graph's inputs, and the memory with this step in its history."""
        quat, gyro, q, dq = sensors
        action, targets = memory.action, q if memory.targets is None else memory.targets
        if action is None:
            action = np.zeros((*q.shape[:-1], len(self.contract.motors)))
        heading, turn = memory.heading, self.contract.turn
        if turn is not None:
            heading = rotations.twist(quat) if heading is None else heading
            memory = memory._replace(heading=heading + z[..., turn])
        now = TermInputs(
            quat, gyro, q, dq, z, action, targets, memory.outputs, memory.steps, heading
        )
        earlier, frames, inputs = iter(memory.frames), [], {}
        for port, blocks in self.contract.inputs.items():
            parts = []
            for block in blocks:
                frames.append(_pushed(block, now, next(earlier, ())))
                parts += [frames[-1][lag] for lag in block.lags]
            inputs[port] = np.concatenate(parts, axis=-1, dtype=np.float32)
        return inputs, memory._replace(frames=tuple(frames), steps=memory.steps + 1)

    def action_for(self, targets: Array, z: Array) -> Array:
        """The action that would have given `targets`, for when another policy is driving."""
        scale, clip = self.contract.action_scale, self.contract.action_clip
        offsets = (targets - self._neutral(z))[..., self.contract.motors]
        return np.clip(offsets / np.where(scale == 0, np.inf, scale), -clip, clip)

    def _neutral(self, z: Array) -> Array:
        """The targets of a zero action."""
        contract = self.contract
        if contract.reference_angles is None:
            return contract.rest
        angles = z[..., contract.reference_angles]
        if self._in_motor_order:
            return angles
        return np.where(np.isin(range(robot.NUM_JOINTS), contract.motors), angles, contract.rest)

    def _targets(self, action: Array, z: Array) -> Array:
        contract = self.contract
        offsets = contract.action_scale * np.clip(
            action, -contract.action_clip, contract.action_clip
        )
        if not self._in_motor_order:
            own, offsets = offsets, np.zeros((*action.shape[:-1], robot.NUM_JOINTS))
            offsets[..., contract.motors] = own
        targets = self._neutral(z) + offsets
        return np.clip(targets, robot.LOWER, robot.UPPER) if contract.clip_to_range else targets


def _pushed(block: Block, now: TermInputs, past: tuple[Array, ...]) -> tuple[Array, ...]:
    depth = max(block.lags)
    if not depth and len(block.terms) == 1:
        return (block.terms[0].read(now),)
    frame = np.concatenate([term.read(now) for term in block.terms], axis=-1, dtype=np.float32)
    past = past or (np.zeros_like(frame) if block.starts_with_zeros else frame,) * depth
    return (frame, *past[:depth])


def _check_ports(contract: Contract, graph: InferenceSession) -> None:
    inputs = {port.name: port_width(port) for port in graph.get_inputs()}
    if inputs.keys() != contract.inputs.keys():
        raise InputError(
            f"the contract's inputs are {', '.join(contract.inputs)}, but the graph's are "
            + _listed(inputs)
        )
    for name, blocks in contract.inputs.items():
        if (width := sum(block.width for block in blocks)) != inputs[name]:
            parts = (f"{'+'.join(term.name for term in b.terms)} {b.width}" for b in blocks)
            raise InputError(
                f"the graph's input {name} takes {inputs[name]} values, but the contract gives it "
                f"{width}: {', '.join(parts)}"
            )
    # Exporters often leave an output's shape open, so only running the graph tells.
    outputs = run_rows(graph, {name: np.zeros(width) for name, width in inputs.items()})
    for name, width in {**contract.recurrent, contract.output: len(contract.motors)}.items():
        if name not in outputs or outputs[name].size != width:
            raise InputError(
                f"the contract expects the output {name} ({width} values), but the graph's are "
                + _listed({name: values.size for name, values in outputs.items()})
            )


def _listed(widths: dict[str, int]) -> str:
    return ", ".join(f"{name} ({width} values)" for name, width in widths.items())
