"""The baseline policies as drivers of one simulated robot."""

from pathlib import Path

from bfm_core.arrays import Array
from bfm_core.model.contract import Actor, ActorMemory
from bfm_core.rollout import Driver
from bfm_core.simulation import Sensors

MODEL, TEACHER, TWIST2, HOLOSOMA = "model", "teacher", "TWIST2", "Holosoma"


class Baselines:
    """The three policies in a folder."""

    def __init__(self, folder: Path) -> None:
        from bfm_training.baselines import Holosoma, Teacher, Twist2

        kinds = {TEACHER: Teacher, TWIST2: Twist2, HOLOSOMA: Holosoma}
        self._actors = {name: kind(folder / kind.FILE_NAME).actor for name, kind in kinds.items()}

    def tracker(self, name: str, qpos: Array, qvel: Array) -> Driver:
        """TEACHER or TWIST2, following reference states at 50 Hz."""
        actor = self._actors[name]
        return _driver(actor, actor.contract.reference_layout.of_motion(qpos, qvel))

    def walker(self, command: Array) -> Driver:
        """HOLOSOMA, under a command of vx, vy and yaw rate."""
        return _driver(self._actors[HOLOSOMA], command[None])


def _driver(actor: Actor, latents: Array) -> Driver:
    memory = ActorMemory()

    def act(step: int, sensors: Sensors) -> Array:
        nonlocal memory
        targets, memory = actor.step(sensors, latents[min(step, len(latents) - 1)], memory)
        return targets

    return Driver(act, actor.contract.kp, actor.contract.kd)
