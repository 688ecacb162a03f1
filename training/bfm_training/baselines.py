"""Other people's G1 policies, run on many robots at once: the teacher and the baselines.

The example contracts of `bfm import onnx` say what each takes and gives.
"""

from functools import cache
from pathlib import Path
from typing import ClassVar

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.importing.onnx_policy import batched, read_graph
from bfm_core.model.contract import Actor, ActorMemory, Contract, read_contract
from bfm_core.model.contract.files import EXAMPLES
from bfm_core.model.graphs import open_graph
from bfm_core.simulation import Sensors


@cache
def _example(name: str) -> Contract:
    return read_contract(EXAMPLES / f"{name}.yaml")


class Baseline:
    FILE_NAME: ClassVar[str]
    CONTRACT: ClassVar[str]

    def __init__(self, path: Path) -> None:
        graph = open_graph(batched(read_graph(path)))
        try:
            self.actor = Actor(_example(self.CONTRACT), graph)
        except InputError as error:
            raise InputError(f"{path} is another policy than {self.CONTRACT}: {error}") from None


class Holosoma(Baseline):
    FILE_NAME, CONTRACT = "holosoma_velocity.onnx", "holosoma-velocity"


class Dwaq(Baseline):
    FILE_NAME, CONTRACT = "dwaq_stairs.onnx", "dwaq-stairs"


class Twist2(Baseline):
    FILE_NAME, CONTRACT = "twist2_tracker.onnx", "twist2-tracker"


class Teacher(Baseline):
    """The wbc tracker. It uses our default gains, and remembers only its last action."""

    FILE_NAME, CONTRACT = "wbc_tracker.onnx", "wbc-tracker"

    @staticmethod
    def reference(qpos: Array, qvel: Array) -> Array:
        """Its view (..., 39) of reference states: the torso's motion, then the joint angles."""
        return _example(Teacher.CONTRACT).reference_layout.of_states(qpos, qvel)

    def step(self, reference: Array, sensors: Sensors, action: Array) -> tuple[Array, Array]:
        """Joint targets, and the action to pass to the next step (zeros at the first)."""
        targets, memory = self.actor.step(sensors, reference, ActorMemory(action))
        assert memory.action is not None
        return targets, memory.action

    def action_for(self, reference: Array, targets: Array) -> Array:
        """The action that would have given `targets`, for when another policy is driving."""
        return self.actor.action_for(targets, reference)
