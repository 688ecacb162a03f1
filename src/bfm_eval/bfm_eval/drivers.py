"""The baseline policies as drivers of one simulated robot."""

from collections.abc import Callable
from pathlib import Path

from bfm_core.arrays import Array
from bfm_core.model.contract import Actor, ActorMemory
from bfm_core.rollout import Driver
from bfm_core.simulation import Sensors

MODEL, TEACHER, TWIST2, HOLOSOMA, DWAQ = "model", "teacher", "TWIST2", "Holosoma", "DWAQ"


class Baselines:
    """The policies in a folder, which may lack DWAQ."""

    def __init__(self, folder: Path) -> None:
        from bfm_training.baselines import Dwaq, Holosoma, Teacher, Twist2

        kinds = {TEACHER: Teacher, TWIST2: Twist2, HOLOSOMA: Holosoma}
        self.has_climber = (folder / Dwaq.FILE_NAME).exists()
        kinds |= {DWAQ: Dwaq} if self.has_climber else {}
        self._actors = {name: kind(folder / kind.FILE_NAME).actor for name, kind in kinds.items()}

    def tracker(self, name: str, qpos: Array, qvel: Array) -> Driver:
        """TEACHER or TWIST2, following reference states at 50 Hz."""
        actor = self._actors[name]
        latents = actor.contract.reference_layout.of_motion(qpos, qvel)
        return _driver(actor, lambda step: latents[min(step, len(latents) - 1)])

    def walker(self, command: Array) -> Driver:
        """HOLOSOMA, under a command of vx, vy and yaw rate."""
        return _driver(self._actors[HOLOSOMA], lambda _: command)

    def climber(self, command: Callable[[], Array]) -> Driver:
        """DWAQ, likewise, under a command that may change."""
        return _driver(self._actors[DWAQ], lambda _: command())


def _driver(actor: Actor, latent: Callable[[int], Array]) -> Driver:
    memory = ActorMemory()

    def act(step: int, sensors: Sensors) -> Array:
        nonlocal memory
        targets, memory = actor.step(sensors, latent(step), memory)
        return targets

    return Driver(act, actor.contract.kp, actor.contract.kd)
